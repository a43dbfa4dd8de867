#include <unistd.h>

#include "base/integers.h"
#include "base/text.h"
#include "codec/format.h"

typedef struct {
    size_t offset;
    const char *magic;
    size_t size;
    gf_format format;
    const char *foreign;
} signature;

#define AT(offset, magic) offset, magic, sizeof(magic) - 1
#define FOREIGN(name) GF_FORMAT_UNKNOWN, name

/* The first match counts, and a dot stands for any byte. A TIFF's pixels may start at byte 8, so
 * what is looked for there must be no likely row of them. */
static const signature SIGNATURES[] = {
    {AT(0, "\xFF\xD8\xFF"), GF_FORMAT_JPEG, NULL},
    {AT(0, "\x89PNG\r\n\x1A\n\0\0\0\4CgBI"), FOREIGN("Apple CgBI (not a standard PNG)")},
    {AT(1, "PNG"), GF_FORMAT_PNG, NULL},
    {AT(0, "BM"), GF_FORMAT_BMP, NULL},
    {AT(0, "RIFF....WEBP"), GF_FORMAT_WEBP, NULL},
    {AT(0, "GIF8"), FOREIGN("GIF")},
    {AT(4, "ftypavi"), GF_FORMAT_AVIF, NULL},
    {AT(4, "ftyphe"), GF_FORMAT_HEIC, NULL},
    {AT(4, "ftypmif1"), GF_FORMAT_HEIC, NULL},
    {AT(4, "ftypmsf1"), GF_FORMAT_HEIC, NULL},
    {AT(4, "ftypcrx"), FOREIGN("camera raw (CR3)")},
    {AT(4, "ftyp"), FOREIGN("MP4 or QuickTime video")},
    {AT(0, "II*\0\x10\0\0\0CR"), FOREIGN("camera raw (CR2)")},
    {AT(8, "IIII.waR"), FOREIGN("camera raw (IIQ)")},
    {AT(6, "HEAPCCDR"), FOREIGN("camera raw (CRW)")},
    {AT(0, "FUJIFILMCCD-RAW"), FOREIGN("camera raw (RAF)")},
    {AT(0, "IIRO"), FOREIGN("camera raw (ORF)")},
    {AT(0, "IIRS"), FOREIGN("camera raw (ORF)")},
    {AT(0, "IIU\0"), FOREIGN("camera raw (RW2)")},
    {AT(0, "II*\0"), GF_FORMAT_TIFF, NULL},
    {AT(0, "MM\0*"), GF_FORMAT_TIFF, NULL},
    {AT(0, "II+\0"), GF_FORMAT_TIFF, NULL},
    {AT(0, "MM\0+"), GF_FORMAT_TIFF, NULL},
    {AT(0, "\xFF\x0A"), FOREIGN("JPEG XL")},
    {AT(4, "JXL "), FOREIGN("JPEG XL")},
    {AT(4, "jP  "), FOREIGN("JPEG 2000")},
    {AT(0, "\xFF\x4F\xFF\x51"), FOREIGN("JPEG 2000")},
    {AT(0, "8BPS"), FOREIGN("Photoshop")},
    {AT(0, "v/1\x01"), FOREIGN("OpenEXR")},
    {AT(0, "#?RADIANCE"), FOREIGN("Radiance HDR")},
    {AT(0, "qoif"), FOREIGN("QOI")},
    {AT(0, "P7\n"), FOREIGN("PAM")},
    {AT(0, "P1\n"), FOREIGN("PBM")},
    {AT(0, "P4\n"), FOREIGN("PBM")},
    {AT(0, "SIMPLE  ="), GF_FORMAT_FITS, NULL},
    {AT(0, "\x93NUMPY"), GF_FORMAT_NPY, NULL},
    {AT(0, "%PDF"), FOREIGN("PDF")},
    {AT(0, "<svg"), FOREIGN("SVG")},
};

static gf_format netpbm_format(gf_span start)
{
    if (start.size < 3 || start.data[0] != 'P' ||
        !(gf_is_space(start.data[2]) || start.data[2] == '#'))
        return GF_FORMAT_UNKNOWN;
    const int kind = start.data[1];
    if (kind == '2' || kind == '5')
        return GF_FORMAT_PGM;
    if (kind == '3' || kind == '6')
        return GF_FORMAT_PPM;
    return kind == 'f' || kind == 'F' ? GF_FORMAT_PFM : GF_FORMAT_UNKNOWN;
}

/* TGA has no signature, so its header must make sense throughout. */
static bool is_tga(gf_span start)
{
    if (start.size < 18)
        return false;
    const uint8_t *header = start.data;
    const int kind = header[2] & ~8; /* that bit says that the pixels are in runs */
    const int bits = header[16];
    const bool bits_fit =
        kind == 2 ? bits == 15 || bits == 16 || bits == 24 || bits == 32 : bits == 8 || bits == 16;
    return kind >= 1 && kind <= 3 && header[1] == (kind == 1) && bits_fit &&
           gf_load_le16(header + 12) && gf_load_le16(header + 14) && header[17] < 0x40;
}

/* The main brand may only say HEIF, and leave AVIF to the list of further ones. */
static bool is_avif(gf_span start, const signature *match)
{
    return match->format == GF_FORMAT_HEIC &&
           gf_span_contains(gf_span_first(start, gf_load_be32(start.data)), GF_LITERAL("avi"));
}

static bool has_signature(gf_span start, const signature *known)
{
    bool has = start.size >= known->offset + known->size;
    for (size_t i = 0; has && i < known->size; i++)
        has = known->magic[i] == '.' || (uint8_t)known->magic[i] == start.data[known->offset + i];
    return has;
}

static signature identify(gf_span start)
{
    /* First, since their pixels start where other formats have signatures. */
    const gf_format format = is_tga(start) ? GF_FORMAT_TGA : netpbm_format(start);
    for (size_t i = 0; format == GF_FORMAT_UNKNOWN && i < GF_COUNT_OF(SIGNATURES); i++) {
        const signature *known = &SIGNATURES[i];
        if (has_signature(start, known))
            return is_avif(start, known) ? (signature){.format = GF_FORMAT_AVIF} : *known;
    }
    return (signature){.format = format};
}

bool gf_sniff(gf_span start, gf_format *format, gf_error *error)
{
    static const char SUPPORTED[] =
        "gfilter reads PNG, JPEG, TIFF, WebP, HEIC, AVIF, BMP, TGA, PGM, "
        "PPM, PFM, FITS and .npy";
    if (start.size == 0)
        return gf_fail(error, GF_ERROR_INPUT, "the file is empty");
    const signature found = identify(start);
    *format = found.format;
    if (found.foreign)
        return gf_fail(error, GF_ERROR_INPUT, "%s is not supported; convert it first (%s)",
                       found.foreign, SUPPORTED);
    return found.format != GF_FORMAT_UNKNOWN ||
           (gf_check_not_pointer(start.data, start.size, GF_ERROR_INPUT, error) &&
            gf_fail(error, GF_ERROR_INPUT, "not an image in a known format (%s)", SUPPORTED));
}

bool gf_is_foreign_file(int descriptor)
{
    uint8_t start[GF_SNIFF_SIZE];
    const ssize_t size = pread(descriptor, start, sizeof start, 0);
    const signature found = identify((gf_span){start, size > 0 ? (size_t)size : 0});
    gf_error ignored;
    return found.foreign || !gf_check_built(found.format, &ignored);
}
