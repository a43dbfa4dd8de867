#include "pipeline/differences.h"

#include <math.h>
#include <string.h>

#include "base/integers.h"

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
            count += first != second && !(isnan(first) && isnan(second));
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
