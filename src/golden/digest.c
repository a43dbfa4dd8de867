/* Each row is hashed in the narrowest form that holds it exactly. That makes the digest blind to
 * how the image is stored, without a pass over all of it first, and most rows are hashed as they
 * lie. */
#include "golden/digest.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <xxhash.h>

#include "base/integers.h"
#include "golden/wide.h"

enum {
    CANONICAL_NAN = 0x7FC00000,
};

struct gf_digester {
    XXH3_state_t *state;
};

typedef struct {
    bool colour;
    bool alpha;
    gf_sample sample;
} row_form;

static uint8_t *put_little_endian(uint8_t *out, uint32_t value, size_t size)
{
    for (size_t i = 0; i < size; i++)
        *out++ = (uint8_t)(value >> (8 * i));
    return out;
}

/* The 16-bit level that a wide sample stands for, or -1 if it is a float that no level becomes. */
static inline int level_of(float value, gf_sample range)
{
    if (range == GF_U16)
        return (int)value;
    if (!(value >= 0 && value <= 1))
        return -1;
    const int level = (int)lround(value * 65535.0);
    return (float)level / 65535.0F == value ? level : -1;
}

static inline uint32_t encode(float value, gf_sample range, gf_sample sample)
{
    if (sample != GF_F32)
        return (uint32_t)level_of(value, range); /* a multiple of 257 ends in its 8-bit level */
    uint32_t bits = 0;
    if (value != 0)
        memcpy(&bits, &value, sizeof bits);
    return isnan(value) ? CANONICAL_NAN : bits;
}

static row_form stored_form(const gf_layout *layout)
{
    return (row_form){layout->channels >= 3, layout->has_alpha, layout->sample};
}

static bool same_form(row_form a, row_form b)
{
    return a.colour == b.colour && a.alpha == b.alpha && a.sample == b.sample;
}

static inline void make_room_for(row_form *form, const float channel[4], const gf_layout *layout,
                                 gf_sample range)
{
    form->colour = form->colour || gf_sample_distance(channel[0], channel[1]) > 0 ||
                   gf_sample_distance(channel[0], channel[2]) > 0;
    form->alpha = form->alpha || channel[3] != gf_sample_white(range);
    for (int c = 0; c < 4 && form->sample != layout->sample; c++) {
        const int level = level_of(channel[c], range);
        if (level < 0)
            form->sample = GF_F32;
        else if (level % 257 != 0)
            form->sample = GF_U16;
    }
}

static row_form narrowest_form(const gf_image *band, int y, gf_sample range)
{
    const gf_layout *layout = &band->layout;
    row_form form = {false, false, GF_U8};
    for (int x = 0; x < layout->width && !same_form(form, stored_form(layout)); x += GF_WIDE_RUN) {
        gf_wide_pixel pixels[GF_WIDE_RUN];
        const int count = gf_min(GF_WIDE_RUN, layout->width - x);
        gf_widen(band, x, y, count, range, pixels);
        for (int i = 0; i < count; i++)
            make_room_for(&form, pixels[i].channel, layout, range);
    }
    return form;
}

static void hash_recoded(XXH3_state_t *state, const gf_image *band, int y, gf_sample range,
                         row_form form)
{
    const size_t size = gf_sample_size(form.sample);
    for (int x = 0; x < band->layout.width; x += GF_WIDE_RUN) {
        gf_wide_pixel pixels[GF_WIDE_RUN];
        uint8_t bytes[sizeof pixels];
        uint8_t *end = bytes;
        const int count = gf_min(GF_WIDE_RUN, band->layout.width - x);
        gf_widen(band, x, y, count, range, pixels);
        for (int i = 0; i < count; i++) {
            const float *channel = pixels[i].channel;
            for (int c = 0; c < (form.colour ? 3 : 1); c++)
                end = put_little_endian(end, encode(channel[c], range, form.sample), size);
            if (form.alpha)
                end = put_little_endian(end, encode(channel[3], range, form.sample), size);
        }
        XXH3_128bits_update(state, bytes, (size_t)(end - bytes));
    }
}

static bool lies_as_hashed(const gf_layout *layout, row_form form)
{
    const bool little_endian = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__;
    return same_form(form, stored_form(layout)) &&
           (form.sample == GF_U8 || (form.sample == GF_U16 && little_endian));
}

void gf_digester_add(gf_digester *digester, const gf_image *band)
{
    const gf_layout *layout = &band->layout;
    const gf_sample range = gf_wide_range(layout->sample, layout->sample);
    for (int y = 0; y < layout->height; y++) {
        const row_form form = narrowest_form(band, y, range);
        const int channels = (form.colour ? 3 : 1) + form.alpha;
        const uint8_t tag[] = {(uint8_t)channels, (uint8_t)gf_sample_size(form.sample)};
        XXH3_128bits_update(digester->state, tag, sizeof tag);
        if (lies_as_hashed(layout, form))
            XXH3_128bits_update(digester->state, gf_image_row(band, y), gf_row_size(layout));
        else
            hash_recoded(digester->state, band, y, range, form);
    }
}

gf_digester *gf_digester_create(const gf_layout *layout, gf_error *error)
{
    gf_digester *digester = malloc(sizeof *digester);
    XXH3_state_t *state = digester ? XXH3_createState() : NULL;
    if (!state) {
        free(digester);
        (void)gf_fail_memory(error);
        return NULL;
    }
    uint8_t size[8];
    put_little_endian(size, (uint32_t)layout->width, 4);
    put_little_endian(size + 4, (uint32_t)layout->height, 4);
    XXH3_128bits_reset(state);
    XXH3_128bits_update(state, size, sizeof size);
    digester->state = state;
    return digester;
}

gf_digest gf_digester_result(const gf_digester *digester)
{
    const XXH128_hash_t hash = XXH3_128bits_digest(digester->state);
    gf_digest digest;
    snprintf(digest.text, sizeof digest.text, "gf1:%016" PRIx64 "%016" PRIx64, hash.high64,
             hash.low64);
    return digest;
}

void gf_digester_free(gf_digester *digester)
{
    if (digester)
        XXH3_freeState(digester->state);
    free(digester);
}
