/* What the search for the brightest pixels and the search for peaks have in common. */
#ifndef GF_CPU_RANKING_H
#define GF_CPU_RANKING_H

#include "cpu/loops.h"

/* The layout's size is not used. `white` is the input's. */
static inline gf_ranking gf_ranking_for(const gf_layout *layout, float white, bool darkest)
{
    return (gf_ranking){
        .sample = layout->sample,
        .channels = layout->channels,
        .has_alpha = layout->has_alpha,
        .hidden_alpha = white > 1 ? 0.5F : 0,
        .inversion = darkest ? UINT32_MAX : 0,
        .bias = gf_score_bias(layout->sample, darkest),
    };
}

static inline uint32_t gf_index_at(gf_index_map indices, int x, int y)
{
    return (uint32_t)(indices.origin + x * indices.step_x + y * indices.step_y);
}

static inline gf_hit gf_hit_of(const gf_ranking *ranking, const void *pixel, uint32_t score,
                               uint32_t index)
{
    gf_hit hit = {.key = score - ranking->bias, .index = index};
    for (size_t c = 0; c < 3; c++)
        hit.color[c] = gf_sample_at(pixel, ranking->sample, ranking->channels >= 3 ? c : 0) + 0.0F;
    return hit;
}

#endif
