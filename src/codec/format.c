#include "codec/format.h"

#include <strings.h>

#include "base/integers.h"
#include "codec/external/library.h"
#include "codec/png/png.h"
#include "codec/reader.h"
#include "codec/writer.h"

/* stb holds the picture and the file, and a progressive encoder two bytes for each sample. */
static size_t jpeg_writer_memory(const gf_layout *stored, const gf_write_options *options)
{
    return !GF_FAST_CODECS || options->progressive ? 2 * gf_image_size(stored) : 0;
}

#define CODE(built, name, memory)                                                                  \
    .open_reader = (built) ? gf_##name##_open_reader : NULL,                                       \
    .open_writer = (built) ? gf_##name##_open_writer : NULL,                                       \
    .writer_memory = (built) ? (memory) : NULL
#define HEIF_TRAITS                                                                                \
    GF_U8, GF_U16, 16384, .colour = true, .alpha = true, .code_points = true, .own_quality = true, \
                          .package = "libheif-dev"

static const gf_format_traits FORMATS[] = {
    [GF_FORMAT_UNKNOWN] = {"unknown", "", "", GF_U8, GF_F32, .longest_side = 0},
    [GF_FORMAT_PNG] = {"PNG", "png apng", "png", GF_U8, GF_U16, GF_MAX_SIDE, .grey = true,
                       .colour = true, .alpha = true, .code_points = true,
                       .open_reader = gf_png_open_reader, .open_writer = gf_png_open_writer,
                       .writer_memory = gf_png_writer_memory},
    [GF_FORMAT_JPEG] = {"JPEG", "jpg jpeg jpe jfif mpo", "jpg", GF_U8, GF_U8, 65500,
                        .grey = GF_FAST_CODECS, .colour = true, .cmyk = GF_FAST_CODECS,
                        .open_reader = gf_jpeg_open_reader, .open_writer = gf_jpeg_open_writer,
                        .writer_memory = jpeg_writer_memory},
    [GF_FORMAT_BMP] = {"BMP", "bmp", "bmp", GF_U8, GF_U8, 1 << 24, .colour = true, .alpha = true,
                       .open_reader = gf_bmp_open_reader, .open_writer = gf_bitmap_open_writer,
                       .writer_memory = gf_bitmap_writer_memory},
    [GF_FORMAT_TGA] = {"TGA", "tga", "tga", GF_U8, GF_U8, 65535, .grey = true, .colour = true,
                       .alpha = true, .open_reader = gf_tga_open_reader,
                       .open_writer = gf_bitmap_open_writer,
                       .writer_memory = gf_bitmap_writer_memory},
    [GF_FORMAT_PGM] = {"PGM", "pgm", "pgm", GF_U8, GF_U16, GF_MAX_SIDE, .grey = true,
                       .open_reader = gf_pnm_open_reader, .open_writer = gf_pnm_open_writer},
    [GF_FORMAT_PPM] = {"PPM", "ppm pnm", "ppm", GF_U8, GF_U16, GF_MAX_SIDE, .colour = true,
                       .open_reader = gf_pnm_open_reader, .open_writer = gf_pnm_open_writer},
    [GF_FORMAT_PFM] = {"PFM", "pfm", "pfm", GF_F32, GF_F32, GF_MAX_SIDE, .grey = true,
                       .colour = true, .open_reader = gf_pfm_open_reader,
                       .open_writer = gf_pfm_open_writer},
    [GF_FORMAT_TIFF] = {"TIFF", "tif tiff", "tif", GF_U8, GF_F32, GF_MAX_SIDE, .grey = true,
                        .colour = true, .alpha = true, .cmyk = true, .package = "libtiff-dev",
                        CODE(GF_HAVE_TIFF, tiff, NULL)},
    [GF_FORMAT_WEBP] = {"WebP", "webp", "webp", GF_U8, GF_U8, 16383, .colour = true, .alpha = true,
                        .own_quality = true, .package = "libwebp-dev",
                        CODE(GF_HAVE_WEBP, webp, gf_webp_writer_memory)},
    [GF_FORMAT_HEIC] = {"HEIC", "heic heif hif", "heic", HEIF_TRAITS,
                        CODE(GF_HAVE_HEIF, heif, gf_heif_writer_memory)},
    [GF_FORMAT_AVIF] = {"AVIF", "avif", "avif", HEIF_TRAITS,
                        CODE(GF_HAVE_HEIF, heif, gf_heif_writer_memory)},
    [GF_FORMAT_FITS] = {"FITS", "fits fit fts", "fits", GF_U8, GF_F32, GF_MAX_SIDE, .grey = true,
                        .colour = true, .for_data = true, .package = "libcfitsio-dev",
                        CODE(GF_HAVE_CFITSIO, fits, gf_fits_writer_memory)},
    [GF_FORMAT_NPY] = {"NumPy file", "npy", "npy", GF_U8, GF_F32, GF_MAX_SIDE, .grey = true,
                       .colour = true, .alpha = true, .for_data = true,
                       .open_reader = gf_npy_open_reader, .open_writer = gf_npy_open_writer},
};

static const struct {
    const char *name;
    const char *extensions;
} FOREIGN_FORMATS[] = {
    {"GIF", "gif"},
    {"JPEG XL", "jxl"},
    {"JPEG 2000", "jp2 j2k jpf jpx"},
    {"Photoshop", "psd psb"},
    {"OpenEXR", "exr"},
    {"Radiance HDR", "hdr"},
    {"QOI", "qoi"},
    {"PAM", "pam"},
    {"PBM", "pbm"},
    {"camera raw",
     "3fr arw cr2 cr3 crw dng erf iiq mrw nef nrw orf pef raf raw rw2 rwl sr2 srw x3f"},
};

static bool is_listed(const char *word, const char *list)
{
    for (gf_span rest = gf_span_of_text(list); rest.size;) {
        const gf_span item = gf_span_split(&rest, GF_LITERAL(" "));
        if (strlen(word) == item.size && strncasecmp(word, (const char *)item.data, item.size) == 0)
            return true;
    }
    return false;
}

const gf_format_traits *gf_traits_of(gf_format format)
{
    return &FORMATS[(size_t)format < GF_COUNT_OF(FORMATS) ? format : GF_FORMAT_UNKNOWN];
}

bool gf_check_built(gf_format format, gf_error *error)
{
    const gf_format_traits *traits = gf_traits_of(format);
    return !traits->package || traits->open_reader ||
           gf_fail_not_built(error, traits->name, traits->package);
}

gf_format gf_format_named(const char *name)
{
    for (size_t i = 0; i < GF_COUNT_OF(FORMATS); i++)
        if (is_listed(name, FORMATS[i].extensions))
            return (gf_format)i;
    return GF_FORMAT_UNKNOWN;
}

const char *gf_format_extension(gf_format format)
{
    return gf_traits_of(format)->extension;
}

const char *gf_foreign_format_named(const char *extension)
{
    for (size_t i = 0; i < GF_COUNT_OF(FOREIGN_FORMATS); i++)
        if (is_listed(extension, FOREIGN_FORMATS[i].extensions))
            return FOREIGN_FORMATS[i].name;
    return NULL;
}

gf_sample gf_format_sample(gf_format format, gf_sample wanted)
{
    const gf_format_traits *traits = gf_traits_of(format);
    if (wanted < traits->shallowest)
        return traits->shallowest;
    return wanted > traits->deepest ? traits->deepest : wanted;
}

bool gf_format_keeps_orientation(gf_format format)
{
    return format == GF_FORMAT_JPEG;
}

bool gf_format_keeps_cmyk(gf_format format)
{
    return gf_traits_of(format)->cmyk;
}

bool gf_format_is_for_data(gf_format format)
{
    return gf_traits_of(format)->for_data;
}
