#include "pipeline/differences.h"

#include <math.h>
#include <string.h>

#include "base/integers.h"

static bool differ(double a, double b)
{
    return a != b && !(isnan(a) && isnan(b));
}

uint64_t gf_count_sample_differences(const gf_image *a, const gf_image *b)
{
    const gf_layout *layout = &a->layout;
    const size_t samples = (size_t)layout->width * (size_t)layout->channels;
    uint64_t count = 0;
    for (int y = 0; y < layout->height; y++) {
        if (memcmp(gf_image_row(a, y), gf_image_row(b, y), gf_row_size(layout)) == 0)
            continue;
        for (size_t i = 0; i < samples; i++) {
            const float first = gf_sample_at(gf_image_row(a, y), layout->sample, i);
            const float second = gf_sample_at(gf_image_row(b, y), layout->sample, i);
            count += differ(first, second);
        }
    }
    return count;
}

uint64_t gf_count_hit_differences(const gf_hits *a, const gf_hits *b)
{
    const size_t shared = gf_min_size(a->count, b->count);
    uint64_t count = gf_max_size(a->count, b->count) - shared;
    for (size_t i = 0; i < shared; i++)
        count += a->items[i].key != b->items[i].key || a->items[i].index != b->items[i].index;
    return count;
}

uint64_t gf_count_outcome_differences(const gf_outcome *a, const gf_outcome *b)
{
    const size_t shared = gf_min_size(a->top_count, b->top_count);
    uint64_t count = gf_max_size(a->top_count, b->top_count) - shared;
    for (size_t i = 0; i < shared; i++) {
        const gf_top_pixel *first = &a->top[i];
        const gf_top_pixel *second = &b->top[i];
        count += first->x != second->x || first->y != second->y ||
                 first->brightness != second->brightness || first->shift[0] != second->shift[0] ||
                 first->shift[1] != second->shift[1];
    }
    return count + (differ(a->stats.min, b->stats.min) || differ(a->stats.max, b->stats.max) ||
                    differ(a->stats.mean, b->stats.mean) ||
                    differ(a->stats.stddev, b->stats.stddev) || a->stats.nans != b->stats.nans);
}
