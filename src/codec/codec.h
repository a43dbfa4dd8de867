/* Image files, read and written in bands. Error messages leave the file's name to the caller. */
#ifndef GF_CODEC_H
#define GF_CODEC_H

#include "base/orientation.h"
#include "base/stream.h"

typedef enum {
    GF_FORMAT_UNKNOWN,
    GF_FORMAT_PNG,
    GF_FORMAT_JPEG,
    GF_FORMAT_BMP,
    GF_FORMAT_TGA,
    GF_FORMAT_PGM,
    GF_FORMAT_PPM,
    GF_FORMAT_PFM,
    GF_FORMAT_TIFF,
    GF_FORMAT_WEBP,
    GF_FORMAT_HEIC,
    GF_FORMAT_AVIF,
    GF_FORMAT_FITS,
    GF_FORMAT_NPY,
} gf_format;

/* From an extension without its dot or an argument of --format, in any letter case. */
gf_format gf_format_named(const char *name);
const char *gf_format_extension(gf_format format);

/* The name of the image format that an extension stands for if gfilter cannot handle it ("GIF"),
 * else NULL. */
const char *gf_foreign_format_named(const char *extension);

/* Whether a regular file starts like such a format. Leaves its position alone. */
bool gf_is_foreign_file(int descriptor);

#define GF_DEFAULT_MAX_PIXELS 1000000000U

/* For --version. */
const char *gf_codec_versions(void);

typedef struct {
    uint64_t max_pixels;   /* 0 for GF_DEFAULT_MAX_PIXELS */
    bool first_frame;      /* accept the loss of further images */
    bool will_be_replaced; /* so a gain map, second view or video would be lost for good */
    bool pixels_only;      /* nothing will be written from it: no warnings about metadata */
    bool to_srgb;          /* convert from the file's profile, and tag the result so */
    int threads;           /* the most that the decoder may use; 0 means 1 */
    gf_warnings warnings;
} gf_read_options;

typedef struct {
    gf_format format;
    gf_layout layout;
    gf_orientation orientation;
    char capture_time[40];   /* from EXIF, or empty */
    bool nonstandard_pixels; /* a JPEG that stb decodes, a little unlike other programs */
    size_t memory;           /* about what the reader will hold once it decodes */
    bool may_be_damaged;     /* it decoded, but with a warning; final only after the last row */
} gf_image_info;

typedef struct gf_reader gf_reader;

/* Reads the header from a file or pipe, which stays the caller's to close. */
gf_reader *gf_reader_open(int descriptor, const gf_read_options *options, gf_error *error);
const gf_image_info *gf_reader_info(const gf_reader *reader);

enum {
    GF_COLOUR_PROBES = 8
};

/* What a file's profile or other tags say that its values mean. */
typedef struct {
    bool tagged; /* else it is taken for sRGB */
    bool srgb_curve;
    uint8_t probes[GF_COLOUR_PROBES][3]; /* some fixed values, converted to sRGB */
    uint32_t checksum;                   /* of tags that could not be converted from, else 0 */
} gf_colour_space;

/* May load Little CMS. Without that, profiles are the same only if their bytes are. */
gf_colour_space gf_reader_colour_space(const gf_reader *reader);
bool gf_same_colour_space(const gf_colour_space *one, const gf_colour_space *other);

/* Before the first row: has CMYK delivered as RGB, with a warning. Other images are unaffected. */
void gf_reader_want_rgb(gf_reader *reader);

/* Reading the last row also checks the rest of the file, and fails if that is damaged. */
gf_source gf_reader_source(gf_reader *reader);
void gf_reader_close(gf_reader *reader);

typedef enum {
    GF_SUBSAMPLING_DEFAULT,
    GF_SUBSAMPLING_444,
    GF_SUBSAMPLING_422,
    GF_SUBSAMPLING_420,
} gf_subsampling;

typedef struct {
    gf_format format;
    int quality; /* 0 for a JPEG source's tables, or the format's default */
    gf_subsampling subsampling;
    int compression;  /* 0 to 9 */
    bool progressive; /* for JPEG */
    bool lossless;    /* for formats that can be either */
    int threads;      /* the most that the encoder may start for itself; 0 means 1 */
    bool strip;
    bool upright; /* the rows are upright even if the format could keep the orientation */
    bool strip_location;
    /* The part of the source that the result shows, in stored pixels. All zeros is the whole. */
    struct {
        double x, y, width, height;
    } shown;
    gf_warnings warnings;
    gf_warnings notes; /* of losses that hardly anyone would mind */
} gf_write_options;

/* The sample type that `format` stores for a wish of `wanted`: what its writer must be given. */
gf_sample gf_format_sample(gf_format format, gf_sample wanted);

/* If so, its writer takes rows as the source stored them. Otherwise it takes them upright. */
bool gf_format_keeps_orientation(gf_format format);

bool gf_format_keeps_cmyk(gf_format format);

/* Whether its files hold any kind of numbers, so that only one that is named counts as a picture.
 */
bool gf_format_is_for_data(gf_format format);

/* About what a writer to a file holds, besides the bands that it is given and packs. */
size_t gf_writer_memory(const gf_layout *layout, const gf_write_options *options);

typedef struct gf_writer gf_writer;

/* Writes to a file or pipe, which stays the caller's. Metadata comes from `origin`, which may be
 * NULL and must outlive the writer. Channels that the format lacks are adapted, with a warning if
 * something is lost. */
gf_writer *gf_writer_open(int descriptor, const gf_layout *layout, const gf_reader *origin,
                          const gf_write_options *options, gf_error *error);
gf_sink gf_writer_sink(gf_writer *writer);

/* After the last row: completes the file. */
bool gf_writer_finish(gf_writer *writer, gf_error *error);
void gf_writer_close(gf_writer *writer);

/* Whole images, for callers that need them so. Loading gives upright pixels, never CMYK. */
bool gf_load_image(int descriptor, const gf_read_options *options, gf_image *image,
                   gf_error *error);
bool gf_save_image(int descriptor, const gf_image *image, const gf_write_options *options,
                   gf_error *error);

/* The same through a reader or writer that is open and still unused. Writing also finishes. */
bool gf_read_image(gf_reader *reader, gf_image *image, gf_error *error);
bool gf_write_image(gf_writer *writer, const gf_image *image, gf_error *error);

#endif
