/* One filter of a chain, as the user asked for it: in the displayed picture's directions, and
 * independent of any image. */
#ifndef GF_FILTER_H
#define GF_FILTER_H

#include "base/kernel.h"
#include "ops/combine.h"
#include "ops/mask.h"
#include "plan/planner.h"

enum {
    GF_MAX_PARAMETERS = 4
};

/* How a kernel's sums are computed. */
typedef enum {
    GF_METHOD_DEFAULT, /* direct, except that deconvolution chooses by the kernel's size */
    GF_METHOD_DIRECT,
    GF_METHOD_FFT,
} gf_method;

/* The options that follow a filter. All zeros changes nothing. */
struct gf_filter_options {
    int iterations; /* 0 counts as 1 */
    bool normalize;
    bool flip;
    bool has_anchor;
    int anchor_x;
    int anchor_y;
    bool absolute;
    bool has_scale;
    double scale;
    double offset; /* in 8-bit levels, unless it is raw */
    bool offset_is_raw;
    bool luma; /* filter only brightness */
    gf_method method;
    int deconvolve; /* Richardson-Lucy steps that undo the kernel, or 0 to apply it */
    /* Only these pixels change. Both are in the displayed picture, and the chain copies them. */
    const gf_rectangle *regions;
    int region_count;
    const gf_image *mask;
    const char *mask_name; /* for messages, or NULL */
};

/* One called threshold, range, contrast, limit or tolerance is a level, and may be given as a raw
 * one: in the picture's own range. Operations plan with 8-bit levels alone. */
typedef struct {
    const char *name;
    double fallback; /* NAN if it must be given */
    double lowest;
    double highest;
    const char *reason; /* for the range, where that is not plain; or NULL */
    bool whole;
    const char *const *words; /* up to a NULL: it is one of these, and its value that one's index */
    bool rare;                /* it is given only by name, and shown only if it was */
} gf_parameter;

/* For arguments that are no plain list. */
typedef struct gf_syntax {
    const char *form; /* for people */
    bool (*parse)(const char *text, double arguments[GF_MAX_PARAMETERS], gf_error *error);
} gf_syntax;

struct gf_named_filter {
    const char *name;
    const char *summary;
    /* Optional: checks or completes a filter whose arguments are within their ranges. */
    bool (*make)(const double *arguments, gf_filter *filter, gf_error *error);
    gf_parameter parameters[GF_MAX_PARAMETERS + 1]; /* up to a null name */
};

/* What becomes a gf_term. A written kernel that separates has all three kernels. */
typedef struct {
    gf_kernel whole;
    gf_kernel column;
    gf_kernel row;
    bool is_box; /* every weight is 1, and the result is divided by their number */
} gf_linear;

/* All zeros is an empty filter, and may be freed. */
struct gf_filter {
    const gf_operation *operation;
    gf_bytes label;               /* for people: its name and arguments, or where it came from */
    const gf_named_filter *named; /* NULL for a written kernel */
    double arguments[GF_MAX_PARAMETERS];
    unsigned raw_arguments; /* a bit for each */

    /* For a filter that is made of kernels. */
    int term_count;
    gf_linear terms[2];
    double diffusion_weight;
    gf_combine combine;
    double amount;
    double threshold; /* in 8-bit levels, like the offset */
    bool has_limit;
    double limit;
    bool by_fft;
    int deconvolve;

    int iterations;
    bool absolute;
    bool has_scale; /* other than 1 */
    double scale;
    double offset;
    double raw_offset; /* beside the other, which a kernel's file may bring */
    bool luma;
    gf_selection selection;
};

/* Whether it goes on to take absolute values, to scale or to add. */
static inline bool gf_filter_adjusts(const gf_filter *filter)
{
    return filter->absolute || filter->has_scale || filter->offset != 0 || filter->raw_offset != 0;
}

/* Apart from its adjustments. */
static inline bool gf_filter_is_identity(const gf_filter *filter)
{
    return filter->operation->is_identity && filter->operation->is_identity(filter);
}

/* Appends numbers to a fingerprint. The format is frozen: little-endian doubles. */
bool gf_fingerprint_numbers(gf_bytes *out, const double *values, size_t count, gf_error *error);

enum {
    GF_COST_OF_A_PASS = 12 /* over memory, for a sample, in multiplications */
};

/* For stages that wait for memory, and for those that no device could speed up. */
double gf_cost_of_a_pass(const gf_stage *stage, const gf_layout *from);
double gf_cost_of_a_copy(const gf_stage *stage, const gf_layout *from);

/* A job on a picture of noise, of any size, or from 8 x 8 if it changes the size. */
struct gf_example {
    const char *title;
    const char *filters[3];
    gf_filter_options options; /* of the first filter */
    bool masked;               /* which also gets a mask of noise */
    gf_border border;
    bool linear;
    int channels; /* two and four have alpha */
    gf_sample input;
    gf_sample output;
};

#endif
