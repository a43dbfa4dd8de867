/* Brightness. These are plain loops, one for each layout, which the compiler vectorises. */
#ifndef GF_SIMD_SCORES_H
#define GF_SIMD_SCORES_H

#include <math.h>

#include "backend/tally.h"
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

/* The size of what a score stands for, as gf_tally keeps it: 0 if it is left out. */
INLINE uint32_t units_of(bool floats_scored, uint32_t score, uint32_t *bin)
{
    *bin = 0;
    if (!floats_scored)
        return score - (score > 0);
    const uint32_t bits = (score ^ ((score >> 31) - 1)) & INT32_MAX;
    const uint32_t exponent = bits >> 23;
    /* Denormals have the unit of the least exponent, and no leading 1. */
    const uint32_t place = exponent - (exponent > 0);
    *bin = place / GF_BITS_PER_BIN;
    return (bits - (place << 23)) << place % GF_BITS_PER_BIN & -(uint32_t)(exponent < 255);
}

/* Neighbours are alike in size, so they fill few bins, and a pass for each beats scattering. */
INLINE void tally_scores(bool floats_scored, const uint32_t *scores, size_t count, gf_tally *tally)
{
    uint32_t bins = 0;
    uint32_t listed = 0;
    uint32_t highest = tally->highest;
    uint32_t lowest_negated = tally->lowest_negated;
    for (size_t i = 0; i < count; i++) {
        uint32_t bin = 0;
        const uint32_t matters = units_of(floats_scored, scores[i], &bin) > 0;
        bins |= matters << bin;
        listed += scores[i] > 0;
        highest = scores[i] > highest ? scores[i] : highest;
        lowest_negated = -scores[i] > lowest_negated ? -scores[i] : lowest_negated;
    }
    tally->count += listed;
    tally->highest = highest;
    tally->lowest_negated = lowest_negated;
    for (; bins; bins &= bins - 1) {
        const uint32_t wanted = (uint32_t)__builtin_ctz(bins);
        gf_bin sums = tally->bins[wanted];
        for (size_t i = 0; i < count; i++) {
            uint32_t bin = 0;
            uint32_t units = units_of(floats_scored, scores[i], &bin);
            units &= -(uint32_t)(bin == wanted);
            const uint32_t negative = floats_scored ? (scores[i] >> 31) - 1 : 0;
            const uint64_t square = (uint64_t)units * units;
            sums.sum += (int32_t)((units ^ negative) - negative);
            sums.squares_low += square & UINT32_MAX;
            sums.squares_high += square >> 32;
        }
        tally->bins[wanted] = sums;
    }
}

static inline void add_to_tally(gf_sample sample, const uint32_t *scores, int count,
                                gf_tally *tally)
{
    if (sample == GF_F32)
        tally_scores(true, scores, (size_t)count, tally);
    else
        tally_scores(false, scores, (size_t)count, tally);
}

INLINE uint32_t higher(uint32_t a, uint32_t b)
{
    return a > b ? a : b;
}

static inline void find_crests(const uint32_t *const rows[3], int count, uint32_t least,
                               uint8_t *restrict marks)
{
    const uint32_t *above = rows[0];
    const uint32_t *row = rows[1];
    const uint32_t *below = rows[2];
    for (ptrdiff_t x = 0; x < count; x++) {
        const uint32_t over = higher(higher(above[x - 1], above[x]), above[x + 1]);
        const uint32_t under = higher(higher(below[x - 1], below[x]), below[x + 1]);
        const uint32_t beside = higher(higher(row[x - 1], row[x + 1]), least);
        marks[x] = row[x] >= higher(higher(over, under), beside);
    }
}

#endif
