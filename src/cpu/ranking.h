/* What the searches for the brightest pixels and for peaks, and statistics, have in common. */
#ifndef GF_CPU_RANKING_H
#define GF_CPU_RANKING_H

#include "cpu/loops.h"

static inline gf_ranking gf_ranking_of(const gf_pass *pass, const gf_surface *from, bool darkest)
{
    return (gf_ranking){
        .sample = from->sample,
        .channels = pass->channels,
        .has_alpha = pass->has_alpha,
        .hidden_alpha = gf_hidden_alpha(pass),
        .inversion = darkest ? UINT32_MAX : 0,
        .bias = gf_score_bias(from->sample, darkest),
    };
}

/* Grey is repeated. */
static inline void gf_read_color(const gf_ranking *ranking, const void *pixel, float color[3])
{
    for (size_t c = 0; c < 3; c++)
        color[c] = gf_sample_at(pixel, ranking->sample, ranking->channels >= 3 ? c : 0);
}

#endif
