#include "cpu/ranking.h"

gf_ranking gf_ranking_for(const gf_layout *layout, float white, bool darkest)
{
    return (gf_ranking){
        .sample = layout->sample,
        .channels = layout->channels,
        .has_alpha = layout->has_alpha,
        .hidden_alpha = white > 1 ? 0.5F : 0,
        .inversion = darkest ? UINT32_MAX : 0,
        /* Only integer black has the key 0. */
        .bias = layout->sample != GF_F32 && !darkest,
    };
}
