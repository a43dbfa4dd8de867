#include "codec/reader.h"

#include <inttypes.h>
#include <stdlib.h>

#include "codec/channels.h"
#include "codec/external/profile.h"
#include "codec/format.h"
#include "codec/metadata/exif.h"

enum {
    BUFFERS = 256 << 10 /* about what any reader holds */
};

void *gf_reader_attach(gf_reader *reader, const gf_decoder *decoder, size_t state_size,
                       gf_error *error)
{
    reader->decoder = decoder;
    reader->state = calloc(1, state_size);
    if (!reader->state)
        (void)gf_fail_memory(error);
    return reader->state;
}

bool gf_reader_set_layout(gf_reader *reader, uint64_t width, uint64_t height, gf_layout shape,
                          gf_error *error)
{
    if (width == 0 || height == 0)
        return gf_fail(error, GF_ERROR_INPUT, "the image has no pixels (%" PRIu64 " x %" PRIu64 ")",
                       width, height);
    const uint64_t limit =
        reader->options.max_pixels ? reader->options.max_pixels : GF_DEFAULT_MAX_PIXELS;
    if (width > GF_MAX_SIDE || height > GF_MAX_SIDE || width * height > GF_MAX_PIXELS)
        return gf_fail(error, GF_ERROR_LIMIT,
                       "%" PRIu64 " x %" PRIu64 " pixels is over the limit of what gfilter handles",
                       width, height);
    if (width * height > limit)
        return gf_fail(error, GF_ERROR_LIMIT,
                       "%" PRIu64 " x %" PRIu64 " pixels is over the limit of %" PRIu64 "; %s",
                       width, height, limit, gf_hint(GF_HINT_MAX_PIXELS));
    if (width * height > SIZE_MAX / 4 / gf_pixel_size(&shape))
        return gf_fail_memory(error);
    shape.width = (int)width;
    shape.height = (int)height;
    reader->stored = reader->info.layout = shape;
    return true;
}

bool gf_reader_lose_attachment(gf_reader *reader, const char *what, gf_error *error)
{
    const gf_read_options *options = &reader->options;
    if (options->will_be_replaced && !options->first_frame)
        return gf_fail(error, GF_ERROR_INPUT,
                       "replacing the file would lose its %s; write to another file, or %s", what,
                       gf_hint(GF_HINT_FIRST_FRAME));
    /* Several parts of a file speak of the same attachment, and a phone's photo may have both. */
    bool *reported = strcmp(what, "video") == 0 ? &reader->reported_video : &reader->reported_image;
    if (!options->pixels_only && !*reported)
        gf_warn(&options->warnings, "its %s is not carried over", what);
    *reported = reader->trailer_explained = true;
    return true;
}

void gf_reader_doubt(gf_reader *reader, const char *sign)
{
    reader->info.may_be_damaged = true;
    gf_warn(&reader->options.warnings, "%s; the picture may be damaged", sign);
}

bool gf_reader_lose_frames(const gf_reader *reader, const char *what, gf_error *error)
{
    return reader->options.first_frame ||
           gf_fail(error, GF_ERROR_INPUT, "%s would lose all but its first image; %s", what,
                   gf_hint(GF_HINT_FIRST_FRAME));
}

static bool remove_previews(gf_reader *reader, gf_metadata *metadata, gf_error *error)
{
    const char *attachment = NULL;
    return gf_metadata_remove_previews(metadata, &attachment, error) &&
           (!attachment || gf_reader_lose_attachment(reader, attachment, error));
}

static bool read_header(gf_reader *reader, int descriptor, gf_error *error)
{
    gf_image_info *info = &reader->info;
    if (!gf_input_open(&reader->input, descriptor, error) ||
        !gf_input_fill(&reader->input, GF_SNIFF_SIZE, error) ||
        !gf_sniff(gf_input_peek(&reader->input), &info->format, error) ||
        !gf_check_built(info->format, error) ||
        !gf_traits_of(info->format)->open_reader(reader, error))
        return false;
    reader->lossy |= info->format == GF_FORMAT_JPEG;
    gf_metadata *metadata = &reader->metadata;
    if (!remove_previews(reader, metadata, error))
        return false;
    info->orientation = gf_exif_orientation(&metadata->parts[GF_PART_EXIF]);
    gf_exif_capture_time(&metadata->parts[GF_PART_EXIF], info->capture_time,
                         sizeof info->capture_time);
    info->memory += BUFFERS + metadata->charged;
    return !reader->options.to_srgb || gf_reader_convert_to_srgb(reader, error);
}

gf_reader *gf_reader_open(int descriptor, const gf_read_options *options, gf_error *error)
{
    gf_reader *reader = calloc(1, sizeof *reader);
    if (!reader) {
        (void)gf_fail_memory(error);
        return NULL;
    }
    reader->options = *options;
    if (read_header(reader, descriptor, error))
        return reader;
    gf_reader_close(reader);
    return NULL;
}

const gf_image_info *gf_reader_info(const gf_reader *reader)
{
    return &reader->info;
}

void gf_reader_want_rgb(gf_reader *reader)
{
    if (!gf_is_cmyk(&reader->info.layout))
        return;
    reader->info.layout.channels = 3;
    gf_warn(&reader->options.warnings, GF_CMYK_WARNING);
}

static bool read_stored_rows(gf_reader *reader, const gf_image *band, gf_error *error)
{
    const gf_decoder *decoder = reader->decoder;
    if (decoder->read) {
        if (!decoder->read(reader, band, error))
            return false;
    } else {
        if (!reader->whole && !decoder->read_whole(reader, &reader->whole, error))
            return false;
        const gf_image whole = {reader->stored, reader->whole,
                                (ptrdiff_t)gf_row_size(&reader->stored)};
        const gf_image rows = gf_image_rows(&whole, reader->next_row, band->layout.height);
        gf_image_copy(&rows, band);
    }
    reader->next_row += band->layout.height;
    return true;
}

static bool read_converted_rows(gf_reader *reader, const gf_image *band, gf_error *error)
{
    gf_layout layout = reader->stored;
    layout.height = 1;
    gf_image stored;
    if (!gf_image_allocate(&stored, &layout, error))
        return false;
    bool ok = true;
    for (int y = 0; y < band->layout.height && (ok = read_stored_rows(reader, &stored, error));
         y++) {
        const gf_image row = gf_image_rows(band, y, 1);
        if (GF_HAVE_LCMS && reader->to_srgb)
            gf_srgb_convert(reader->to_srgb, &stored, &row);
        else
            gf_convert_channels(&stored, &row);
    }
    gf_image_free(&stored);
    return ok;
}

static bool check_late_metadata(gf_reader *reader, gf_error *error)
{
    if (gf_exif_orientation(&reader->late_metadata.parts[GF_PART_EXIF]) != GF_UPRIGHT)
        gf_warn(&reader->options.warnings, "the orientation follows the pixels, too late to be "
                                           "applied; give the file's name instead of a pipe");
    return remove_previews(reader, &reader->late_metadata, error);
}

static bool finish(gf_reader *reader, gf_error *error)
{
    free(reader->whole);
    reader->whole = NULL;
    return (!reader->decoder->finish || reader->decoder->finish(reader, error)) &&
           check_late_metadata(reader, error);
}

static bool converts(const gf_reader *reader)
{
    return reader->to_srgb || reader->info.layout.channels != reader->stored.channels;
}

static bool read_band(void *context, const gf_image *band, gf_error *error)
{
    gf_reader *reader = context;
    const int rows = band->layout.height;
    if (reader->failed || rows > reader->stored.height - reader->next_row)
        return gf_fail(error, GF_ERROR_ARGUMENT, "no more rows can be read");
    if (rows == 0)
        return true;
    bool ok = (converts(reader) ? read_converted_rows : read_stored_rows)(reader, band, error);
    if (ok && reader->next_row == reader->stored.height)
        ok = finish(reader, error);
    reader->failed = !ok;
    return ok;
}

static bool reserve_rows(void *context, int first_row, int rows, gf_error *error)
{
    gf_reader *reader = context;
    if (reader->failed || first_row < 0 || rows < 0 || rows > reader->stored.height - first_row)
        return gf_fail(error, GF_ERROR_ARGUMENT, "no more rows can be read");
    reader->next_row = first_row + rows;
    reader->failed = !reader->decoder->reserve(reader, first_row, rows, error);
    return !reader->failed;
}

/* Runs on several threads at once, and more than one of their bands may hold the last row. */
static bool unpack_band(void *context, const gf_image *band, int first_row, gf_error *error)
{
    gf_reader *reader = context;
    return reader->decoder->unpack(reader, band, first_row, error) &&
           (first_row + band->layout.height < reader->stored.height ||
            atomic_exchange(&reader->finished, true) || finish(reader, error));
}

static bool offer_stands(const gf_reader *reader, gf_error *error)
{
    return (!reader->failed && reader->next_row == 0) ||
           gf_fail(error, GF_ERROR_ARGUMENT, "the scan can be had only before the first row");
}

static bool copy_scan(void *context, uint8_t *bytes, gf_error *error)
{
    const gf_reader *reader = context;
    return offer_stands(reader, error) && reader->scan.copy(reader->scan.context, bytes, error);
}

static bool skip_scan(void *context, size_t scan_size, gf_error *error)
{
    gf_reader *reader = context;
    if (!offer_stands(reader, error))
        return false;
    reader->next_row = reader->stored.height;
    reader->failed = !reader->scan.skip(reader->scan.context, scan_size, error) ||
                     !check_late_metadata(reader, error);
    return !reader->failed;
}

gf_source gf_reader_source(gf_reader *reader)
{
    gf_source source = {.read = read_band, .context = reader};
    if (reader->decoder->unpack && !converts(reader)) {
        source.reserve = reserve_rows;
        source.unpack = unpack_band;
    }
    if (reader->scan.frame && !converts(reader))
        source.scan = (gf_scan_source){.frame = reader->scan.frame,
                                       .size = reader->scan.size,
                                       .copy = copy_scan,
                                       .skip = skip_scan,
                                       .context = reader};
    return source;
}

void gf_reader_close(gf_reader *reader)
{
    if (!reader)
        return;
    if (reader->state && reader->decoder->close)
        reader->decoder->close(reader->state);
    if (GF_HAVE_LCMS && reader->to_srgb)
        gf_srgb_converter_free(reader->to_srgb);
    free(reader->state);
    free(reader->whole);
    gf_metadata_free(&reader->metadata);
    gf_metadata_free(&reader->late_metadata);
    gf_input_close(&reader->input);
    free(reader);
}
