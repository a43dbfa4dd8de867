/* The writer's side of PNG's filters: plain loops, which the compiler vectorises. */
#include <stdlib.h>

#include "codec/png/png.h"

static inline int16_t distance(int16_t difference)
{
    const int16_t negated = (int16_t)-difference;
    return (int16_t)(difference > negated ? difference : negated);
}

static inline uint8_t paeth(uint8_t left, uint8_t up, uint8_t corner)
{
    const int16_t to_left = distance((int16_t)(up - corner));
    const int16_t to_up = distance((int16_t)(left - corner));
    const int16_t to_corner = distance((int16_t)(left + up - 2 * corner));
    const uint8_t other = to_up <= to_corner ? up : corner;
    return ((to_left <= to_up) & (to_left <= to_corner)) ? left : other;
}

void gf_png_filter(gf_png_filter_type type, const uint8_t *restrict row,
                   const uint8_t *restrict above, size_t size, size_t pixel,
                   uint8_t *restrict filtered)
{
    switch (type) {
    case GF_PNG_FILTER_SUB:
        memcpy(filtered, row, pixel);
        for (size_t i = pixel; i < size; i++)
            filtered[i] = (uint8_t)(row[i] - row[i - pixel]);
        break;
    case GF_PNG_FILTER_UP:
        for (size_t i = 0; i < size; i++)
            filtered[i] = (uint8_t)(row[i] - above[i]);
        break;
    case GF_PNG_FILTER_AVERAGE:
        for (size_t i = 0; i < pixel; i++)
            filtered[i] = (uint8_t)(row[i] - above[i] / 2);
        for (size_t i = pixel; i < size; i++)
            filtered[i] = (uint8_t)(row[i] - (row[i - pixel] + above[i]) / 2);
        break;
    case GF_PNG_FILTER_PAETH:
        for (size_t i = 0; i < pixel; i++)
            filtered[i] = (uint8_t)(row[i] - above[i]);
        for (size_t i = pixel; i < size; i++)
            filtered[i] = (uint8_t)(row[i] - paeth(row[i - pixel], above[i], above[i - pixel]));
        break;
    default:
        memcpy(filtered, row, size);
    }
}

/* The sum wraps on rows of over 32 MiB, which at worst costs some compression. */
static uint32_t magnitude(const uint8_t *filtered, size_t size)
{
    uint32_t sum = 0;
    for (size_t i = 0; i < size; i++)
        sum += (uint32_t)abs((uint8_t)(filtered[i] ^ 0x80) - 0x80);
    return sum;
}

gf_png_filter_type gf_png_choose_filter(const uint8_t *row, const uint8_t *above, size_t size,
                                        size_t pixel, uint8_t *scratch)
{
    const gf_png_filter_type end = above ? GF_PNG_FILTER_COUNT : GF_PNG_FILTER_UP;
    gf_png_filter_type best = GF_PNG_FILTER_NONE;
    uint32_t least = magnitude(row, size);
    for (gf_png_filter_type type = GF_PNG_FILTER_SUB; type < end; type++) {
        gf_png_filter(type, row, above, size, pixel, scratch);
        const uint32_t sum = magnitude(scratch, size);
        if (sum < least) {
            least = sum;
            best = type;
        }
    }
    return best;
}
