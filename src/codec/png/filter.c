/* The writer's side of PNG's filters: mostly plain loops, which the compiler vectorises. */
#include "codec/png/filter.h"

#include <stdlib.h>

#include "codec/png/lanes.h"

static void filter_by_paeth(const uint8_t *row, const uint8_t *above, size_t size, size_t pixel,
                            uint8_t *filtered)
{
    size_t i = 0;
    for (; i < pixel; i++)
        filtered[i] = (uint8_t)(row[i] - above[i]);
    for (; i + sizeof(gf_lanes) <= size; i += sizeof(gf_lanes)) {
        const gf_lanes left = gf_load_lanes(row + i - pixel),
                       corner = gf_load_lanes(above + i - pixel);
        const gf_lanes lanes =
            gf_load_lanes(row + i) - gf_paeth(left, gf_load_lanes(above + i), corner);
        memcpy(filtered + i, &lanes, sizeof lanes);
    }
    for (; i < size; i++)
        filtered[i] =
            (uint8_t)(row[i] - gf_paeth_of_one(row[i - pixel], above[i], above[i - pixel]));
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
        filter_by_paeth(row, above, size, pixel, filtered);
        break;
    default:
        memcpy(filtered, row, size);
    }
}

/* Flipping the top bit makes a signed byte's magnitude a distance between unsigned ones, which is
 * one instruction. The sum wraps on rows of over 32 MiB, which at worst costs some compression. */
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
