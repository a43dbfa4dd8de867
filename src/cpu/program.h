/* Turns a kernel's weights into a program for the inner loops. */
#ifndef GF_CPU_PROGRAM_H
#define GF_CPU_PROGRAM_H

#include "cpu/tiles.h"

/* Where a step loads from, counted from the top left of the first result's window. */
typedef struct {
    int row;
    int sample;
} gf_step;

typedef struct {
    const gf_taps *taps;
    int rows; /* computed at once: 1 or GF_BLOCK_ROWS */
    int step_count;
    const gf_step *steps;
    gf_program program;
} gf_schedule;

/* For one row at a time or, if `blocks` allows and it is quicker, several. The schedule lasts
 * until `buffer` is used again. */
bool gf_schedule_taps(gf_schedule *schedule, const gf_taps *taps, bool blocks, const gf_pass *pass,
                      gf_buffer *buffer);

/* Says where each step loads from, given the window's rows and a shift along them. */
void gf_schedule_aim(const gf_schedule *schedule, float *const *rows, ptrdiff_t shift,
                     const float **sources);

/* Part of some rows of a surface. All zeros is none. */
typedef struct {
    uint8_t *first;
    ptrdiff_t pitch;
    int rows;
    int row_size;
    gf_sample sample;
} gf_patch;

/* What the surface has of the rectangle. */
gf_patch gf_patch_of(const gf_surface *surface, const gf_pass *pass, gf_rectangle wanted);

/* Results go to `target`, times `gain`, by way of `floats`. Without a target they stay there. */
typedef struct {
    float *floats;
    size_t pitch;
    gf_patch target;
    float gain;
} gf_destination;

/* Computes `count` samples of the schedule's rows. Meanwhile it asks the cache for `upcoming` bit
 * by bit, so that waiting for memory and multiplying go on side by side. */
void gf_schedule_run(const gf_schedule *schedule, const gf_loops *loops,
                     const float *const *sources, int count, const gf_destination *to,
                     const gf_patch *upcoming);

#endif
