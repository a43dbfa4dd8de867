/* The rows are cut into granules whose height depends on the image alone, so any threads and any
 * bands give the same file.
 *
 * If the source had a palette, the result gets one if it fits. That is known only at its end, and
 * the header depends on it. Until then, or until a 257th colour comes, granules are held back, each
 * as a zlib stream of indices of a palette of its own. */
#include <pthread.h>
#include <stdlib.h>

#include "base/integers.h"
#include "base/parallel.h"
#include "codec/output.h"
#include "codec/png/granule.h"
#include "codec/png/palette.h"
#include "codec/png/png.h"
#include "codec/writer.h"

enum {
    /* The most that a granule holds. Each pays for a first row without Up, and for an empty window.
     */
    GRANULE_SIZE = 512 << 10,
    COMPRESSOR_MEMORY = 700 << 10,
    SAMPLE_SIZE = 4 << 10,
};

/* Leads each granule of a packed band. Its colours follow, and then its data. */
typedef struct {
    int first_row, rows;
    int colours; /* 0 if the data is its finished chunk, and not a zlib stream of indices */
    size_t size;
    gf_png_checksum sum;
} record;

typedef struct {
    gf_palette own;
    gf_bytes data; /* its indices, and then its chunk */
    record head;
} held_granule;

typedef struct {
    uint32_t adler;
    bool started;
    atomic_bool may_fit; /* a palette, for all that any thread has seen */
    gf_palette palette;
    gf_bytes held; /* of held_granule */
    pthread_mutex_t lock;
    gf_png_workspace *spare;
} png_writer;

static int granule_rows(const gf_layout *layout)
{
    int rows = 1;
    while (2 * (size_t)rows * (gf_row_size(layout) + 1) <= GRANULE_SIZE)
        rows *= 2;
    return rows;
}

size_t gf_png_writer_memory(const gf_layout *stored, const gf_write_options *options)
{
    const int rows = granule_rows(stored);
    const int threads = gf_min(gf_max(options->threads, 1), (stored->height - 1) / rows + 1);
    return (size_t)threads * (((size_t)rows + 2) * gf_row_size(stored) + COMPRESSOR_MEMORY);
}

static gf_png_workspace *take_workspace(png_writer *self, gf_error *error)
{
    pthread_mutex_lock(&self->lock);
    gf_png_workspace *workspace = self->spare;
    if (workspace)
        self->spare = workspace->next;
    pthread_mutex_unlock(&self->lock);
    if (!workspace && !(workspace = calloc(1, sizeof *workspace)))
        (void)gf_fail_memory(error);
    return workspace;
}

static void return_workspace(png_writer *self, gf_png_workspace *workspace)
{
    pthread_mutex_lock(&self->lock);
    workspace->next = self->spare;
    self->spare = workspace;
    pthread_mutex_unlock(&self->lock);
}

/* Indices that are only being held are worth compressing if that halves them. It seldom does for a
 * photo's, where it would be a quarter of all the work. The file is the same either way. */
static bool append_for_holding(gf_deflater *deflater, gf_span indices, gf_bytes *packed,
                               gf_error *error)
{
    const gf_span sample = gf_span_first(gf_span_after(indices, indices.size / 2), SAMPLE_SIZE);
    const size_t start = packed->size;
    if (!gf_deflate_piece(deflater, sample, 1, packed, error))
        return false;
    const bool halves = packed->size - start <= sample.size / 2;
    packed->size = start;
    return gf_deflate_at(deflater, indices, halves ? 1 : 0, packed, error);
}

/* Appends nothing, and leaves the record without colours, if the rows have too many. */
static bool append_indices(png_writer *self, const gf_image *rows, gf_png_workspace *workspace,
                           record *head, gf_bytes *packed, gf_error *error)
{
    const size_t count = (size_t)rows->layout.width * (size_t)rows->layout.height;
    gf_palette own = {0};
    if (!gf_bytes_reserve(&workspace->scratch, count, error))
        return false;
    if (!gf_palette_index_rows(&own, rows, workspace->scratch.data)) {
        self->may_fit = false;
        return true;
    }
    head->colours = own.size;
    return gf_bytes_append(packed, own.colours, (size_t)own.size * sizeof *own.colours, error) &&
           append_for_holding(&workspace->deflater, (gf_span){workspace->scratch.data, count},
                              packed, error);
}

static bool pack_granule(const gf_writer *writer, const gf_image *rows, int first_row,
                         gf_png_workspace *workspace, gf_bytes *packed, gf_error *error)
{
    png_writer *self = writer->state;
    const size_t start = packed->size;
    record head = {.first_row = first_row, .rows = rows->layout.height};
    const gf_png_granule granule = {*rows, .first = first_row == 0,
                                    .picture_rows = writer->stored.height};
    if (!gf_bytes_append(packed, &head, sizeof head, error) ||
        (self->may_fit && !append_indices(self, rows, workspace, &head, packed, error)) ||
        (!head.colours && !gf_png_append_granule(&granule, writer->options.compression, workspace,
                                                 packed, &head.sum, error)))
        return false;
    head.size = packed->size - start - sizeof head;
    memcpy(packed->data + start, &head, sizeof head);
    return true;
}

static bool pack(const gf_writer *writer, const gf_image *band, int first_row, gf_bytes *packed,
                 gf_error *error)
{
    gf_png_workspace *workspace = take_workspace(writer->state, error);
    if (!workspace)
        return false;
    bool ok = true;
    for (int y = 0; ok && y < band->layout.height; y += writer->granule_rows) {
        const gf_image rows =
            gf_image_rows(band, y, gf_min(writer->granule_rows, band->layout.height - y));
        ok = pack_granule(writer, &rows, first_row + y, workspace, packed, error);
    }
    return_workspace(writer->state, workspace);
    return ok;
}

/* With a palette, the background is one of its entries, whatever that one's alpha. */
static int index_background(gf_palette *palette, const gf_metadata *metadata)
{
    uint8_t colour[4] = {[3] = UINT8_MAX};
    for (int c = 0; c < 3; c++)
        colour[c] = (uint8_t)((metadata->background[c] + 128) / 257);
    for (int i = 0; i < palette->size; i++)
        if (memcmp(palette->colours[i], colour, 3) == 0)
            return i;
    return gf_palette_index(palette, colour);
}

static bool append_early_chunks(gf_writer *writer, gf_palette *palette, gf_bytes *file,
                                gf_error *error)
{
    gf_metadata *metadata = &writer->metadata;
    if (!palette)
        return gf_png_append_early_metadata(writer, file, error);
    const bool has_background = metadata->has_background;
    const uint8_t background = has_background ? (uint8_t)index_background(palette, metadata) : 0;
    metadata->has_background = false;
    return gf_png_append_early_metadata(writer, file, error) &&
           gf_palette_append_chunks(palette, writer->stored.has_alpha, file, error) &&
           (!has_background || gf_png_append_chunk(file, "bKGD", (gf_span){&background, 1}, error));
}

/* `palette` may be NULL. */
static bool write_start(gf_writer *writer, gf_palette *palette, gf_error *error)
{
    const gf_layout *layout = &writer->stored;
    ((png_writer *)writer->state)->started = true;
    uint8_t header[GF_PNG_HEADER_SIZE] = {0};
    gf_store_be32(header, (uint32_t)layout->width);
    gf_store_be32(header + 4, (uint32_t)layout->height);
    header[8] = (uint8_t)(palette ? gf_palette_depth(palette) : layout->sample == GF_U16 ? 16 : 8);
    header[9] = (layout->channels >= 3 ? GF_PNG_COLOUR : 0) | (palette             ? GF_PNG_PALETTE
                                                               : layout->has_alpha ? GF_PNG_ALPHA
                                                                                   : 0);
    gf_bytes file = {0};
    const bool ok = gf_append_span(&file, GF_PNG_SIGNATURE, error) &&
                    gf_png_append_chunk(&file, "IHDR", (gf_span){header, sizeof header}, error) &&
                    append_early_chunks(writer, palette, &file, error) &&
                    gf_png_append_free_metadata(writer, &writer->metadata, &file, error) &&
                    gf_output_write(writer->descriptor, gf_span_of(&file), error);
    gf_bytes_free(&file);
    return ok;
}

static bool write_chunk(gf_writer *writer, gf_png_checksum sum, gf_span chunk, gf_error *error)
{
    png_writer *self = writer->state;
    self->adler = gf_adler32_join(self->adler, sum.adler, sum.size);
    return gf_output_write(writer->descriptor, chunk, error);
}

/* The held granules, which threads turn into chunks. */
typedef struct {
    const gf_writer *writer;
    const gf_palette *palette; /* NULL for pixels */
    held_granule *granules;
    size_t count;
    atomic_size_t next;
    atomic_bool failed;
    gf_error *error;
} release;

static bool make_chunk(const release *all, held_granule *held, gf_png_workspace *workspace,
                       gf_error *error)
{
    const size_t width = (size_t)all->writer->stored.width;
    gf_layout layout = all->writer->stored;
    if (all->palette)
        layout = (gf_layout){(int)gf_divide_up(width * (size_t)gf_palette_depth(all->palette), 8),
                             .channels = 1};
    layout.height = held->head.rows;
    gf_png_granule granule = {.indexed = all->palette,
                              .first = held->head.first_row == 0,
                              .picture_rows = all->writer->stored.height};
    gf_bytes indices = {0};
    bool ok = gf_inflate(gf_span_of(&held->data), width * (size_t)layout.height, &indices, error) &&
              gf_image_allocate(&granule.rows, &layout, error);
    if (ok && all->palette)
        gf_palette_translate(&held->own, all->palette, indices.data, width, &granule.rows);
    else if (ok)
        gf_palette_expand(&held->own, indices.data, &granule.rows);
    held->data.size = 0;
    ok = ok && gf_png_append_granule(&granule, all->writer->options.compression, workspace,
                                     &held->data, &held->head.sum, error);
    gf_image_free(&granule.rows);
    gf_bytes_free(&indices);
    return ok;
}

static void make_chunks(void *context, int thread)
{
    (void)thread;
    release *all = context;
    gf_error error;
    gf_png_workspace *workspace = take_workspace(all->writer->state, &error);
    bool ok = workspace;
    for (size_t i; ok && (i = all->next++) < all->count;)
        ok = make_chunk(all, &all->granules[i], workspace, &error);
    if (workspace)
        return_workspace(all->writer->state, workspace);
    if (!ok && !atomic_exchange(&all->failed, true))
        *all->error = error;
}

static void drop_held(png_writer *self)
{
    for (size_t at = 0; at < self->held.size; at += sizeof(held_granule))
        gf_bytes_free(&((held_granule *)(self->held.data + at))->data);
    self->held.size = 0;
}

static bool write_held(gf_writer *writer, gf_palette *palette, gf_error *error)
{
    png_writer *self = writer->state;
    release all = {writer, palette, (held_granule *)self->held.data,
                   self->held.size / sizeof(held_granule), .error = error};
    if (all.count)
        gf_run_threads((int)gf_min_size(all.count, (size_t)gf_max(writer->options.threads, 1)),
                       make_chunks, &all);
    bool ok = !all.failed && (self->started || write_start(writer, palette, error));
    for (size_t i = 0; ok && i < all.count; i++)
        ok =
            write_chunk(writer, all.granules[i].head.sum, gf_span_of(&all.granules[i].data), error);
    drop_held(self);
    return ok;
}

static bool hold(gf_writer *writer, record head, gf_span body, gf_error *error)
{
    png_writer *self = writer->state;
    held_granule held = {.head = head};
    bool fits = !self->started;
    for (int i = 0; i < head.colours; i++, body = gf_span_after(body, 4)) {
        gf_palette_index(&held.own, body.data);
        fits = fits && gf_palette_index(&self->palette, body.data) >= 0;
    }
    if (!gf_append_span(&held.data, body, error) ||
        !gf_bytes_append(&self->held, &held, sizeof held, error)) {
        gf_bytes_free(&held.data);
        return false;
    }
    if (fits)
        return true;
    self->may_fit = false;
    return write_held(writer, NULL, error);
}

static bool write_packed(gf_writer *writer, gf_span packed, gf_error *error)
{
    for (record head; packed.size; packed = gf_span_after(packed, sizeof head + head.size)) {
        memcpy(&head, packed.data, sizeof head);
        const gf_span body = {packed.data + sizeof head, head.size};
        if (!(head.colours
                  ? hold(writer, head, body, error)
                  : write_held(writer, NULL, error) && write_chunk(writer, head.sum, body, error)))
            return false;
    }
    return true;
}

static bool finish(gf_writer *writer, gf_error *error)
{
    png_writer *self = writer->state;
    const bool fits = !self->started && (!writer->metadata.has_background ||
                                         index_background(&self->palette, &writer->metadata) >= 0);
    if (!write_held(writer, fits ? &self->palette : NULL, error))
        return false;
    uint8_t ending[GF_ZLIB_ENDING_SIZE];
    gf_zlib_ending(self->adler, ending);
    gf_bytes file = {0};
    const bool ok = gf_png_append_chunk(&file, "IDAT", (gf_span){ending, sizeof ending}, error) &&
                    gf_png_append_free_metadata(writer, &writer->late_metadata, &file, error) &&
                    gf_png_append_chunk(&file, "IEND", GF_LITERAL(""), error) &&
                    gf_output_write(writer->descriptor, gf_span_of(&file), error);
    gf_bytes_free(&file);
    return ok;
}

static void close_writer(void *state)
{
    png_writer *self = state;
    drop_held(self);
    gf_bytes_free(&self->held);
    for (gf_png_workspace *workspace; (workspace = self->spare); free(workspace)) {
        self->spare = workspace->next;
        gf_bytes_free(&workspace->scratch);
        gf_deflater_free(&workspace->deflater);
    }
}

bool gf_png_open_writer(gf_writer *writer, gf_error *error)
{
    static const gf_encoder ENCODER = {
        .pack = pack, .write_packed = write_packed, .finish = finish, .close = close_writer};
    if (!gf_writer_attach(writer, &ENCODER, sizeof(png_writer), error))
        return false;
    png_writer *self = writer->state;
    self->adler = GF_ADLER_START;
    self->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    writer->granule_rows = granule_rows(&writer->stored);
    self->may_fit = gf_writer_origin_format(writer) == GF_FORMAT_PNG &&
                    gf_png_has_palette(writer->origin) && writer->stored.sample == GF_U8 &&
                    writer->stored.channels >= 3;
    return self->may_fit || write_start(writer, NULL, error);
}
