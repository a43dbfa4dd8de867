/* The native lane, as its operations see it. */
#ifndef GF_CPU_LANE_H
#define GF_CPU_LANE_H

#include "cpu/loops.h"

/* Memory that is kept from call to call, and only grows. */
typedef struct {
    void *memory;
    size_t size;
} gf_buffer;

/* The contents are lost if it grows. */
bool gf_buffer_reserve(gf_buffer *buffer, size_t size, gf_error *error);

typedef enum {
    GF_BUFFER_FLOATS,   /* each thread's rows; only ever floats, as loops read stale ones */
    GF_BUFFER_POINTERS, /* each thread's tables */
    GF_BUFFER_PROGRAM,  /* two: a separable term's passes */
    GF_BUFFER_BETWEEN = GF_BUFFER_PROGRAM + 2, /* two: whole images between bursts of steps */
    GF_BUFFER_HIGHEST = GF_BUFFER_BETWEEN + 2,
    GF_BUFFER_SEEN,
    GF_BUFFER_SLOT,
    GF_BUFFER_COUNT = GF_BUFFER_SLOT + GF_SCRATCH_SLOTS,
} gf_buffer_use;

typedef struct {
    gf_lane base;
    const gf_loops *loops;
    int threads;
    double unreported_work; /* since the last call of `proceed` */
    gf_buffer buffers[GF_BUFFER_COUNT];
    gf_hits pieces; /* for `select` */
} gf_cpu_lane;

static inline gf_cpu_lane *gf_cpu_lane_of(gf_lane *lane)
{
    return (gf_cpu_lane *)lane;
}

/* Where pixel x of the surface's row y starts. */
static inline uint8_t *gf_surface_at(const gf_surface *surface, int x, int y)
{
    const ptrdiff_t pixel_size = surface->channels * (ptrdiff_t)gf_sample_size(surface->sample);
    return (uint8_t *)surface->memory + (surface->offset + y * surface->pitch + x * pixel_size);
}

/* Rows in one of the lane's buffers. */
bool gf_buffer_surface(gf_buffer *buffer, const gf_layout *layout, gf_surface *surface,
                       gf_error *error);

/* Members of gf_lane_operations. */
bool gf_cpu_select(gf_lane *lane, const gf_pass *pass, const gf_top_request *request,
                   const gf_surface *from, gf_index_map indices, gf_hits *hits);
bool gf_cpu_find_peaks(gf_lane *lane, const gf_pass *pass, const gf_surface *from, gf_rows rows,
                       gf_peak_search *search);
bool gf_cpu_tally(gf_lane *lane, const gf_pass *pass, const gf_surface *from, gf_tally *tally);
bool gf_cpu_is_opaque(gf_lane *lane, const gf_pass *pass, const gf_surface *surface);
void gf_cpu_make_opaque(gf_lane *lane, const gf_pass *pass, const gf_surface *surface);

#endif
