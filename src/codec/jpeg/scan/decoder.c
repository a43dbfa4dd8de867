/* A strip is a row of MCUs as planes of samples. Bands overlap by their halos, and interpolated
 * colour reaches into the strips above and below, so the first band that needs a strip transforms
 * it for all. Each band then makes its own pixels. */
#include "codec/jpeg/scan/decoder.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/integers.h"
#include "base/parallel.h"

enum {
    MARGIN = 64, /* before each row of a plane: for a copy of its edge, and a cache line */
    CONVERTED_AT_ONCE = 16 * GF_SAMPLES_AT_ONCE,
    SLICE_ROWS = 32,
    PIXELS_WORTH_A_THREAD = 1 << 18,
};

typedef struct {
    uint8_t *samples; /* NULL until claimed; a spare one starts with the address of the next */
    int bands;        /* that have reserved it and are not done */
    bool transformed;
} strip;

/* Where the planes lie in a strip. */
typedef struct {
    size_t start[3], stride[3];
    size_t size;
} strip_layout;

struct gf_jpeg_decoder {
    const gf_jpeg_frame *frame;
    const gf_jpeg_routines *routines;
    gf_coefficient_source source;
    gf_jpeg_geometry geometry;
    strip_layout planes;

    pthread_mutex_t lock;
    pthread_cond_t transformed;
    int first_wanted; /* by any band still to be reserved */
    uint8_t *spare;
    strip strips[];
};

static strip_layout lay_out_strip(const gf_jpeg_frame *frame)
{
    const size_t mcus = (size_t)gf_jpeg_geometry_of(frame).mcus_across;
    strip_layout layout = {.size = MARGIN};
    for (int c = 0; c < frame->components; c++) {
        const size_t width = mcus * GF_DCT_SIDE * (size_t)(c ? 1 : frame->blocks_across);
        layout.start[c] = layout.size;
        layout.stride[c] = gf_round_up(width, GF_SAMPLES_AT_ONCE) + MARGIN;
        layout.size += layout.stride[c] * GF_DCT_SIDE * (size_t)(c ? 1 : frame->blocks_down);
    }
    return layout;
}

size_t gf_jpeg_decoder_memory(const gf_jpeg_frame *frame)
{
    return 3 * lay_out_strip(frame).size;
}

gf_jpeg_decoder *gf_jpeg_decoder_create(const gf_jpeg_frame *frame,
                                        const gf_jpeg_routines *routines,
                                        gf_coefficient_source source, gf_error *error)
{
    const gf_jpeg_geometry geometry = gf_jpeg_geometry_of(frame);
    gf_jpeg_decoder *self = calloc(1, sizeof *self + (size_t)geometry.mcus_down * sizeof(strip));
    if (!self) {
        source.close(source.context);
        (void)gf_fail_memory(error);
        return NULL;
    }
    *self = (gf_jpeg_decoder){.frame = frame,
                              .routines = routines,
                              .source = source,
                              .geometry = geometry,
                              .planes = lay_out_strip(frame),
                              .lock = PTHREAD_MUTEX_INITIALIZER,
                              .transformed = PTHREAD_COND_INITIALIZER};
    return self;
}

static uint8_t *take_spare(gf_jpeg_decoder *self)
{
    uint8_t *samples = self->spare;
    memcpy(&self->spare, samples, sizeof self->spare);
    return samples;
}

void gf_jpeg_decoder_free(gf_jpeg_decoder *decoder)
{
    if (!decoder)
        return;
    decoder->source.close(decoder->source.context);
    for (int i = 0; i < decoder->geometry.mcus_down; i++)
        free(decoder->strips[i].samples);
    while (decoder->spare)
        free(take_spare(decoder));
    free(decoder);
}

/* The picture's row that shares in row y's colour: the one beside it in the next pair of rows. */
static int neighbour_of(const gf_jpeg_frame *frame, int y)
{
    const int beside = y % 2 ? y + 1 : y - 1;
    return frame->blocks_down == 2 && beside >= 0 && beside < frame->height ? beside : y;
}

static int strip_of(const gf_jpeg_frame *frame, int y)
{
    return y / (GF_DCT_SIDE * frame->blocks_down);
}

typedef struct {
    int first, last;
} strip_range;

static strip_range strips_for(const gf_jpeg_frame *frame, int first_row, int rows)
{
    const int last_row = first_row + rows - 1;
    return (strip_range){strip_of(frame, gf_min(first_row, neighbour_of(frame, first_row))),
                         strip_of(frame, gf_max(last_row, neighbour_of(frame, last_row)))};
}

/* With the lock held. */
static void recycle_if_done(gf_jpeg_decoder *self, int index)
{
    strip *old = &self->strips[index];
    if (index >= self->first_wanted || old->bands || !old->samples)
        return;
    memcpy(old->samples, &self->spare, sizeof self->spare);
    self->spare = old->samples;
    old->samples = NULL;
}

bool gf_jpeg_decoder_reserve(gf_jpeg_decoder *decoder, int first_row, int rows, gf_error *error)
{
    const strip_range range = strips_for(decoder->frame, first_row, rows);
    pthread_mutex_lock(&decoder->lock);
    const bool in_order = rows > 0 && range.first >= decoder->first_wanted;
    for (int i = range.first; in_order && i <= range.last; i++)
        decoder->strips[i].bands++;
    while (in_order && decoder->first_wanted < range.first)
        recycle_if_done(decoder, decoder->first_wanted++);
    pthread_mutex_unlock(&decoder->lock);
    return in_order || gf_fail(error, GF_ERROR_ARGUMENT, "rows must be reserved in order");
}

typedef struct {
    const gf_jpeg_decoder *decoder;
    uint8_t *samples;
} transform_target;

static void transform_mcus(void *context, gf_jpeg_block *blocks, int first_mcu, int mcus)
{
    const transform_target *target = context;
    const gf_jpeg_decoder *self = target->decoder;
    const gf_jpeg_frame *frame = self->frame;
    for (int c = 0; c < frame->components; c++) {
        const int across = c ? 1 : frame->blocks_across, down = c ? 1 : frame->blocks_down;
        const size_t stride = self->planes.stride[c];
        uint8_t *samples =
            target->samples + self->planes.start[c] + (ptrdiff_t)first_mcu * across * GF_DCT_SIDE;
        for (int row = 0; row < down; row++, blocks += across, samples += GF_DCT_SIDE * stride)
            self->routines->inverse_dct(
                (gf_block_row){blocks, mcus * across, across, self->geometry.mcu_blocks},
                frame->tables[c].quantisers, samples, stride);
    }
}

static void transform_strip(gf_jpeg_decoder *self, int index, uint8_t *samples)
{
    transform_target target = {self, samples};
    self->source.deliver(self->source.context, index, (gf_mcu_taker){transform_mcus, &target});
    for (int c = 1; c < self->frame->components; c++)
        for (size_t y = 0; y < GF_DCT_SIDE; y++) {
            uint8_t *row = samples + self->planes.start[c] + y * self->planes.stride[c];
            row[-1] = row[0];
            row[self->geometry.chroma_width] = row[self->geometry.chroma_width - 1];
        }
}

/* A strip is claimed only when nothing can stop its transform, so others may safely wait for it. */
static bool transform_if_unclaimed(gf_jpeg_decoder *self, int index, gf_error *error)
{
    if (!self->source.await(self->source.context, index, error))
        return false;
    strip *wanted = &self->strips[index];
    pthread_mutex_lock(&self->lock);
    const bool claimed = wanted->samples;
    if (!claimed)
        wanted->samples =
            self->spare ? take_spare(self) : gf_allocate_pixels(self->planes.size, error);
    uint8_t *samples = wanted->samples;
    pthread_mutex_unlock(&self->lock);
    if (claimed || !samples)
        return claimed;
    transform_strip(self, index, samples);
    pthread_mutex_lock(&self->lock);
    wanted->transformed = true;
    pthread_mutex_unlock(&self->lock);
    pthread_cond_broadcast(&self->transformed);
    return true;
}

static const uint8_t *samples_for(const gf_jpeg_decoder *self, int component, int y)
{
    const int down = self->frame->blocks_down, row = y % (GF_DCT_SIDE * down);
    return self->strips[strip_of(self->frame, y)].samples + self->planes.start[component] +
           (size_t)(component ? row / down : row) * self->planes.stride[component];
}

static void make_row(const gf_jpeg_decoder *self, int y, uint8_t *pixels)
{
    const gf_jpeg_frame *frame = self->frame;
    const size_t width = (size_t)frame->width;
    if (frame->components == 1) {
        memcpy(pixels, samples_for(self, 0, y), width);
        return;
    }
    _Alignas(64) uint8_t upsampled[2][CONVERTED_AT_ONCE];
    for (size_t x = 0; x < width; x += CONVERTED_AT_ONCE) {
        const size_t count = gf_min_size(CONVERTED_AT_ONCE, width - x);
        const size_t stored_x = x / (size_t)frame->blocks_across;
        const uint8_t *planes[3] = {samples_for(self, 0, y) + x};
        for (int c = 1; c < 3; c++) {
            planes[c] = samples_for(self, c, y) + stored_x;
            if (self->geometry.luma_blocks == 1)
                continue;
            self->routines->upsample(frame, y, planes[c],
                                     samples_for(self, c, neighbour_of(frame, y)) + stored_x, count,
                                     upsampled[c - 1]);
            planes[c] = upsampled[c - 1];
        }
        self->routines->to_rgb(planes, count, pixels + 3 * x);
    }
}

bool gf_jpeg_decoder_unpack(gf_jpeg_decoder *decoder, const gf_image *band, int first_row,
                            gf_error *error)
{
    const strip_range range = strips_for(decoder->frame, first_row, band->layout.height);
    for (int i = range.first; i <= range.last; i++)
        if (!transform_if_unclaimed(decoder, i, error))
            return false;
    pthread_mutex_lock(&decoder->lock);
    for (int i = range.first; i <= range.last; i++)
        while (!decoder->strips[i].transformed)
            pthread_cond_wait(&decoder->transformed, &decoder->lock);
    pthread_mutex_unlock(&decoder->lock);

    for (int y = 0; y < band->layout.height; y++)
        make_row(decoder, first_row + y, gf_image_row(band, y));

    pthread_mutex_lock(&decoder->lock);
    for (int i = range.first; i <= range.last; i++) {
        decoder->strips[i].bands--;
        recycle_if_done(decoder, i);
    }
    pthread_mutex_unlock(&decoder->lock);
    return true;
}

/* A band that threads read a slice at a time. */
typedef struct {
    gf_jpeg_decoder *decoder;
    const gf_image *band;
    int first_row;
    pthread_mutex_t lock;
    int rows_taken;
    bool failed;
    gf_error *error;
} sliced_band;

static void read_slices(void *context, int thread)
{
    (void)thread;
    sliced_band *all = context;
    gf_error error;
    pthread_mutex_lock(&all->lock);
    while (!all->failed && all->rows_taken < all->band->layout.height) {
        const int y = all->rows_taken, rows = gf_min(SLICE_ROWS, all->band->layout.height - y);
        const gf_image slice = gf_image_rows(all->band, y, rows);
        all->rows_taken += rows;
        bool ok = gf_jpeg_decoder_reserve(all->decoder, all->first_row + y, rows, &error);
        pthread_mutex_unlock(&all->lock);
        ok = ok && gf_jpeg_decoder_unpack(all->decoder, &slice, all->first_row + y, &error);
        pthread_mutex_lock(&all->lock);
        if (!ok) {
            all->failed = true;
            *all->error = error;
        }
    }
    pthread_mutex_unlock(&all->lock);
}

bool gf_jpeg_decoder_read(gf_jpeg_decoder *decoder, const gf_image *band, int first_row,
                          int threads, gf_error *error)
{
    sliced_band all = {decoder, band, first_row, PTHREAD_MUTEX_INITIALIZER, .error = error};
    const size_t worthwhile =
        (size_t)band->layout.width * (size_t)band->layout.height / PIXELS_WORTH_A_THREAD;
    gf_run_threads(gf_max(gf_min(threads, (int)worthwhile), 1), read_slices, &all);
    return !all.failed;
}
