#include "base/integers.h"
#include "base/number.h"
#include "codec/jpeg/jpeg.h"
#include "codec/metadata/preview.h"
#include "codec/metadata/tiff.h"
#include "codec/metadata/xmp.h"

typedef struct {
    int marker;
    gf_span data;
    gf_span whole;
} segment;

static bool next_segment(gf_span *segments, segment *next)
{
    if (!segments->size)
        return false;
    const size_t length = gf_load_be16(segments->data + 2);
    *next = (segment){
        segments->data[1], {segments->data + 4, length - 2}, gf_span_first(*segments, 2 + length)};
    *segments = gf_span_after(*segments, 2 + length);
    return true;
}

/* If so, takes the signature off. */
static bool is_kind(segment *candidate, int marker, gf_span signature)
{
    return candidate->marker == marker && gf_span_take(&candidate->data, signature);
}

/* The pieces are numbered, and need not come in order. */
static bool gather_profile(gf_span segments, gf_metadata *metadata, gf_error *error)
{
    gf_span pieces[256] = {{0}};
    size_t count = 0, announced = 0;
    for (segment next; next_segment(&segments, &next);) {
        if (!is_kind(&next, GF_JPEG_APP2, GF_JPEG_ICC) || next.data.size < 2 ||
            pieces[next.data.data[0]].data)
            continue;
        pieces[next.data.data[0]] = gf_span_after(next.data, 2);
        announced = next.data.data[1];
        count++;
    }
    if (count < announced) {
        gf_lose(&metadata->lost, "an incomplete ICC profile");
        return true;
    }
    for (size_t i = 0; i < 256; i++)
        if (!gf_append_span(&metadata->parts[GF_PART_ICC], pieces[i], error))
            return false;
    return true;
}

/* Each piece has the digest that the packet names, the whole size and its own offset. */
static bool gather_xmp_extension(gf_span segments, gf_metadata *metadata, gf_error *error)
{
    const uint8_t *link = gf_xmp_extension_link(&metadata->parts[GF_PART_XMP]);
    gf_bytes *extension = &metadata->parts[GF_PART_XMP_EXTENSION];
    const size_t most = segments.size;
    size_t received = 0;
    bool damaged = false;
    for (segment next; next_segment(&segments, &next);) {
        if (!is_kind(&next, GF_JPEG_APP1, GF_JPEG_XMP_EXTENSION))
            continue;
        if (!link || !gf_span_take(&next.data, (gf_span){link, GF_XMP_DIGEST_SIZE}) ||
            next.data.size <= 8) {
            gf_lose(&metadata->lost, "stray extended XMP");
            continue;
        }
        const size_t size = gf_load_be32(next.data.data);
        const size_t offset = gf_load_be32(next.data.data + 4);
        const gf_span piece = gf_span_after(next.data, 8);
        if (!extension->size && size <= most) {
            if (!gf_bytes_reserve(extension, size, error))
                return false;
            memset(extension->data, ' ', size);
            extension->size = size;
        }
        damaged |= gf_span_after(gf_span_of(extension), offset).size < piece.size;
        if (!damaged)
            memcpy(extension->data + offset, piece.data, piece.size);
        received += piece.size;
    }
    if (damaged || received < extension->size) {
        gf_bytes_free(extension);
        gf_lose(&metadata->lost, "incomplete extended XMP");
    }
    return true;
}

static void take_density(gf_span jfif, gf_metadata *metadata)
{
    static const gf_resolution_unit UNITS[] = {GF_RESOLUTION_ASPECT, GF_RESOLUTION_INCH,
                                               GF_RESOLUTION_CENTIMETRE};
    if (jfif.size < 7 || jfif.data[2] > 2)
        return;
    const gf_resolution found = {UNITS[jfif.data[2]], gf_load_be16(jfif.data + 3),
                                 gf_load_be16(jfif.data + 5)};
    if (found.x && found.y && (found.unit != GF_RESOLUTION_ASPECT || found.x != found.y))
        metadata->resolution = found;
}

/* The multi-picture index lists what follows the first image. Cameras use it for previews, which
 * are no loss. Returns the name of anything else, or NULL. */
static const char *listed_attachment(gf_span index)
{
    enum {
        TAG_ENTRIES = 0xB002,
        ENTRY_SIZE = 16,
        PREVIEW = 1,
        VIEW = 2,
    };
    const gf_span entries = gf_tiff_bytes(index, gf_tiff_first_directory(index), TAG_ENTRIES);
    for (size_t at = ENTRY_SIZE; at + ENTRY_SIZE <= entries.size; at += ENTRY_SIZE) {
        /* An entry starts with flags, and its type's class in the second byte from the top. */
        const uint32_t kind =
            gf_tiff_u32(index, (size_t)(entries.data - index.data) + at) >> 16 & 0xFF;
        if (kind != PREVIEW)
            return kind == VIEW ? "second view (MPO)" : "HDR gain map or second image";
    }
    return NULL;
}

/* The text with which a segment says what it is. Empty if it has none. */
static gf_span label_of(gf_span data)
{
    size_t size = 0;
    while (size < gf_min_size(data.size, 20) && data.data[size] &&
           (gf_is_letter((char)data.data[size]) ||
            (size && strchr("0123456789 _-.:/", data.data[size]))))
        size++;
    /* Bytes that only happen to be letters seldom make four, or three and a NUL. */
    const bool ends = size == 3 && data.size > size && data.data[size] == 0;
    return gf_span_first(data, size >= 4 || ends ? size : 0);
}

/* Most cameras leave segments that are padding, or mean something to their firmware alone. */
static void note_unknown(const segment *unknown, gf_metadata *metadata)
{
    static const char *const TRIFLES[] = {"AMPF",     "AROT",    "AVI1",    "Adobe_CM",   "FPXR",
                                          "Qualcomm", "SCALADO", "SAMSUNG", "ssuniqueid", "QVCI"};
    const int number = unknown->marker - GF_JPEG_APP0;
    const gf_span start = gf_span_first(unknown->data, 32);
    const gf_span label = gf_span_contains(start, GF_LITERAL("jumb"))       ? GF_LITERAL("JUMBF")
                          : gf_span_contains(start, GF_LITERAL("HEAPJPGM")) ? GF_LITERAL("CIFF")
                                                                            : label_of(start);
    bool trifle = gf_count_unpadded(gf_span_after(unknown->data, label.size)) == 0 &&
                  label.size < unknown->data.size;
    for (size_t i = 0; i < GF_COUNT_OF(TRIFLES); i++)
        trifle |= gf_span_starts(label, gf_span_of_text(TRIFLES[i]));
    if (!label.size)
        gf_lose(&metadata->trifles, "an unnamed APP%d segment", number);
    else
        gf_lose(trifle ? &metadata->trifles : &metadata->lost, "the APP%d segment \"%.*s\"", number,
                (int)label.size, (const char *)label.data);
}

static bool take_segment(gf_reader *reader, segment *next, gf_error *error)
{
    gf_metadata *metadata = &reader->metadata;
    if (next->marker == GF_JPEG_COM)
        return gf_holds_picture(next->data) || gf_metadata_add_comment(metadata, next->data, error);
    /* The second NUL after "Exif" is something else in some files. */
    if (is_kind(next, GF_JPEG_APP1, gf_span_first(GF_JPEG_EXIF, 5)))
        return gf_metadata_set(metadata, GF_PART_EXIF, gf_span_after(next->data, 1), error);
    if (is_kind(next, GF_JPEG_APP1, GF_JPEG_XMP))
        return gf_metadata_set(metadata, GF_PART_XMP, next->data, error);
    if (is_kind(next, GF_JPEG_APP13, GF_JPEG_PHOTOSHOP))
        return gf_append_span(&metadata->parts[GF_PART_PHOTOSHOP], next->data, error);
    /* APP12 is text. Other unknown segments often hold previews, in forms past recognising. */
    if (next->marker == GF_JPEG_APP12 && !gf_holds_picture(next->data))
        return gf_append_span(&metadata->parts[GF_PART_JPEG_OTHER], next->whole, error);
    if (is_kind(next, GF_JPEG_APP2, GF_LITERAL("urn:iso:std:iso:ts:21496")))
        return gf_reader_lose_attachment(reader, "HDR gain map", error);
    if (is_kind(next, GF_JPEG_APP2, GF_LITERAL("MPF\0"))) {
        const char *attachment = listed_attachment(next->data);
        reader->trailer_explained |= gf_tiff_is_valid(next->data);
        return !attachment || gf_reader_lose_attachment(reader, attachment, error);
    }
    if (is_kind(next, GF_JPEG_APP0, GF_JPEG_JFIF))
        take_density(next->data, metadata);
    else if (!is_kind(next, GF_JPEG_APP0, GF_LITERAL("JFXX\0")) &&
             !is_kind(next, GF_JPEG_APP2, GF_JPEG_ICC) &&
             !is_kind(next, GF_JPEG_APP1, GF_JPEG_XMP_EXTENSION))
        note_unknown(next, metadata);
    return true;
}

bool gf_jpeg_take_metadata(gf_reader *reader, gf_span segments, gf_error *error)
{
    gf_span rest = segments;
    for (segment next; next_segment(&rest, &next);)
        if (!take_segment(reader, &next, error))
            return false;
    return gather_profile(segments, &reader->metadata, error) &&
           gather_xmp_extension(segments, &reader->metadata, error);
}
