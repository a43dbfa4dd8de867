#include "filter/example.h"

#include <math.h>

#include "base/integers.h"

bool gf_draw_noise(gf_image *image, const gf_layout *layout, bool fade, gf_error *error)
{
    if (!gf_image_allocate(image, layout, error))
        return false;
    uint32_t state = 1;
    for (int y = 0; y < layout->height; y++) {
        void *row = gf_image_row(image, y);
        for (int i = 0; i < layout->width * layout->channels; i++) {
            /* A linear congruential generator, whose high bits are the random ones. */
            state = state * 1664525U + 1013904223U;
            const bool is_alpha = layout->has_alpha && i % layout->channels == layout->channels - 1;
            if (layout->sample == GF_U8)
                ((uint8_t *)row)[i] = (uint8_t)(state >> 24);
            else if (layout->sample == GF_U16)
                ((uint16_t *)row)[i] = (uint16_t)(state >> 16);
            else
                ((float *)row)[i] =
                    ldexpf((float)(state >> 8), -24 - (fade && !is_alpha ? 4 * y : 0));
        }
    }
    return true;
}

gf_chain *gf_example_chain(const gf_example *example, int width, int height, gf_error *error)
{
    gf_image mask = {0};
    if (example->masked &&
        !gf_draw_noise(&mask, &(gf_layout){width, height, 1, false, GF_U8}, false, error))
        return NULL;
    gf_filter_options options = example->options;
    options.mask = example->masked ? &mask : NULL;
    gf_chain *chain = gf_chain_create(example->border, example->linear, error);
    for (size_t i = 0; chain && i < GF_COUNT_OF(example->filters) && example->filters[i]; i++) {
        if (!gf_chain_add(chain, example->filters[i], i == 0 ? &options : NULL, NULL, error)) {
            gf_chain_free(chain);
            chain = NULL;
        }
    }
    gf_image_free(&mask);
    return chain;
}
