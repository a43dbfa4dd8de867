/* For 64-bit Arm. The shared code is in x86's operations, so each is first given in NEON's. */
#include <arm_neon.h>

#define TARGET
#define V(name) neon_##name
#define LANES 1
typedef int16x8_t vec;

#define S8(v) ((int8x16_t)(v))
#define U8(v) ((uint8x16_t)(v))
#define U16(v) ((uint16x8_t)(v))
#define S32(v) ((int32x4_t)(v))
#define S64(v) ((int64x2_t)(v))

#define neon_set1_epi8(n) ((vec)vdupq_n_s8(n))
#define neon_set1_epi16(n) vdupq_n_s16(n)
#define neon_set1_epi32(n) ((vec)vdupq_n_s32(n))
#define neon_slli_epi16(a, n) ((vec)vshlq_n_u16(U16(a), n))
#define neon_srli_epi16(a, n) ((vec)vshrq_n_u16(U16(a), n))
#define neon_abs_epi16(a) vabsq_s16(a)

/* Through unsigned numbers where a result may wrap, which for signed ones C would not allow. */
#define OPERATION(name, result)                                                                    \
    static inline vec neon_##name(vec a, vec b)                                                    \
    {                                                                                              \
        return (vec)(result);                                                                      \
    }
OPERATION(add_epi16, vaddq_u16(U16(a), U16(b)))
OPERATION(sub_epi16, vsubq_u16(U16(a), U16(b)))
OPERATION(add_epi32, vaddq_u32((uint32x4_t)a, (uint32x4_t)b))
OPERATION(sub_epi32, vsubq_u32((uint32x4_t)a, (uint32x4_t)b))
OPERATION(avg_epu16, vrhaddq_u16(U16(a), U16(b)))
OPERATION(mullo_epi16, vmulq_u16(U16(a), U16(b)))
OPERATION(mulhrs_epi16, vqrdmulhq_s16(a, b))
OPERATION(mulhi_epu16, vuzp2q_u16(U16(vmull_u16(vget_low_u16(U16(a)), vget_low_u16(U16(b)))),
                                  U16(vmull_high_u16(U16(a), U16(b)))))
OPERATION(madd_epi16, vpaddq_s32(vmull_s16(vget_low_s16(a), vget_low_s16(b)), vmull_high_s16(a, b)))
/* Unsigned bytes of `a` times signed ones of `b`, in pairs. No sum here needs saturating. */
OPERATION(maddubs_epi16, vmlaq_s16(vmulq_s16(a & 0xFF, vshrq_n_s16(neon_slli_epi16(b, 8), 8)),
                                   neon_srli_epi16(a, 8), vshrq_n_s16(b, 8)))
OPERATION(packs_epi32, vqmovn_high_s32(vqmovn_s32(S32(a)), S32(b)))
OPERATION(packs_epi16, vqmovn_high_s16(vqmovn_s16(a), b))
OPERATION(packus_epi16, vqmovun_high_s16(vqmovun_s16(a), b))
OPERATION(unpacklo_epi8, vzip1q_s8(S8(a), S8(b)))
OPERATION(unpackhi_epi8, vzip2q_s8(S8(a), S8(b)))
OPERATION(unpacklo_epi16, vzip1q_s16(a, b))
OPERATION(unpackhi_epi16, vzip2q_s16(a, b))
OPERATION(unpacklo_epi32, vzip1q_s32(S32(a), S32(b)))
OPERATION(unpackhi_epi32, vzip2q_s32(S32(a), S32(b)))
OPERATION(unpacklo_epi64, vzip1q_s64(S64(a), S64(b)))
OPERATION(unpackhi_epi64, vzip2q_s64(S64(a), S64(b)))

#include "codec/jpeg/simd/codes.h"
#include "codec/jpeg/simd/colour.h"
#include "codec/jpeg/simd/dct.h"

INLINE vec shift_down(vec values, unsigned shift)
{
    return (vec)(S32(values) >> (int)shift);
}

INLINE vec with_sign_of(vec magnitudes, vec signs)
{
    return vbslq_s16(vcltzq_s16(signs), vnegq_s16(magnitudes), magnitudes);
}

INLINE bool share_bits(vec a, vec b)
{
    return vmaxvq_u16(U16(a & b));
}

INLINE vec in_every_lane(const void *from)
{
    return load(from);
}

INLINE vec load_lanes(const int16_t *from, lane_offsets offsets)
{
    (void)offsets;
    return load(from);
}

INLINE void store_lanes(int16_t *to, lane_offsets offsets, vec value)
{
    (void)offsets;
    store(to, value);
}

INLINE vec load_widened(const uint8_t *from)
{
    return (vec)vmovl_u8(vld1_u8(from));
}

INLINE void store_two_rows(uint8_t *to, size_t stride, vec value)
{
    vst1_u8(to, vget_low_u8(U8(value)));
    vst1_u8(to + stride, vget_high_u8(U8(value)));
}

INLINE void store_alternating(uint8_t *to, vec first, vec second)
{
    store(to, first);
    store(to + sizeof(vec), second);
}

/* The last quarter starts four bytes early, so as not to read past the last pixel. */
INLINE vec load_quarter(const uint8_t *rgb, size_t quarter)
{
    const uint8x16_t order = {1, 0, 1, 2, 4, 3, 4, 5, 7, 6, 7, 8, 10, 9, 10, 11};
    const uint8_t early = quarter == 3 ? 4 : 0;
    return (vec)vqtbl1q_u8(vld1q_u8(rgb + 12 * quarter - early), order + early);
}

INLINE vec sort_quarters(vec packed)
{
    return packed;
}

INLINE void store_rgb(uint8_t *rgb, const vec colours[3])
{
    const uint8x16x3_t planes = {{U8(colours[0]), U8(colours[1]), U8(colours[2])}};
    vst3q_u8(rgb, planes);
}

static void list_shuffles(uint8_t *shuffles)
{
    memcpy(shuffles, ZIGZAG, sizeof ZIGZAG);
}

/* Each byte keeps the bit of its place among eight, and adding neighbours three times over gathers
 * those. */
INLINE uint64_t order_block(const uint8_t *shuffles, const int16_t *block, uint8_t *bytes)
{
    const uint8x16_t bits = {1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128};
    uint8x16x4_t packed;
    uint8x16_t found[4];
    UNROLLED
    for (ptrdiff_t i = 0; i < 4; i++)
        packed.val[i] = U8(neon_packs_epi16(load(block + 16 * i), load(block + 16 * i + 8)));
    UNROLLED
    for (ptrdiff_t i = 0; i < 4; i++) {
        const uint8x16_t ordered = vqtbl4q_u8(packed, vld1q_u8(shuffles + 16 * i));
        vst1q_u8(bytes + 16 * i, ordered);
        found[i] = vtstq_u8(ordered, ordered) & bits;
    }
    const uint8x16_t fours =
        vpaddq_u8(vpaddq_u8(found[0], found[1]), vpaddq_u8(found[2], found[3]));
    return vgetq_lane_u64((uint64x2_t)vpaddq_u8(fours, fours), 0);
}

INLINE void shuffle_words(const uint16_t *from, const uint8_t *order, uint16_t *to)
{
    vst1q_u16(to, U16(vqtbl1q_u8(U8(vld1q_u16(from)), vld1q_u8(order))));
}

const gf_jpeg_routines gf_jpeg_neon = {inverse_dct, upsample,          to_rgb,        from_rgb,
                                       forward_dct, sizeof(code_book), prepare_codes, put_blocks};
