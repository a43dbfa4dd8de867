/* The transforms, for any width of vector: each 128-bit lane holds a row of a block of its own. */
#ifndef GF_JPEG_DCT_H
#define GF_JPEG_DCT_H

#include "codec/jpeg/simd/vector.h"

/* Eight numbers of 32 bits, or eight pairs of 16, for each lane. */
typedef struct {
    vec low, high;
} wide;

INLINE wide pair_up(vec a, vec b)
{
    return (wide){V(unpacklo_epi16)(a, b), V(unpackhi_epi16)(a, b)};
}

INLINE wide weigh(wide pairs, int first, int second)
{
    return (wide){dot_pairs(pairs.low, first, second), dot_pairs(pairs.high, first, second)};
}

INLINE wide plus(wide a, wide b)
{
    return (wide){V(add_epi32)(a.low, b.low), V(add_epi32)(a.high, b.high)};
}

INLINE wide minus(wide a, wide b)
{
    return (wide){V(sub_epi32)(a.low, b.low), V(sub_epi32)(a.high, b.high)};
}

INLINE wide half_for(unsigned shift)
{
    return (wide){V(set1_epi32)(1 << (shift - 1)), V(set1_epi32)(1 << (shift - 1))};
}

INLINE vec narrow(wide sums, unsigned shift)
{
    return V(packs_epi32)(shift_down(sums.low, shift), shift_down(sums.high, shift));
}

INLINE void transpose(vec rows[GF_DCT_SIDE])
{
    vec twos[GF_DCT_SIDE], fours[GF_DCT_SIDE];
    UNROLLED
    for (int i = 0; i < 4; i++) {
        twos[i] = V(unpacklo_epi16)(rows[2 * i + 0], rows[2 * i + 1]);
        twos[i + 4] = V(unpackhi_epi16)(rows[2 * i + 0], rows[2 * i + 1]);
    }
    UNROLLED
    for (int i = 0; i < 4; i++) {
        const int to = i / 2 * 4 + i % 2;
        fours[to] = V(unpacklo_epi32)(twos[2 * i + 0], twos[2 * i + 1]);
        fours[to + 2] = V(unpackhi_epi32)(twos[2 * i + 0], twos[2 * i + 1]);
    }
    UNROLLED
    for (int i = 0; i < GF_DCT_SIDE; i += 2) {
        rows[i] = V(unpacklo_epi64)(fours[i], fours[i + 1]);
        rows[i + 1] = V(unpackhi_epi64)(fours[i], fours[i + 1]);
    }
}

/* The matrix of the odd frequencies times (a, b, c, d), plus `bias`. Each row of it has two of its
 * weights in common with another, which saves a quarter of the products. */
INLINE void odd_part(vec a, vec b, vec c, vec d, wide bias, wide sums[4])
{
    const wide shared = pair_up(V(add_epi16)(b, d), V(add_epi16)(a, c));
    const wide first = plus(weigh(shared, GF_DCT_ODD_13, GF_DCT_ODD_15), bias);
    const wide second = plus(weigh(shared, GF_DCT_ODD_37, GF_DCT_ODD_13), bias);
    const wide outer = pair_up(a, d), inner = pair_up(b, c);
    const int outer_cross = GF_DCT_ODD_17 - GF_DCT_ODD_13;
    const int inner_cross = GF_DCT_ODD_35 - GF_DCT_ODD_13;
    sums[0] = plus(weigh(outer, GF_DCT_ODD_11 - GF_DCT_ODD_15, outer_cross), first);
    sums[1] = plus(weigh(inner, GF_DCT_ODD_33 - GF_DCT_ODD_37, inner_cross), second);
    sums[2] = plus(weigh(inner, inner_cross, GF_DCT_ODD_55 - GF_DCT_ODD_15), first);
    sums[3] = plus(weigh(outer, outer_cross, -GF_DCT_ODD_11 - GF_DCT_ODD_37), second);
}

/* A value times GF_DCT_ONE, and the half that rounds the pass. Its product with a constant beside
 * the value supplies that half without an addition. */
INLINE wide scale_up(vec value, unsigned shift)
{
    return weigh(pair_up(value, V(set1_epi16)((short)(1 << (shift - 9)))), GF_DCT_ONE, 256);
}

/* The sums that are taken in 16 bits are those that libjpeg-turbo takes so. Even a damaged file
 * whose values overflow therefore gets its pixels. */
INLINE void inverse_pass(vec v[GF_DCT_SIDE], unsigned shift)
{
    const wide sum = scale_up(V(add_epi16)(v[0], v[4]), shift);
    const wide difference = scale_up(V(sub_epi16)(v[0], v[4]), shift);
    const wide pairs = pair_up(v[2], v[6]);
    const wide outer = weigh(pairs, GF_DCT_EVEN_A, GF_DCT_EVEN_B);
    const wide inner = weigh(pairs, GF_DCT_EVEN_B, GF_DCT_EVEN_C);
    const wide even[4] = {plus(sum, outer), plus(difference, inner), minus(difference, inner),
                          minus(sum, outer)};
    wide odd[4];
    odd_part(v[1], v[3], v[5], v[7], (wide){0}, odd);
    UNROLLED
    for (int i = 0; i < 4; i++) {
        v[i] = narrow(plus(even[i], odd[i]), shift);
        v[7 - i] = narrow(minus(even[i], odd[i]), shift);
    }
}

/* Where a lane's block lies, in coefficients after the first lane's. */
INLINE lane_offsets offsets_in(gf_block_row blocks)
{
    const ptrdiff_t mcu = (ptrdiff_t)blocks.mcu_blocks * GF_DCT_AREA;
    return blocks.per_mcu == 1 ? (lane_offsets){mcu, 2 * mcu} : (lane_offsets){GF_DCT_AREA, mcu};
}

INLINE int16_t *block_at(gf_block_row blocks, int index)
{
    const int paired = blocks.per_mcu - 1;
    return blocks.first[(ptrdiff_t)(index >> paired) * blocks.mcu_blocks + (index & paired)];
}

/* Where only a block's first row has values, libjpeg-turbo's first pass is a shift by two bits,
 * which overflows where the full pass saturates. Cutting the row to 14 bits does the same. */
static TARGET __attribute__((noinline, cold)) vec wrap_lone_rows(vec first_rows,
                                                                 gf_block_row blocks, int index)
{
    static const gf_jpeg_block ZEROS;
    int16_t rows[LANES][GF_DCT_SIDE];
    store(rows, first_rows);
    for (int lane = 0; lane < LANES; lane++) {
        const int16_t *block = block_at(blocks, index + lane);
        if (memcmp(block + GF_DCT_SIDE, ZEROS, sizeof ZEROS - sizeof rows[0]) == 0)
            for (int x = 0; x < GF_DCT_SIDE; x++)
                rows[lane][x] = (int16_t)((int16_t)(rows[lane][x] * 4) / 4);
    }
    return load(rows);
}

/* Clamps columns to bytes, and transposes them as such. */
INLINE void store_columns(const vec columns[GF_DCT_SIDE], uint8_t *samples, size_t stride)
{
    vec bytes[4];
    UNROLLED
    for (int x = 0; x < 4; x++)
        bytes[x] = V(packs_epi16)(columns[x], columns[x + 4]) ^ V(set1_epi8)(-128);
    const wide left =
        pair_up(V(unpacklo_epi8)(bytes[0], bytes[1]), V(unpacklo_epi8)(bytes[2], bytes[3]));
    const wide right =
        pair_up(V(unpackhi_epi8)(bytes[0], bytes[1]), V(unpackhi_epi8)(bytes[2], bytes[3]));
    store_two_rows(samples, stride, V(unpacklo_epi32)(left.low, right.low));
    store_two_rows(samples + 2 * stride, stride, V(unpackhi_epi32)(left.low, right.low));
    store_two_rows(samples + 4 * stride, stride, V(unpacklo_epi32)(left.high, right.high));
    store_two_rows(samples + 6 * stride, stride, V(unpackhi_epi32)(left.high, right.high));
}

INLINE bool has_only_dc(const vec rows[GF_DCT_SIDE])
{
    static const int16_t BUT_DC[GF_DCT_SIDE] = {0, -1, -1, -1, -1, -1, -1, -1};
    vec any = rows[0] & in_every_lane(BUT_DC);
    UNROLLED
    for (int y = 1; y < GF_DCT_SIDE; y++)
        any |= rows[y];
    return !share_bits(any, any);
}

/* Of a DC alone the two passes make an eighth, rounded. One too large for them clamps either way.
 */
INLINE void store_flat(vec first_row, uint8_t *samples, size_t stride)
{
    vec level = V(mulhrs_epi16)(first_row, V(set1_epi16)(1 << 12));
    level = V(packs_epi16)(level, level) ^ V(set1_epi8)(-128);
    level = V(unpacklo_epi8)(level, level);
    level = V(unpacklo_epi16)(level, level);
    level = V(unpacklo_epi32)(level, level);
    level = V(unpacklo_epi64)(level, level);
    UNROLLED
    for (size_t y = 0; y < GF_DCT_SIDE; y += 2)
        store_two_rows(samples + y * stride, stride, level);
}

static TARGET void inverse_dct(gf_block_row blocks, const uint16_t *quantisers, uint8_t *samples,
                               size_t stride)
{
    const lane_offsets offsets = offsets_in(blocks);
    for (int index = 0; index < blocks.count; index += LANES) {
        const int16_t *block = block_at(blocks, index);
        vec v[GF_DCT_SIDE];
        UNROLLED
        for (ptrdiff_t y = 0; y < GF_DCT_SIDE; y++)
            v[y] = V(mullo_epi16)(load_lanes(block + y * GF_DCT_SIDE, offsets),
                                  in_every_lane(quantisers + y * GF_DCT_SIDE));
        if (share_bits(V(add_epi16)(v[0], V(set1_epi16)(1 << 13)), V(set1_epi16)(-(1 << 14))))
            v[0] = wrap_lone_rows(v[0], blocks, index);
        if (has_only_dc(v)) {
            store_flat(v[0], samples + (ptrdiff_t)index * GF_DCT_SIDE, stride);
            continue;
        }
        inverse_pass(v, GF_DCT_FIRST_SHIFT);
        transpose(v);
        inverse_pass(v, GF_DCT_INVERSE_SHIFT);
        store_columns(v, samples + (ptrdiff_t)index * GF_DCT_SIDE, stride);
    }
}

/* Leaves frequencies 0 and 4 as plain sums, for the caller to scale. */
INLINE void forward_pass(vec v[GF_DCT_SIDE], unsigned shift)
{
    vec sums[4], differences[4];
    UNROLLED
    for (int i = 0; i < 4; i++) {
        sums[i] = V(add_epi16)(v[i], v[7 - i]);
        differences[i] = V(sub_epi16)(v[i], v[7 - i]);
    }
    const vec outer = V(add_epi16)(sums[0], sums[3]), inner = V(add_epi16)(sums[1], sums[2]);
    const wide pairs = pair_up(V(sub_epi16)(sums[0], sums[3]), V(sub_epi16)(sums[1], sums[2]));
    v[0] = V(add_epi16)(outer, inner);
    v[4] = V(sub_epi16)(outer, inner);
    v[2] = narrow(plus(weigh(pairs, GF_DCT_EVEN_A, GF_DCT_EVEN_B), half_for(shift)), shift);
    v[6] = narrow(plus(weigh(pairs, GF_DCT_EVEN_B, GF_DCT_EVEN_C), half_for(shift)), shift);
    wide odd[4];
    odd_part(differences[0], differences[1], differences[2], differences[3], half_for(shift), odd);
    UNROLLED
    for (int i = 0; i < 4; i++)
        v[2 * i + 1] = narrow(odd[i], shift);
}

/* Means of two across round down and up by turns, so that the colour does not drift. */
INLINE vec downsample(const uint8_t *const *rows, ptrdiff_t x, int across, int down)
{
    if (across == 1)
        return down == 1 ? load_widened(rows[0] + x)
                         : V(avg_epu16)(load_widened(rows[0] + x), load_widened(rows[1] + x));
    const vec ones = V(set1_epi8)(1), sums = V(maddubs_epi16)(load(rows[0] + 2 * x), ones);
    if (down == 1)
        return V(srli_epi16)(V(add_epi16)(sums, V(set1_epi32)(1 << 16)), 1);
    const vec below = V(maddubs_epi16)(load(rows[1] + 2 * x), ones);
    return V(srli_epi16)(V(add_epi16)(V(add_epi16)(sums, below), V(set1_epi32)(2 << 16 | 1)), 2);
}

INLINE vec quantise(vec values, const gf_jpeg_divisors *divisors, ptrdiff_t at)
{
    const vec rounded = V(add_epi16)(V(abs_epi16)(values), in_every_lane(divisors->half + at));
    const vec scaled = V(mulhi_epu16)(rounded, in_every_lane(divisors->reciprocal + at));
    return with_sign_of(V(mulhi_epu16)(scaled, in_every_lane(divisors->scale + at)), values);
}

INLINE void transform_forward(const uint8_t *const *rows, int across, int down,
                              const gf_jpeg_divisors *divisors, gf_block_row blocks)
{
    const lane_offsets offsets = offsets_in(blocks);
    for (int index = 0; index < blocks.count; index += LANES) {
        vec v[GF_DCT_SIDE];
        UNROLLED
        for (ptrdiff_t y = 0; y < GF_DCT_SIDE; y++)
            v[y] = downsample(rows + y * down, (ptrdiff_t)index * GF_DCT_SIDE, across, down);
        transpose(v);
        forward_pass(v, GF_DCT_FIRST_SHIFT);
        /* Centring the samples on zero changes only their sum. */
        v[0] = V(slli_epi16)(V(sub_epi16)(v[0], V(set1_epi16)(GF_DCT_SIDE * 128)), 2);
        v[4] = V(slli_epi16)(v[4], 2);
        transpose(v);
        forward_pass(v, GF_DCT_FORWARD_SHIFT);
        v[0] = V(mulhrs_epi16)(v[0], V(set1_epi16)(GF_DCT_ONE));
        v[4] = V(mulhrs_epi16)(v[4], V(set1_epi16)(GF_DCT_ONE));
        int16_t *block = block_at(blocks, index);
        UNROLLED
        for (ptrdiff_t y = 0; y < GF_DCT_SIDE; y++)
            store_lanes(block + y * GF_DCT_SIDE, offsets,
                        quantise(v[y], divisors, y * GF_DCT_SIDE));
    }
}

static TARGET void forward_dct(const uint8_t *const *rows, int across, int down,
                               const gf_jpeg_divisors *divisors, gf_block_row blocks)
{
    /* Constants take the choice out of the loop, for the blocks that most pictures consist of. */
    if (across == 1 && down == 1)
        transform_forward(rows, 1, 1, divisors, blocks);
    else
        transform_forward(rows, across, down, divisors, blocks);
}

#endif
