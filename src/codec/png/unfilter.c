/* Each pixel depends on the one before, so the vectors run across its channels: a pixel of up to
 * eight bytes is spread over eight 16-bit lanes. The spare lanes hold rubbish, which the next
 * pixel's store overwrites. */
#include "codec/png/png.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

typedef int16_t lanes __attribute__((vector_size(16)));
typedef uint8_t lane_bytes __attribute__((vector_size(16)));
typedef uint8_t packed_lanes __attribute__((vector_size(8)));

static inline lanes choose(lanes mask, lanes if_set, lanes if_clear)
{
    return (mask & if_set) | (~mask & if_clear);
}

#ifdef __SSE2__
static inline lanes load(const uint8_t *bytes)
{
    return (lanes)_mm_unpacklo_epi8(_mm_loadl_epi64((const void *)bytes), _mm_setzero_si128());
}

static inline void store(uint8_t *bytes, lanes pixel)
{
    _mm_storel_epi64((void *)bytes, _mm_packus_epi16((__m128i)pixel, (__m128i)pixel));
}

static inline lanes lesser(lanes a, lanes b)
{
    return (lanes)_mm_min_epi16((__m128i)a, (__m128i)b);
}

static inline lanes greater(lanes a, lanes b)
{
    return (lanes)_mm_max_epi16((__m128i)a, (__m128i)b);
}
#else
static inline lanes load(const uint8_t *bytes)
{
    packed_lanes pixel;
    memcpy(&pixel, bytes, sizeof pixel);
    return __builtin_convertvector(pixel, lanes);
}

static inline void store(uint8_t *bytes, lanes pixel)
{
    const packed_lanes packed = __builtin_convertvector(pixel, packed_lanes);
    memcpy(bytes, &packed, sizeof packed);
}

static inline lanes lesser(lanes a, lanes b)
{
    return choose(a < b, a, b);
}

static inline lanes greater(lanes a, lanes b)
{
    return choose(a > b, a, b);
}
#endif

/* Modulo 256: adding bytewise keeps the carry out of each lane's upper half. */
static inline lanes add(lanes a, lanes b)
{
    return (lanes)((lane_bytes)a + (lane_bytes)b);
}

/* The nearest of the three to left + up - corner. That is the greater neighbour if the corner lies
 * below the lower third of the way between them, the lesser if above the upper third, and else
 * the corner: a shorter chain of steps than measuring three distances. */
static inline lanes paeth(lanes left, lanes up, lanes corner)
{
    const lanes low = lesser(left, up);
    const lanes high = greater(left, up);
    const lanes place = corner + corner + corner - up - left;
    return choose(place > low, choose(high > place, corner, low), high);
}

void gf_png_unfilter(gf_png_filter_type type, const uint8_t *restrict filtered,
                     const uint8_t *restrict above, size_t size, size_t pixel,
                     uint8_t *restrict row)
{
    lanes left = {0}, corner = {0};
    switch (type) {
    case GF_PNG_FILTER_SUB:
        for (size_t i = 0; i < size; i += pixel) {
            left = add(load(filtered + i), left);
            store(row + i, left);
        }
        break;
    case GF_PNG_FILTER_UP:
        for (size_t i = 0; i < size; i++)
            row[i] = (uint8_t)(filtered[i] + above[i]);
        break;
    case GF_PNG_FILTER_AVERAGE:
        for (size_t i = 0; i < size; i += pixel) {
            left = add(load(filtered + i), (left + load(above + i)) >> 1);
            store(row + i, left);
        }
        break;
    case GF_PNG_FILTER_PAETH:
        for (size_t i = 0; i < size; i += pixel) {
            const lanes up = load(above + i);
            left = add(load(filtered + i), paeth(left, up, corner));
            store(row + i, left);
            corner = up;
        }
        break;
    default:
        memcpy(row, filtered, size);
    }
}
