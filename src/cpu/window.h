/* Applies a kernel on the way down a strip, keeping the rows under it as floats in the cache. */
#ifndef GF_CPU_WINDOW_H
#define GF_CPU_WINDOW_H

#include "cpu/program.h"
#include "cpu/source.h"
#include "cpu/tiles.h"

/* Scratch rows that are reused in turn. The table lists them twice, so that any `size` successive
 * rows are also successive in it. */
typedef struct {
    float **table;
    int size;
} gf_ring;

/* Takes `size` rows and 2 * `size` pointers from the front of the workspace. */
gf_ring gf_ring_take(gf_workspace *workspace, int size, size_t pitch);

/* The rows from number `first` on, which is not negative. */
static inline float *const *gf_ring_rows(const gf_ring *ring, int first)
{
    return ring->table + first % ring->size;
}

typedef struct {
    const gf_bordered *source;
    const gf_schedule *schedule;
    gf_ring ring;
    const float **sources;
    gf_rectangle last; /* computed */
    int top;           /* the row of the image that was the ring's number 0 */
    int loaded;        /* rows, since then */
} gf_window;

/* Adds to the tiling's workspace what gf_window_take will take, for strips up to `width`. */
void gf_window_measure(const gf_schedule *schedule, int width, int channels, gf_tiling *tiling);
gf_window gf_window_take(gf_workspace *workspace, const gf_bordered *source,
                         const gf_schedule *schedule, int width);

/* Computes `tile`, which may lie partly outside the image, and its height rounded up to the
 * schedule's rows; with a target, no more than those. A tile right under the last one finds its
 * halo already loaded. */
void gf_window_correlate(gf_window *window, gf_rectangle tile, gf_destination to);

#endif
