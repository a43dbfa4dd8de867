/* Drives jpeg_encode.cl. The host must learn the scan's size before it can fetch it, so it also
 * sums the groups' sizes, and it stuffs the bytes on their way out of pinned memory. */
#include <string.h>

#include "base/integers.h"
#include "jpeg/baseline.h"
#include "jpeg/stuffing.h"
#include "opencl/jpeg/codec.h"

/* What the lane's temporaries hold, after the planes. */
enum {
    BLOCK_OFFSETS = 1,
    GROUP_OFFSETS,
    SCAN,
};

static void list_codes(const gf_huffman_table *table, unsigned *by_symbol)
{
    gf_huffman_code codes[256];
    const int count = gf_huffman_codes(table, codes);
    for (int i = 0; i < count; i++)
        by_symbol[codes[i].symbol] = (unsigned)codes[i].bits << 8 | codes[i].length;
}

static bool upload_tables(gf_cl_queue *queue, const gf_jpeg_frame *frame, cl_mem *memory,
                          gf_error *error)
{
    gf_encoding_tables tables[3] = {0};
    for (int c = 0; c < frame->components; c++) {
        list_codes(&frame->tables[c].dc, tables[c].dc);
        list_codes(&frame->tables[c].ac, tables[c].ac);
        for (int i = 0; i < 64; i++) {
            const unsigned divisor = 8U * frame->tables[c].quantisers[i];
            tables[c].halves[i] = divisor / 2;
            tables[c].reciprocals[i] = UINT32_MAX / divisor + 1;
        }
    }
    const size_t bytes = sizeof tables;
    return gf_cl_table(queue, tables, bytes / sizeof(cl_uint), memory, error);
}

/* Fetches the groups' sizes, and turns them into their offsets. */
static bool place_groups(gf_cl_picture *picture, gf_cl_queue *queue, size_t groups, gf_error *error)
{
    cl_mem memory = queue->temporary[GROUP_OFFSETS].memory;
    const size_t size = groups * sizeof(cl_ulong);
    if (!gf_cl_pin(picture->codec, &picture->groups, size, error) ||
        !gf_cl_fetch(queue, memory, size, picture->groups.mapped, true, error))
        return false;
    cl_ulong *offsets = (cl_ulong *)picture->groups.mapped;
    picture->coded_bits = 0;
    for (size_t i = 0; i < groups; i++) {
        const cl_ulong bits = offsets[i];
        offsets[i] = picture->coded_bits;
        picture->coded_bits += bits;
    }
    return true;
}

bool gf_cl_picture_encode(gf_cl_picture *picture, gf_lane *lane, const gf_jpeg_frame *frame,
                          const gf_surface *pixels, gf_error *error)
{
    gf_cl_jpeg *codec = picture->codec;
    gf_cl_queue *queue = gf_cl_queue_of(lane);
    gf_cl_buffer *buffers = queue->temporary;
    const gf_planes planes = gf_planes_of(frame);
    const size_t groups = gf_divide_up(planes.blocks, codec->block_group);
    cl_mem samples = NULL;
    cl_mem tables = NULL;
    if (!gf_cl_reserve_planes(queue, &planes, &samples, error) ||
        !gf_cl_reserve(queue, &buffers[BLOCK_OFFSETS], planes.blocks * sizeof(cl_uint), error) ||
        !gf_cl_reserve(queue, &buffers[GROUP_OFFSETS], groups * sizeof(cl_ulong), error) ||
        !upload_tables(queue, frame, &tables, error))
        return false;

    const gf_cl_launch colour = {
        .kernel = "pixels_to_planes",
        .items = {gf_divide_up((size_t)planes.width, GF_MCU_SIDE), (size_t)planes.chroma_height},
        .group = {32, 4},
        .arguments = {GF_CL_SURFACE(pixels, 0), {&planes, sizeof planes}, GF_CL_MEMORY(samples)}};
    gf_cl_launch blocks = {.kernel = "measure_blocks",
                           .items = {planes.blocks, 1},
                           .group = {codec->block_group, 1},
                           .needs_group = true,
                           .arguments = {{&planes, sizeof planes},
                                         GF_CL_MEMORY(samples),
                                         GF_CL_MEMORY(tables),
                                         GF_CL_MEMORY(buffers[BLOCK_OFFSETS].memory),
                                         GF_CL_MEMORY(buffers[GROUP_OFFSETS].memory)}};
    if (!gf_cl_jpeg_run(codec, queue, &colour, error) ||
        !gf_cl_jpeg_run(codec, queue, &blocks, error) ||
        !place_groups(picture, queue, groups, error))
        return false;

    const size_t size = gf_divide_up(picture->coded_bits, 32) * sizeof(cl_uint);
    /* It is held twice: pinned, and stuffed. */
    if (size > picture->budget / 2)
        return gf_decline(error, "its result would not fit the memory budget");
    blocks.kernel = "write_blocks";
    blocks.arguments[5] = (gf_cl_argument){&buffers[SCAN].memory, sizeof(cl_mem)};
    if (!gf_cl_pin_transfer(picture, size, error))
        return false;
    return gf_cl_send(queue, picture->groups.mapped, groups * sizeof(cl_ulong),
                      buffers[GROUP_OFFSETS].memory, 0, error) &&
           gf_cl_clear(queue, &buffers[SCAN], size, error) &&
           gf_cl_jpeg_run(codec, queue, &blocks, error) &&
           gf_cl_fetch(queue, buffers[SCAN].memory, size, picture->transfer.mapped, true, error);
}

const gf_bytes *gf_cl_picture_scan(gf_cl_picture *picture, gf_error *error)
{
    const size_t size = gf_divide_up(picture->coded_bits, 8);
    picture->scan.size = 0;
    if (!gf_bytes_reserve(&picture->scan, 2 * size, error))
        return NULL;
    /* The last byte is padded with ones. */
    picture->transfer.mapped[size - 1] |= (uint8_t)((1U << (8 * size - picture->coded_bits)) - 1);
    picture->scan.size = gf_jpeg_stuff(picture->transfer.mapped, size, picture->scan.data);
    return &picture->scan;
}
