/* Drives jpeg_decode.cl. */
#include "base/integers.h"
#include "opencl/jpeg/codec.h"

bool gf_cl_picture_decode(gf_cl_picture *picture, gf_lane *lane, const gf_surface *pixels,
                          gf_error *error)
{
    gf_cl_jpeg *codec = picture->codec;
    gf_cl_queue *queue = gf_cl_queue_of(lane);
    const gf_planes *planes = &picture->planes;
    cl_mem samples = NULL;
    /* A flag that was never set is still clear, which saves a command for each picture. */
    if (!gf_cl_reserve_planes(queue, planes, &samples, error) ||
        !gf_cl_pin(codec, &picture->flag, sizeof(cl_uint), error) ||
        (!picture->overflowed.memory &&
         !gf_cl_clear(queue, &picture->overflowed, sizeof(cl_uint), error)))
        return false;

    const gf_cl_launch blocks = {.kernel = "decode_blocks",
                                 .items = {planes->blocks, 1},
                                 .group = {codec->block_group, 1},
                                 .needs_group = true,
                                 .arguments = {GF_CL_MEMORY(picture->batch->input.memory),
                                               {&picture->record, sizeof picture->record},
                                               GF_CL_MEMORY(picture->batch->index.memory),
                                               {planes, sizeof *planes},
                                               GF_CL_MEMORY(samples),
                                               GF_CL_MEMORY(picture->overflowed.memory)}};
    const gf_cl_launch colour = {
        .kernel = "planes_to_pixels",
        .items = {gf_divide_up((size_t)planes->width, GF_MCU_SIDE), (size_t)planes->height},
        .group = {32, 4},
        .arguments = {{planes, sizeof *planes}, GF_CL_MEMORY(samples), GF_CL_SURFACE(pixels, 0)}};
    return gf_cl_jpeg_run(codec, queue, &blocks, error) &&
           gf_cl_jpeg_run(codec, queue, &colour, error) &&
           gf_cl_fetch(queue, picture->overflowed.memory, sizeof(cl_uint), picture->flag.mapped,
                       false, error);
}

bool gf_cl_picture_confirm(gf_cl_picture *picture, gf_lane *lane, gf_error *error)
{
    /* Whoever took a result has drained the queue already. */
    gf_cl_queue *queue = gf_cl_queue_of(lane);
    if (queue->seconds_queued > 0 && !gf_cl_drain(queue, error))
        return false;
    if (*(const cl_uint *)picture->flag.mapped)
        return gf_decline(error, "its coefficients are out of range");
    gf_cl_leave_batch(picture);
    return true;
}
