/* The CPU's methods for medians, from the smallest windows to the largest. */
#ifndef GF_CPU_MEDIAN_H
#define GF_CPU_MEDIAN_H

#include "cpu/simd/keys.h"

enum {
    LARGEST_COMPILED = 5 /* of the windows whose network fits the registers */
};

bool GF_FOR_ISA(gf_median_by_compiled_network)(gf_lane *lane, const rank_job *job);
bool GF_FOR_ISA(gf_median_by_interpreted_network)(gf_lane *lane, const rank_job *job);
bool GF_FOR_ISA(gf_median_by_histograms)(gf_lane *lane, const rank_job *job);

/* A network takes `rows` at once, of a strip that leaves its inputs in the second cache. */
static inline gf_tiling network_tiling(const rank_job *job, int rows)
{
    const int size = 2 * job->window.radius + 1;
    const int key_size = (int)gf_sample_size(job->type);
    return (gf_tiling){.tile_width = gf_strip_width(job->source.pass, 16384 / key_size),
                       .row_multiple = rows,
                       .cost = size * size * key_size};
}

#endif
