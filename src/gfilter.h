/* libgfilter: 2D convolution, brightest pixels and comparison of images, in your own memory or in
 * files, on a GPU or the CPU. Every device gives the same pixels, bit for bit.
 *
 * Make a context and a chain of filters once, then call gfilter_apply for each image.
 *
 * Errors      A call that can fail returns a status. If it fails and `error` is not NULL, it also
 *             writes a message there. The library never prints, exits or aborts.
 * Ownership   You free what a _create call gives you with the matching _free, which accepts NULL,
 *             and likewise findings and what gfilter_read gives you. All that you pass stays
 *             yours, and no pointer to it outlives the call, except a context's `warn` and `user`.
 * Threads     There is no global state. Any number of threads may use one context, and one chain,
 *             at once. Only adding to a chain and freeing need the object to themselves.
 * Structures  Those that start with `size` may grow in later versions. Set `size` to the sizeof the
 *             structure and zero the fields that you do not use: zero is always the default. A NULL
 *             pointer to options means all defaults.
 * Levels      Offsets, thresholds and tolerances are 8-bit levels, whatever the image's depth. A
 *             _RAW flag makes one count in the image's own range, as does "raw" after a level among
 *             a filter's arguments.
 */
#ifndef GFILTER_H
#define GFILTER_H

#include <stddef.h>
#include <stdint.h>

#ifdef __GNUC__
#define GFILTER_API __attribute__((visibility("default")))
#else
#define GFILTER_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* Such as "1.0.0". */
GFILTER_API const char *gfilter_version(void);

/* Errors */

typedef enum gfilter_status {
    GFILTER_OK = 0,
    GFILTER_ERROR_ARGUMENT = 1, /* an image, filter or option that makes no sense */
    GFILTER_ERROR_IO = 2,       /* a file cannot be read or written */
    GFILTER_ERROR_LIMIT = 3,    /* a size or count past what gfilter takes */
    GFILTER_ERROR_MEMORY = 4,
    GFILTER_ERROR_DEVICE = 5,
    GFILTER_CANCELLED = 6,   /* by your progress function */
    GFILTER_ERROR_FORMAT = 7 /* an image file is damaged, or of a kind that gfilter does not read */
} gfilter_status;

typedef struct gfilter_error {
    char message[1024]; /* the cause and, where there is one, the remedy */
} gfilter_error;

/* Images */

typedef enum gfilter_sample {
    GFILTER_U8 = 0,
    GFILTER_U16 = 1, /* in the machine's byte order */
    GFILTER_F32 = 2  /* 1 is white, and nothing is clamped */
} gfilter_sample;

/* Describes pixels that you own. They need no alignment. */
typedef struct gfilter_image {
    size_t size;
    void *pixels; /* the top left one; an input's are only read */
    int width;
    int height;
    int channels; /* interleaved: 1 grey, 2 grey and alpha, 3 RGB, 4 RGBA; not premultiplied */
    gfilter_sample sample;
    ptrdiff_t stride; /* bytes from a row to the one below, negative too; 0 for packed rows */
} gfilter_image;

/* Pixels count from the top left. */
typedef struct gfilter_rectangle {
    int x;
    int y;
    int width;
    int height;
} gfilter_rectangle;

/* Contexts hold a device and the programs compiled for it. They are slow to make: keep one. */

typedef struct gfilter_context gfilter_context;

typedef struct gfilter_context_options {
    size_t size;
    /* "auto" (the default: whatever finishes first), "gpu", "opencl" (a GPU, else any OpenCL
     * device), "cpu" (native code), or an index from `gfilter --list-devices`. */
    const char *device;
    size_t threads;    /* the default is one for each CPU that the process may use */
    size_t max_memory; /* bytes of working memory that a call should stay within, where it can */
    /* Told when "auto" gives up a failing device and goes on with the CPU, and when "inpaint" falls
     * short in a call that takes no file options. From any thread. */
    void (*warn)(void *user, const char *message);
    void *user;
} gfilter_context_options;

GFILTER_API gfilter_status gfilter_context_create(const gfilter_context_options *options,
                                                  gfilter_context **context, gfilter_error *error);
GFILTER_API void gfilter_context_free(gfilter_context *context);

/* Chains are filters in order. Values stay unclamped floats from the first to the last. A chain
 * belongs to no context, and suits any image unless it crops or has a mask. */

typedef struct gfilter_chain gfilter_chain;

/* What lies to the left of "a b c d". */
typedef enum gfilter_border {
    GFILTER_BORDER_CLAMP = 0,   /* a a a */
    GFILTER_BORDER_REFLECT = 1, /* c b a */
    GFILTER_BORDER_MIRROR = 2,  /* d c b */
    GFILTER_BORDER_WRAP = 3,    /* b c d */
    GFILTER_BORDER_ZERO = 4,    /* 0 0 0 */
    GFILTER_BORDER_KEEP = 5     /* a pixel whose window leaves the image keeps its value */
} gfilter_border;

typedef struct gfilter_chain_options {
    size_t size;
    gfilter_border border;
    int linear; /* if not 0, integer samples are taken as sRGB and filtered in linear light */
} gfilter_chain_options;

/* The flags of a filter. */
#define GFILTER_NORMALIZE 1U /* divide the weights by their sum, unless that is 0 */
#define GFILTER_FLIP 2U      /* turn the kernel by 180 degrees, anchor included */
#define GFILTER_ANCHOR 4U    /* use anchor_x and anchor_y, not (width / 2, height / 2) */
#define GFILTER_ABS 8U       /* take absolute values after the last iteration */
#define GFILTER_LUMA 16U     /* filter only brightness, and add its change to each colour */
#define GFILTER_SCALE 32U    /* use `scale` even if it is 0 */
#define GFILTER_RAW_OFFSET 64U

/* How a kernel's sums are computed. Each gives its own bits, the same on every device. */
typedef enum gfilter_method {
    GFILTER_METHOD_DEFAULT = 0, /* direct, except that deconvolution goes by the kernel's size */
    GFILTER_METHOD_DIRECT = 1,
    GFILTER_METHOD_FFT = 2
} gfilter_method;

typedef struct gfilter_filter_options {
    size_t size;
    const char *search_path; /* folders of kernel files, parted by colons */
    unsigned flags;
    int iterations; /* 0 counts as 1 */
    int anchor_x;
    int anchor_y;
    double offset; /* levels added last of all */
    /* Since 1.1. With either of these, the filter runs as on the whole image, but changes only the
     * pixels in the regions, or as far as the mask is white. A mask has the size of the image that
     * the filter gets, and any sample type; transparent counts as black. No regions and no mask
     * mean the whole image. */
    const gfilter_rectangle *regions;
    size_t region_count;
    const gfilter_image *mask;
    double scale; /* multiplies after absolute values and before the offset; 0 counts as 1 */
    gfilter_method method;
    int deconvolve; /* if not 0, undo the kernel's blur by so many Richardson-Lucy steps */
} gfilter_filter_options;

GFILTER_API gfilter_status gfilter_chain_create(const gfilter_chain_options *options,
                                                gfilter_chain **chain, gfilter_error *error);
GFILTER_API void gfilter_chain_free(gfilter_chain *chain);

/* `filter` is what the command takes after -k: a name such as "blur:1.5", a matrix such as
 * "1 2 1; 2 4 2; 1 2 1", or the path of a kernel file or an image, which is read now. A failure
 * leaves the chain as it was. */
GFILTER_API gfilter_status gfilter_chain_add(gfilter_chain *chain, const char *filter,
                                             const gfilter_filter_options *options,
                                             gfilter_error *error);

/* The same for `height` rows of `width` weights, which are laid on the image as written. */
GFILTER_API gfilter_status gfilter_chain_add_weights(gfilter_chain *chain, const double *weights,
                                                     int width, int height,
                                                     const gfilter_filter_options *options,
                                                     gfilter_error *error);

/* By default NaN becomes 0 in the chain's output. After this, float output keeps it. */
GFILTER_API void gfilter_chain_keep_nan(gfilter_chain *chain);

/* Turns an input's width and height into the output's, which "crop" and "resize" change. Fails if
 * the chain does not suit that size, as when a mask has another. The chain may be NULL. */
GFILTER_API gfilter_status gfilter_chain_output_size(const gfilter_chain *chain, int *width,
                                                     int *height, gfilter_error *error);

/* Filtering */

/* How near "inpaint" came to the solution; the worst of each, if a chain has several. */
typedef struct gfilter_convergence {
    size_t size; /* you set this; the library fills the rest */
    int cycles;
    int converged;   /* 0 if it fell short of its accuracy */
    double residual; /* in levels */
    double error;    /* the estimated distance from the solution, in levels */
} gfilter_convergence;

typedef struct gfilter_run_options {
    size_t size;
    /* Called now and then with the share that is done, from 0 to 1. Return 0 to go on, anything
     * else to cancel. Calls for one run never overlap, but may come from any thread. */
    int (*progress)(void *user, double done);
    void *user;
    /* Since 1.1. If not NULL, filled in when a chain has run: with no cycles, and as converged, if
     * there was nothing to solve. */
    gfilter_convergence *convergence;
} gfilter_run_options;

/* `output` has the size that gfilter_chain_output_size gives, the channels of `input`, and any
 * sample type; integers are clamped and rounded once, at the end. A NULL chain only converts.
 *
 * The two may be the same pixels, or overlap in any way. That takes memory for one more image, and
 * the pixels change only if the call succeeds. A separate output is unspecified after a failure. */
GFILTER_API gfilter_status gfilter_apply(gfilter_context *context, const gfilter_chain *chain,
                                         const gfilter_image *input, const gfilter_image *output,
                                         const gfilter_run_options *options, gfilter_error *error);

/* Measuring */

/* The flags of a search. */
#define GFILTER_DARKEST 1U   /* reverse the order of brightness */
#define GFILTER_DISTINCT 2U  /* list only the first pixel of each brightness */
#define GFILTER_PEAKS 4U     /* list only local maxima, at least peak_distance apart */
#define GFILTER_THRESHOLD 8U /* use `threshold` even if it is 0 */
#define GFILTER_RAW_THRESHOLD 16U

/* The middle of the top left pixel is (0, 0). */
typedef struct gfilter_point {
    double x;
    double y;
} gfilter_point;

typedef struct gfilter_top_options {
    size_t size;
    const gfilter_run_options *run;
    uint64_t flags;
    double peak_distance; /* in pixels */
    /* Since 1.1. */
    double threshold; /* if not 0, list only hits at least this bright, or this dark */
    /* For peaks. If not NULL, it has room for as many as the hits, and gets the position of each
     * between pixels, from a parabola through three values on either axis. */
    gfilter_point *positions;
} gfilter_top_options;

/* Values are in the input's range, after the chain and before any clamping or rounding. */
typedef struct gfilter_hit {
    int x;
    int y;
    double brightness; /* (2126 R + 7152 G + 722 B) / 10000, or the grey value */
    double color[3];   /* grey is repeated */
} gfilter_hit;

/* Fills `hits` with up to `capacity` pixels (at most a million), brightest first and ties in row
 * order, and sets `count`. NaN and fully transparent pixels are never listed. The chain may be
 * NULL. */
GFILTER_API gfilter_status gfilter_top(gfilter_context *context, const gfilter_chain *chain,
                                       const gfilter_image *input,
                                       const gfilter_top_options *options, gfilter_hit *hits,
                                       size_t capacity, size_t *count, gfilter_error *error);

/* Of the brightness that a hit would have. Without any pixel to count, the figures are NaN. */
typedef struct gfilter_statistics {
    size_t size; /* you set this; the library fills the rest */
    double min;
    double max;
    double mean;
    double stddev;   /* of the population; NaN if there is an infinity */
    uint64_t pixels; /* that were counted: neither NaN nor fully transparent */
    uint64_t nans;
} gfilter_statistics;

/* The sums are exact, so every device gives the same figures. The chain may be NULL. */
GFILTER_API gfilter_status gfilter_stats(gfilter_context *context, const gfilter_chain *chain,
                                         const gfilter_image *input,
                                         const gfilter_run_options *options,
                                         gfilter_statistics *statistics, gfilter_error *error);

/* Comparison */

typedef struct gfilter_difference {
    size_t size;           /* you set this; the library fills the rest */
    uint64_t differing;    /* pixels with a channel further off than the tolerance */
    double max_difference; /* in the range of `actual` */
    double psnr;           /* in decibels; infinite for equal images */
    int worst_x;           /* the first pixel that is off by max_difference */
    int worst_y;
} gfilter_difference;

/* Compares pixels, not how they are stored: grey equals the same RGB, opaque alpha equals none, and
 * 8 bits equal the same widened to 16. A difference is no failure, but unequal sizes are. */
GFILTER_API gfilter_status gfilter_compare(const gfilter_image *expected,
                                           const gfilter_image *actual, double tolerance,
                                           gfilter_difference *difference, gfilter_error *error);

/* Files are in any format that the command takes, and the path "-" is standard input or output.
 *
 * A file appears whole or not at all. One that is in the way is destroyed only if gfilter wrote it,
 * or you say so. Any other is kept beside the new one as NAME.~1~, with a warning.
 *
 * Where no chain comes between, floats are read and written with their NaN. */

/* The flags for files. */
#define GFILTER_FIRST_FRAME 1U     /* accept the loss of a file's further images */
#define GFILTER_STRIP 2U           /* carry over only the colour profile and the orientation */
#define GFILTER_PROGRESSIVE 4U     /* for JPEG */
#define GFILTER_OVERWRITE 8U       /* destroy whatever is in the way */
#define GFILTER_PRESERVE_TIMES 16U /* give the output the input's modification time */
#define GFILTER_STRIP_LOCATION 32U /* drop GPS positions and names of places */
#define GFILTER_TO_SRGB 64U        /* convert the input from its colour profile */
#define GFILTER_LOSSLESS 128U      /* for formats that can be either */

/* Each call heeds what applies to it. */
typedef struct gfilter_file_options {
    size_t size;
    const gfilter_run_options *run;
    /* Told of what is lost, doubtful or kept as a backup, although the call succeeds. Calls may
     * come from any thread, and overlap. */
    void (*warn)(void *user, const char *message);
    void *user;
    uint64_t flags;
    uint64_t max_pixels; /* a larger file or result is refused; the default is a thousand million */
    const char *format;  /* such as "png"; the default is the output's extension */
    int depth;   /* 8, 16, or 32 for floats; the default is the input's, or the nearest possible */
    int quality; /* for lossy formats, 1 to 100; the default is the input's */
    int subsampling; /* for JPEG, 444, 422 or 420; the default is the input's */
    int compression; /* for PNG, from 1 (the default, and fast) to 9; -1 for none */
} gfilter_file_options;

/* Fills `image`, whose `size` you set, with new pixels in packed rows: upright, and RGB if the file
 * is CMYK. After a failure, its `pixels` is NULL. */
GFILTER_API gfilter_status gfilter_read(gfilter_context *context, const char *path,
                                        const gfilter_file_options *options, gfilter_image *image,
                                        gfilter_error *error);

/* Frees the pixels that gfilter_read made, and sets them to NULL. */
GFILTER_API void gfilter_image_free(gfilter_image *image);

GFILTER_API gfilter_status gfilter_write(gfilter_context *context, const gfilter_image *image,
                                         const char *path, const gfilter_file_options *options,
                                         gfilter_error *error);

/* Writes the bytes that the command would, metadata included, and streams in bands where it can.
 * A NULL chain only converts. If both paths lead to one file, the result replaces it. */
GFILTER_API gfilter_status gfilter_filter_file(gfilter_context *context, const gfilter_chain *chain,
                                               const char *input, const char *output,
                                               const gfilter_file_options *options,
                                               gfilter_error *error);

/* Golden images */

typedef enum gfilter_verdict {
    GFILTER_MATCH = 0,
    GFILTER_DIFFERENT = 1,
    GFILTER_OTHER_SIZE = 2,
    GFILTER_NO_GOLDEN = 3
} gfilter_verdict;

/* The flags of a check. */
#define GFILTER_PERCENT 1U             /* max_differing counts per cent of the pixels */
#define GFILTER_IGNORE_ANTIALIASING 2U /* excuse edges that moved by a fraction of a pixel */
#define GFILTER_IGNORE_HIDDEN 4U       /* leave out colour where both pixels have alpha 0 */
#define GFILTER_REPORT 8U              /* give the finding an entry */
/* After any verdict but a match, the result becomes the golden: a .png, or a .pfm for floats. */
#define GFILTER_UPDATE 16U
#define GFILTER_RAW_TOLERANCE 32U /* in the result's range */
#define GFILTER_STRETCH 64U /* the entry's pictures show the images' own range, not 0 to white */

typedef struct gfilter_check_options {
    size_t size;
    const gfilter_file_options *file;
    uint64_t flags;
    double tolerance;     /* a pixel differs if a channel is further off than this */
    double max_differing; /* so many pixels may differ */
    /* Where to draw the difference from a golden that does not match. Otherwise, a drawing that
     * gfilter left there is removed. */
    const char *diff;
    const char *name; /* in a report; the default is the golden's path */
    /* These pixels are left out, and those where a mask is half white or more. Masks have the size
     * of the result. */
    const gfilter_rectangle *ignore;
    size_t ignore_count;
    const gfilter_image *ignore_masks;
    size_t ignore_mask_count;
} gfilter_check_options;

/* Differing pixels at most 8 apart are in one region. */
typedef struct gfilter_region {
    gfilter_rectangle bounds;
    uint64_t differing;
} gfilter_region;

/* A finding with its pictures, as bytes. They may be copied to another process that has the same
 * version of the library on the same kind of machine. */
typedef struct gfilter_entry {
    const void *data;
    size_t size;
} gfilter_entry;

/* The library makes it, and owns all that it points to. Figures are 0 unless there are two images
 * of one size. */
typedef struct gfilter_finding {
    gfilter_verdict verdict; /* before any update */
    gfilter_difference difference;
    uint64_t ignored;              /* pixels that would differ, but were left out */
    uint64_t excused;              /* or were taken for antialiasing */
    const gfilter_region *regions; /* the largest first, and at most 1000 */
    size_t region_count;
    const char *text; /* one line, such as "differs from a.png: 12 of 307200 pixels..." */
    gfilter_entry entry;
} gfilter_finding;

GFILTER_API void gfilter_finding_free(gfilter_finding *finding);

/* Compares as gfilter_compare does, with the image in the file `golden`. A verdict is no failure.
 */
GFILTER_API gfilter_status gfilter_check(const gfilter_image *image, const char *golden,
                                         const gfilter_check_options *options,
                                         gfilter_finding **finding, gfilter_error *error);

/* The same for what the chain, which may be NULL, makes of a file. It also warns if the two files'
 * colour profiles differ. */
GFILTER_API gfilter_status gfilter_check_file(gfilter_context *context, const gfilter_chain *chain,
                                              const char *input, const char *golden,
                                              const gfilter_check_options *options,
                                              gfilter_finding **finding, gfilter_error *error);

/* The same for a golden in memory, which cannot be updated. */
GFILTER_API gfilter_status gfilter_judge(const gfilter_image *expected, const gfilter_image *actual,
                                         const gfilter_check_options *options,
                                         gfilter_finding **finding, gfilter_error *error);

/* Writes a Markdown table to a .md file, JUnit XML to a .xml file, and an HTML page to any other.
 */
GFILTER_API gfilter_status gfilter_write_report(const gfilter_entry *entries, size_t count,
                                                const char *path,
                                                const gfilter_file_options *options,
                                                gfilter_error *error);

#ifdef __cplusplus
}
#endif

#endif
