/* Rearranging samples for a file's sake. */
#ifndef GF_CHANNELS_H
#define GF_CHANNELS_H

#include "base/image.h"

enum {
    GF_LOST_ALPHA = 1,
    GF_LOST_COLOUR = 2,
};

#define GF_CMYK_WARNING "CMYK was converted to RGB without a profile, so colours are approximate"

/* As in Adobe's JPEGs, white is the absence of ink. */
static inline bool gf_is_cmyk(const gf_layout *layout)
{
    return layout->channels == 4 && !layout->has_alpha;
}

static inline int gf_colour_channels(const gf_layout *layout)
{
    return layout->channels - layout->has_alpha;
}

/* Between images that differ only in channels; alpha is laid over white if it has to go. Returns
 * the GF_LOST flags of what these pixels really lost. */
unsigned gf_convert_channels(const gf_image *from, const gf_image *to);

/* Copies a row of 8 or 16-bit samples to or from big-endian order. */
void gf_copy_big_endian(const gf_layout *layout, const uint8_t *from, uint8_t *to);

/* Both change a row in place. */
void gf_swap_byte_order(const gf_layout *layout, uint8_t *row);
void gf_invert_colours(const gf_layout *layout, uint8_t *row);

#endif
