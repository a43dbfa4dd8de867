#include "codec/writer.h"

#include <stdlib.h>

#include "codec/channels.h"
#include "codec/external/profile.h"
#include "codec/format.h"
#include "codec/metadata/tiff.h"
#include "codec/metadata/xmp.h"
#include "codec/output.h"
#include "codec/reader.h"

bool gf_writer_attach(gf_writer *writer, const gf_encoder *encoder, size_t state_size,
                      gf_error *error)
{
    writer->encoder = encoder;
    if (state_size && !(writer->state = calloc(1, state_size)))
        return gf_fail_memory(error);
    return encoder->pack || encoder->write ||
           gf_image_allocate(&writer->whole, &writer->stored, error);
}

gf_format gf_writer_origin_format(const gf_writer *writer)
{
    return writer->origin ? writer->origin->info.format : GF_FORMAT_UNKNOWN;
}

static gf_layout storable_layout(gf_layout layout, const gf_format_traits *format)
{
    int colours = gf_colour_channels(&layout);
    if ((colours == 4 && !format->cmyk) || (colours == 1 && !format->grey))
        colours = 3;
    if (!format->colour)
        colours = 1;
    layout.has_alpha = layout.has_alpha && format->alpha;
    layout.channels = colours + layout.has_alpha;
    return layout;
}

/* A profile that already mismatched its pixels is left for the same format to go on ignoring. */
static bool profile_still_applies(const gf_writer *writer)
{
    const gf_reader *origin = writer->origin;
    const int before = origin->was_cmyk ? 4 : gf_colour_channels(&origin->stored);
    const int now = gf_colour_channels(&writer->stored);
    if (before == now && !origin->options.to_srgb && origin->info.format == writer->options.format)
        return true;
    const gf_span space = gf_span_after(gf_metadata_get(&writer->metadata, GF_PART_ICC), 16);
    const int described = gf_span_starts(space, GF_LITERAL("GRAY"))   ? 1
                          : gf_span_starts(space, GF_LITERAL("RGB ")) ? 3
                          : gf_span_starts(space, GF_LITERAL("CMYK")) ? 4
                                                                      : before;
    return described == now;
}

static gf_geometry geometry_of(const gf_writer *writer)
{
    const gf_write_options *options = &writer->options;
    const gf_image_info *source = &writer->origin->info;
    const int width = source->layout.width, height = source->layout.height;
    const bool turns = options->upright || !gf_format_keeps_orientation(options->format);
    gf_geometry geometry = {.source_size = {width, height},
                            .size = {writer->stored.width, writer->stored.height},
                            .shown = {0, 0, 1, 1},
                            .turn = turns ? source->orientation : GF_UPRIGHT};
    if (options->shown.width > 0 && options->shown.height > 0)
        geometry.shown = (gf_box){options->shown.x / width, options->shown.y / height,
                                  (options->shown.x + options->shown.width) / width,
                                  (options->shown.y + options->shown.height) / height};
    return geometry;
}

/* Makes the origin's metadata fit for the result. */
static bool inherit(const gf_writer *writer, const gf_metadata *from, gf_metadata *to,
                    gf_error *error)
{
    const gf_write_options *options = &writer->options;
    const gf_geometry geometry = geometry_of(writer);
    return gf_metadata_copy(from, to, error) && gf_metadata_follow(to, &geometry, error) &&
           (!options->strip || gf_metadata_strip(to, error)) &&
           (!options->strip_location || gf_metadata_remove_location(to, error));
}

/* A format that has no place for the code points of a HEIC or AVIF gets a profile that says the
 * same. If Little CMS is missing, their loss is reported instead. */
static bool spell_out_code_points(gf_writer *writer, gf_error *error)
{
    gf_metadata *metadata = &writer->metadata;
    const gf_format source = writer->origin->info.format;
    const gf_colour_description colours = gf_describe_colours(metadata);
    if ((source != GF_FORMAT_HEIC && source != GF_FORMAT_AVIF) ||
        gf_traits_of(writer->options.format)->code_points ||
        !gf_colour_chunk(metadata, "cICP").size || colours.beyond_icc)
        return true;
    return (GF_HAVE_LCMS &&
            gf_make_profile(&colours, false, &metadata->parts[GF_PART_ICC], error)) ||
           error->kind != GF_ERROR_MEMORY;
}

static bool take_metadata(gf_writer *writer, gf_error *error)
{
    if (!inherit(writer, &writer->origin->metadata, &writer->metadata, error))
        return false;
    if (!profile_still_applies(writer))
        gf_metadata_lose(&writer->metadata, GF_PART_ICC);
    if (writer->options.format != GF_FORMAT_FITS)
        gf_metadata_lose(&writer->metadata, GF_PART_FITS_HEADER);
    return spell_out_code_points(writer, error);
}

bool gf_writer_settle_metadata(gf_writer *writer, gf_error *error)
{
    gf_metadata *metadata = &writer->metadata;
    if (!gf_tiff_is_valid(gf_metadata_get(metadata, GF_PART_EXIF)))
        gf_metadata_lose(metadata, GF_PART_EXIF);
    gf_metadata_lose(metadata, GF_PART_JPEG_OTHER);
    if (gf_traits_of(writer->options.format)->code_points && gf_colour_chunk(metadata, "cICP").size)
        gf_metadata_lose_png_extras(metadata);
    else
        gf_metadata_lose_png_parts(metadata);
    return gf_xmp_merge(&metadata->parts[GF_PART_XMP], &metadata->parts[GF_PART_XMP_EXTENSION],
                        error);
}

bool gf_writer_emit(gf_writer *writer, gf_span packed, gf_error *error)
{
    return gf_output_write(writer->descriptor, packed, error);
}

static bool start(gf_writer *writer, gf_error *error)
{
    const gf_write_options *options = &writer->options;
    const gf_format_traits *format = gf_traits_of(options->format);
    const gf_layout *given = &writer->given;
    if (!gf_check_built(options->format, error))
        return false;
    if (!format->open_writer)
        return gf_fail(error, GF_ERROR_ARGUMENT, "no format to write in; %s",
                       gf_hint(GF_HINT_FORMAT));
    if (options->quality < 0 || options->quality > 100 || options->compression < 0 ||
        options->compression > 9)
        return gf_fail(error, GF_ERROR_ARGUMENT, "quality goes to 100, and compression to 9");
    if (gf_format_sample(options->format, given->sample) != given->sample)
        return gf_fail(error, GF_ERROR_ARGUMENT, "%s cannot hold %zu-bit samples", format->name,
                       8 * gf_sample_size(given->sample));
    if (given->width > format->longest_side || given->height > format->longest_side)
        return gf_fail(error, GF_ERROR_LIMIT,
                       "%s cannot hold %d x %d pixels (at most %d a side); write PNG instead",
                       format->name, given->width, given->height, format->longest_side);
    if (format->own_quality && writer->origin && writer->origin->lossy &&
        writer->origin->options.will_be_replaced && !options->quality && !options->lossless)
        return gf_fail(error, GF_ERROR_ARGUMENT,
                       "a lossy %s does not tell its quality, so replacing it needs one; %s",
                       format->name, gf_hint(GF_HINT_QUALITY));
    if (options->lossless && options->format == GF_FORMAT_JPEG)
        gf_warn(&options->warnings, "JPEG is never lossless; PNG is");
    writer->stored = storable_layout(*given, format);
    if (gf_is_cmyk(given) && !gf_is_cmyk(&writer->stored))
        gf_warn(&options->warnings, GF_CMYK_WARNING);
    return (!writer->origin || take_metadata(writer, error)) && format->open_writer(writer, error);
}

gf_writer *gf_writer_open(int descriptor, const gf_layout *layout, const gf_reader *origin,
                          const gf_write_options *options, gf_error *error)
{
    gf_writer *writer = calloc(1, sizeof *writer);
    if (!writer) {
        (void)gf_fail_memory(error);
        return NULL;
    }
    writer->descriptor = descriptor;
    writer->options = *options;
    writer->given = *layout;
    writer->origin = origin;
    if (start(writer, error))
        return writer;
    gf_writer_close(writer);
    return NULL;
}

size_t gf_writer_memory(const gf_layout *layout, const gf_write_options *options)
{
    const gf_format_traits *format = gf_traits_of(options->format);
    const gf_layout stored = storable_layout(*layout, format);
    return format->writer_memory ? format->writer_memory(&stored, options) : 0;
}

static bool converts(const gf_writer *writer)
{
    return writer->given.channels != writer->stored.channels;
}

/* The band as it lies in `bytes` once its channels are converted. */
static gf_image converted_band(const gf_writer *writer, const gf_image *band, const gf_bytes *bytes)
{
    const gf_image all = {writer->stored, bytes->data, (ptrdiff_t)gf_row_size(&writer->stored)};
    return gf_image_rows(&all, 0, band->layout.height);
}

static bool convert_band(gf_writer *writer, const gf_image *band, gf_bytes *bytes, gf_error *error)
{
    const size_t size = gf_row_size(&writer->stored) * (size_t)band->layout.height;
    if (!gf_bytes_reserve(bytes, size, error))
        return false;
    const gf_image converted = converted_band(writer, band, bytes);
    atomic_fetch_or(&writer->lost_channels, gf_convert_channels(band, &converted));
    bytes->size = size;
    return true;
}

static bool pack_band(void *context, const gf_image *band, int first_row, gf_bytes *packed,
                      gf_error *error)
{
    gf_writer *writer = context;
    if (!writer->encoder->pack)
        return convert_band(writer, band, packed, error);
    if (!converts(writer))
        return writer->encoder->pack(writer, band, first_row, packed, error);
    gf_bytes pixels = {0};
    if (!convert_band(writer, band, &pixels, error))
        return false;
    const gf_image converted = converted_band(writer, band, &pixels);
    const bool ok = writer->encoder->pack(writer, &converted, first_row, packed, error);
    gf_bytes_free(&pixels);
    return ok;
}

static bool write_band(void *context, const gf_image *band, int first_row, const gf_bytes *packed,
                       gf_error *error)
{
    gf_writer *writer = context;
    const gf_encoder *encoder = writer->encoder;
    const int rows = band->layout.height;
    if (first_row != writer->next_row || rows > writer->stored.height - first_row)
        return gf_fail(error, GF_ERROR_ARGUMENT, "rows must be written once each, in order");
    const gf_image stored = converts(writer) ? converted_band(writer, band, packed) : *band;
    bool ok = true;
    if (encoder->pack) {
        ok = encoder->write_packed(writer, gf_span_of(packed), error);
    } else if (encoder->write) {
        ok = encoder->write(writer, &stored, error);
    } else {
        const gf_image place = gf_image_rows(&writer->whole, first_row, rows);
        gf_image_copy(&stored, &place);
    }
    writer->next_row = ok ? first_row + rows : -1;
    return ok;
}

static bool write_scan(void *context, const uint8_t *scan, size_t size, gf_error *error)
{
    gf_writer *writer = context;
    if (writer->next_row != 0)
        return gf_fail(error, GF_ERROR_ARGUMENT, "a scan can be written only in place of all rows");
    const bool ok = writer->scan.write(writer->scan.context, scan, size, error);
    writer->next_row = ok ? writer->stored.height : -1;
    return ok;
}

gf_sink gf_writer_sink(gf_writer *writer)
{
    const bool packs = writer->encoder->pack || converts(writer);
    gf_sink sink = {.pack = packs ? pack_band : NULL,
                    .write = write_band,
                    .context = writer,
                    .granule_rows = writer->granule_rows};
    if (writer->scan.frame && !converts(writer))
        sink.scan =
            (gf_scan_sink){.frame = writer->scan.frame, .write = write_scan, .context = writer};
    return sink;
}

static void report(const gf_warnings *to, const char *format, gf_loss_list *early,
                   const gf_loss_list *late)
{
    if (*late->text)
        gf_lose(early, "%s", late->text);
    if (*early->text)
        gf_warn(to, "not carried over to the %s: %s", format, early->text);
}

static void report_losses(gf_writer *writer)
{
    const gf_warnings *warnings = &writer->options.warnings;
    const char *format = gf_traits_of(writer->options.format)->name;
    const unsigned lost = atomic_load(&writer->lost_channels);
    if (lost & GF_LOST_ALPHA)
        gf_warn(warnings, "%s has no transparency, so the alpha was laid over white", format);
    if (lost & GF_LOST_COLOUR)
        gf_warn(warnings, "%s has no colour, so the picture was made grey", format);

    gf_metadata *late = &writer->late_metadata;
    for (gf_metadata_part part = 0; part < GF_PART_COUNT; part++)
        gf_metadata_lose(late, part);
    report(warnings, format, &writer->metadata.lost, &late->lost);
    report(&writer->options.notes, format, &writer->metadata.trifles, &late->trifles);
}

bool gf_writer_finish(gf_writer *writer, gf_error *error)
{
    if (writer->next_row != writer->stored.height)
        return gf_fail(error, GF_ERROR_ARGUMENT, "the image is not complete");
    if (writer->origin &&
        !inherit(writer, &writer->origin->late_metadata, &writer->late_metadata, error))
        return false;
    if (writer->encoder->finish && !writer->encoder->finish(writer, error))
        return false;
    report_losses(writer);
    return true;
}

void gf_writer_close(gf_writer *writer)
{
    if (!writer)
        return;
    if (writer->state && writer->encoder->close)
        writer->encoder->close(writer->state);
    free(writer->state);
    gf_image_free(&writer->whole);
    gf_metadata_free(&writer->metadata);
    gf_metadata_free(&writer->late_metadata);
    free(writer);
}
