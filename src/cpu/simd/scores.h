/* Brightness. These are plain loops, one for each layout, which the compiler vectorises. */
#ifndef GF_SIMD_SCORES_H
#define GF_SIMD_SCORES_H

#include <math.h>

#include "vector.h"

INLINE uint32_t level_at(const void *pixels, gf_sample sample, size_t at)
{
    return sample == GF_U8 ? ((const uint8_t *)pixels)[at] : ((const uint16_t *)pixels)[at];
}

INLINE uint32_t score_integers(gf_ranking ranking, const void *pixels, size_t at)
{
    uint32_t key = level_at(pixels, ranking.sample, at);
    if (ranking.channels >= 3)
        key = 2126 * key + 7152 * level_at(pixels, ranking.sample, at + 1) +
              722 * level_at(pixels, ranking.sample, at + 2);
    const bool listed = !ranking.has_alpha ||
                        level_at(pixels, ranking.sample, at + (size_t)ranking.channels - 1) > 0;
    /* Minus a truth value is all ones or all zeros, which selects without a branch. */
    return ((key ^ ranking.inversion) + ranking.bias) & -(uint32_t)listed;
}

INLINE uint32_t score_floats(gf_ranking ranking, const float *pixel)
{
    float value = pixel[0];
    if (ranking.channels >= 3)
        value = fmaf(722, pixel[2], fmaf(7152, pixel[1], 2126 * value));
    value += 0.0F;
    uint32_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    /* Sets the sign bit of a positive float and inverts a negative one, so that keys sort as the
     * floats do. */
    const uint32_t key = bits ^ (-(bits >> 31) | 1U << 31);
    const uint32_t visible =
        !ranking.has_alpha || pixel[ranking.channels - 1] > ranking.hidden_alpha;
    return (key ^ ranking.inversion) & -(visible & (uint32_t)!isnan(value));
}

INLINE uint32_t score_layout(gf_ranking ranking, int channels, bool has_alpha,
                             const void *restrict pixels, size_t count, uint32_t *restrict scores)
{
    ranking.channels = channels;
    ranking.has_alpha = has_alpha;
    uint32_t highest = 0;
    for (size_t x = 0; x < count; x++) {
        const size_t at = x * (size_t)channels;
        scores[x] = ranking.sample == GF_F32 ? score_floats(ranking, (const float *)pixels + at)
                                             : score_integers(ranking, pixels, at);
        highest = scores[x] > highest ? scores[x] : highest;
    }
    return highest;
}

INLINE uint32_t score_sample(gf_ranking ranking, gf_sample sample, const void *pixels, size_t count,
                             uint32_t *scores)
{
    ranking.sample = sample;
    if (ranking.channels == 1)
        return score_layout(ranking, 1, false, pixels, count, scores);
    if (ranking.channels == 3)
        return score_layout(ranking, 3, false, pixels, count, scores);
    if (ranking.channels == 2)
        return score_layout(ranking, 2, true, pixels, count, scores);
    return ranking.has_alpha ? score_layout(ranking, 4, true, pixels, count, scores)
                             : score_layout(ranking, 4, false, pixels, count, scores);
}

static uint32_t score(const gf_ranking *ranking, const void *pixels, int count, uint32_t *scores)
{
    if (ranking->sample == GF_U8)
        return score_sample(*ranking, GF_U8, pixels, (size_t)count, scores);
    if (ranking->sample == GF_U16)
        return score_sample(*ranking, GF_U16, pixels, (size_t)count, scores);
    return score_sample(*ranking, GF_F32, pixels, (size_t)count, scores);
}

#endif
