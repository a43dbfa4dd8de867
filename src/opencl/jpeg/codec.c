#include "opencl/jpeg/codec.h"

#include <stdlib.h>

#include "base/integers.h"
#include "jpeg/baseline.h"

enum {
    BLOCK_GROUP = 64, /* whose coefficients take half of the least local memory */
    PIECE_GROUP = 128,
    ROW_ALIGNMENT = 128,
    PINNING_STEP = 64 << 10,
    /* An open picture may be all that keeps a batch's buffers in use. With this much of the
     * device's memory for each, those never take more than a quarter of it. */
    MEMORY_PER_PICTURE = 512 << 20,
    MOST_IDLE_BYTES = 256 << 20, /* that a closed picture keeps for the next */
    MOST_PINNED_AHEAD = 16 << 20,
};

extern const gf_embedded_file gf_kernel_files[];

/* One program serves every picture. */
static bool join_sources(gf_cl_jpeg *codec, gf_error *error)
{
    static const char *const parts[] = {"arithmetic.h",    "records.h",     "jpeg_common.cl",
                                        "jpeg_symbols.cl", "jpeg_index.cl", "jpeg_decode.cl",
                                        "jpeg_encode.cl"};
    for (size_t i = 0; i < GF_COUNT_OF(parts); i++)
        if (!gf_bytes_printf(&codec->text, error, "%s",
                             gf_embedded_find(gf_kernel_files, parts[i])->text))
            return false;
    codec->source =
        (gf_embedded_file){"the JPEG codec", (const char *)codec->text.data, codec->text.size};
    return true;
}

static bool try_groups(gf_cl_jpeg *codec, size_t most_items, gf_error *error)
{
    codec->block_group = gf_min_size(BLOCK_GROUP, most_items);
    codec->piece_group = most_items;
    codec->program = gf_cl_program_for("jpeg_common.cl", &(gf_pass){.channels = 1}, GF_U8, GF_U8);
    codec->program.file = &codec->source;
    gf_cl_define(&codec->program, "BLOCK_GROUP", (int)codec->block_group);
    gf_cl_define(&codec->program, "PIECE_GROUP", (int)codec->piece_group);
    const struct {
        const char *name;
        size_t group;
    } kernels[] = {{"synchronise", codec->piece_group},    {"accumulate", codec->piece_group},
                   {"list_blocks", codec->piece_group},    {"decode_blocks", codec->block_group},
                   {"measure_blocks", codec->block_group}, {"write_blocks", codec->block_group}};
    for (size_t i = 0; i < GF_COUNT_OF(kernels); i++)
        if (!gf_cl_accepts(gf_cl_queue_of(codec->pinning), &codec->program, kernels[i].name,
                           kernels[i].group, error))
            return false;
    return true;
}

/* Once and for all, since the kernels hand each other their results group by group. */
static bool choose_groups(gf_cl_jpeg *codec, gf_error *error)
{
    size_t most_items = gf_min_size(PIECE_GROUP, codec->device->info.max_group);
    while (!try_groups(codec, most_items, error))
        if (!gf_cl_retry_smaller(&most_items, error))
            return false;
    return true;
}

gf_cl_jpeg *gf_cl_jpeg_create(gf_cl_device *device, gf_error *error)
{
    gf_cl_jpeg *codec = malloc(sizeof *codec);
    if (!codec) {
        (void)gf_fail_memory(error);
        return NULL;
    }
    *codec = (gf_cl_jpeg){.device = device,
                          .pinning = gf_cl_lane_create(device, error),
                          .lock = PTHREAD_MUTEX_INITIALIZER,
                          .closed = PTHREAD_COND_INITIALIZER,
                          .indexed = PTHREAD_COND_INITIALIZER};
    if (codec->pinning && join_sources(codec, error) && choose_groups(codec, error))
        return codec;
    gf_cl_jpeg_free(codec);
    return NULL;
}

static void free_picture(gf_cl_picture *picture)
{
    gf_cl_unpin(picture->codec, &picture->transfer);
    gf_cl_unpin(picture->codec, &picture->flag);
    gf_cl_unpin(picture->codec, &picture->groups);
    gf_cl_release(&picture->overflowed);
    gf_bytes_free(&picture->scan);
    free(picture);
}

void gf_cl_jpeg_free(gf_cl_jpeg *codec)
{
    if (!codec)
        return;
    while (codec->idle_pictures) {
        gf_cl_picture *picture = codec->idle_pictures;
        codec->idle_pictures = picture->next;
        free_picture(picture);
    }
    gf_cl_free_indexers(codec);
    if (codec->pinning)
        codec->pinning->operations->destroy(codec->pinning);
    gf_bytes_free(&codec->text);
    free(codec);
}

gf_cl_picture *gf_cl_picture_open(gf_cl_jpeg *codec, size_t budget, gf_error *error)
{
    const uint64_t most = codec->device->info.memory / MEMORY_PER_PICTURE + 1;
    pthread_mutex_lock(&codec->lock);
    while (!codec->idle_pictures && codec->picture_count >= most)
        pthread_cond_wait(&codec->closed, &codec->lock);
    gf_cl_picture *picture = codec->idle_pictures;
    if (picture) {
        codec->idle_pictures = picture->next;
    } else if ((picture = calloc(1, sizeof *picture))) {
        picture->codec = codec;
        codec->picture_count++;
    }
    pthread_mutex_unlock(&codec->lock);
    if (picture)
        picture->budget = budget;
    else
        (void)gf_fail_memory(error);
    return picture;
}

void gf_cl_picture_close(gf_cl_picture *picture)
{
    if (!picture)
        return;
    gf_cl_jpeg *codec = picture->codec;
    /* Only a failure leaves it in its batch, and then the flag may be set. */
    if (picture->batch)
        gf_cl_release(&picture->overflowed);
    gf_cl_leave_batch(picture);
    if (picture->transfer.buffer.size + picture->scan.size >
        gf_min_size(picture->budget, MOST_IDLE_BYTES)) {
        gf_cl_unpin(codec, &picture->transfer);
        gf_bytes_free(&picture->scan);
    }
    pthread_mutex_lock(&codec->lock);
    picture->next = codec->idle_pictures;
    codec->idle_pictures = picture;
    pthread_cond_signal(&codec->closed);
    pthread_mutex_unlock(&codec->lock);
}

void gf_cl_unpin(gf_cl_jpeg *codec, gf_cl_staging *pinned)
{
    gf_cl_release_staging(gf_cl_queue_of(codec->pinning), pinned);
}

bool gf_cl_pin(gf_cl_jpeg *codec, gf_cl_staging *pinned, size_t size, gf_error *error)
{
    return gf_cl_reserve_staging(gf_cl_queue_of(codec->pinning), pinned,
                                 gf_round_up(size, PINNING_STEP), error);
}

/* Pinning takes half a millisecond a megabyte and holds up every queue, so memory that must grow
 * makes room for the largest scan so far, and a little more. */
bool gf_cl_pin_transfer(gf_cl_picture *picture, size_t size, gf_error *error)
{
    gf_cl_jpeg *codec = picture->codec;
    if (picture->transfer.mapped && size <= picture->transfer.buffer.size)
        return true;
    pthread_mutex_lock(&codec->lock);
    if (size > codec->largest_transfer && size < MOST_PINNED_AHEAD)
        codec->largest_transfer = size + size / 8;
    size = gf_max_size(size, gf_min_size(codec->largest_transfer, picture->budget / 2));
    pthread_mutex_unlock(&codec->lock);
    return gf_cl_pin(codec, &picture->transfer, size, error);
}

bool gf_cl_send(gf_cl_queue *queue, const void *pinned, size_t size, cl_mem to, size_t offset,
                gf_error *error)
{
    cl_event event = NULL;
    const bool ok = GF_CL_CALL(error, clEnqueueWriteBuffer, queue->commands, to, CL_FALSE, offset,
                               size, pinned, 0, NULL, queue->device->tracer.span ? &event : NULL) &&
                    gf_cl_trace(queue, event, "upload", error);
    if (event)
        clReleaseEvent(event);
    return ok;
}

bool gf_cl_fetch(gf_cl_queue *queue, cl_mem from, size_t size, void *pinned, bool waits,
                 gf_error *error)
{
    cl_event event = NULL;
    const bool ok =
        GF_CL_CALL(error, clEnqueueReadBuffer, queue->commands, from, CL_FALSE, 0, size, pinned, 0,
                   NULL, waits || queue->device->tracer.span ? &event : NULL) &&
        gf_cl_trace(queue, event, "download", error) &&
        (!waits || gf_cl_drain_to(queue, &event, error));
    if (event)
        clReleaseEvent(event);
    return ok;
}

bool gf_cl_clear(gf_cl_queue *queue, gf_cl_buffer *buffer, size_t size, gf_error *error)
{
    const cl_uint zero = 0;
    return gf_cl_reserve(queue, buffer, size, error) &&
           GF_CL_CALL(error, clEnqueueFillBuffer, queue->commands, buffer->memory, &zero,
                      sizeof zero, 0, size, 0, NULL, NULL);
}

static bool always_proceed(void *context, double done)
{
    (void)context;
    (void)done;
    return true;
}

bool gf_cl_jpeg_run(gf_cl_jpeg *codec, gf_cl_queue *queue, const gf_cl_launch *launch,
                    gf_error *error)
{
    const gf_pass pass = {.proceed = always_proceed, .error = error};
    return gf_cl_run(queue, &pass, &codec->program, launch);
}

gf_planes gf_planes_of(const gf_jpeg_frame *frame)
{
    const gf_jpeg_geometry geometry = gf_jpeg_geometry_of(frame);
    const int chroma_rows = 8 * geometry.mcus_down;
    const int luma_rows = chroma_rows * frame->blocks_down;
    return (gf_planes){.width = frame->width,
                       .height = frame->height,
                       .components = frame->components,
                       .blocks_across = frame->blocks_across,
                       .blocks_down = frame->blocks_down,
                       .mcus_across = geometry.mcus_across,
                       .chroma_width = geometry.chroma_width,
                       .chroma_height = geometry.chroma_height,
                       .pitch = (int)gf_round_up((size_t)frame->width, ROW_ALIGNMENT),
                       .luma_rows = luma_rows,
                       .chroma_rows = chroma_rows,
                       .blocks = (unsigned)geometry.blocks};
}

bool gf_cl_reserve_planes(gf_cl_queue *queue, const gf_planes *planes, cl_mem *samples,
                          gf_error *error)
{
    const int rows = planes->luma_rows + (planes->components - 1) * planes->chroma_rows;
    const bool ok =
        gf_cl_reserve(queue, &queue->temporary[0], (size_t)rows * (size_t)planes->pitch, error);
    *samples = queue->temporary[0].memory;
    return ok;
}
