/* Everything about an operation but its code for each back end. ops/table.h lists them all.
 *
 * An operation can be a filter, which users name and which adds stages to a plan. It can be the
 * work of such a stage, or it can be both. */
#ifndef GF_OPERATION_H
#define GF_OPERATION_H

#include "base/bytes.h"
#include "plan/bounds.h"
#include "plan/plan.h"

/* These are in ops/filter.h and plan/planner.h. */
typedef struct gf_example gf_example;
typedef struct gf_filter gf_filter;
typedef struct gf_filter_options gf_filter_options;
typedef struct gf_named_filter gf_named_filter;
typedef struct gf_planner gf_planner;

/* Members may be left out, except where they say otherwise. */
struct gf_operation {
    const char *name; /* required */
    /* Required: jobs that use it, up to a null title. The self-test, the comparison of back ends
     * and the benchmark all run them. */
    const gf_example *examples;

    /* As a filter. */

    const gf_named_filter *filters; /* up to a null name */
    const struct gf_syntax *syntax; /* of its filters, if they have their own */
    /* Applies the options that turn or scale kernels. */
    bool (*shape_kernels)(gf_filter *filter, const gf_filter_options *options, gf_error *error);
    /* Whether these arguments leave every pixel as it is, so that plans can leave it out. */
    bool (*is_identity)(const gf_filter *filter);
    /* Turns the displayed size of the input into that of the result. */
    bool (*output_size)(const gf_filter *filter, int *width, int *height, gf_error *error);
    /* Required: adds the stages of all the filter's iterations, and returns their result. */
    gf_value (*plan)(gf_planner *planner, const gf_filter *filter, gf_value from);
    /* In place of the name and the arguments, for a filter that has more to it than those. */
    bool (*fingerprint)(const gf_filter *filter, gf_bytes *out, gf_error *error);
    /* Required: appends any lines of detail, then "  plan: " and the method, without a newline. */
    bool (*explain)(const gf_filter *filter, gf_bytes *text, gf_error *error);
    /* What it does to alpha, in words, if it does not leave it alone. */
    const char *(*alpha)(const gf_filter *filter);
    /* Each colour of an opaque picture comes out as it would alone. Alpha can then go along like a
     * colour, which saves premultiplying by it. */
    bool channelwise;

    /* As a stage. */

    /* Required: of a sample of the result, in multiplications, to a factor of about two. */
    double (*cost)(const gf_stage *stage, const gf_layout *from);
    /* The rows of its inputs that some of its result needs, if not those within its halo. Neither
     * end may move up as `result` moves down. */
    gf_rows (*rows_needed)(const gf_stage *stage, gf_rows result);
    /* Follows its arithmetic, step by step, from the bounds of its inputs to those of its result.
     * Without this it never runs on a device that flushes denormals. `white` is the plan's. */
    gf_pixel_bounds (*bounds)(const gf_stage *stage, const gf_pixel_bounds *from, float white);
    /* Float copies of its input that the CPU holds while it runs. */
    int temporaries;
    /* Bytes that it holds besides, on any device, however few rows it is asked for. */
    size_t (*workspace)(const gf_stage *stage);
    /* The result may overwrite the first input. */
    bool in_place;
    /* It may overwrite the second, where that is what a repeat carries from round to round. */
    bool updates_second;
};

/* The `bounds` of an operation that computes nothing in floats, but picks samples or levels. */
gf_pixel_bounds gf_bounds_of_a_choice(const gf_stage *stage, const gf_pixel_bounds *from,
                                      float white);

#endif
