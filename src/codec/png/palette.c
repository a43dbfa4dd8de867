#include "codec/png/palette.h"

#include "base/integers.h"
#include "codec/png/png.h"

/* Where the colour is, or would go. Multiplying by 2^32 over the golden ratio lets every bit of it
 * bear on the top ones. */
static size_t find_slot(const gf_palette *palette, const uint8_t colour[4])
{
    size_t slot = gf_load_le32(colour) * 0x9E3779B9U >> 22;
    while (palette->slots[slot] &&
           memcmp(palette->colours[palette->slots[slot] - 1], colour, 4) != 0)
        slot = (slot + 1) % GF_COUNT_OF(palette->slots);
    return slot;
}

int gf_palette_index(gf_palette *palette, const uint8_t colour[4])
{
    uint16_t *slot = &palette->slots[find_slot(palette, colour)];
    if (!*slot && palette->size < (int)GF_COUNT_OF(palette->colours)) {
        memcpy(palette->colours[palette->size], colour, 4);
        *slot = (uint16_t)++palette->size;
    }
    return *slot - 1;
}

bool gf_palette_index_rows(gf_palette *palette, const gf_image *rows, uint8_t *indices)
{
    const gf_layout layout = rows->layout;
    for (int y = 0; y < layout.height; y++) {
        const uint8_t *pixel = gf_image_row(rows, y);
        for (int x = 0; x < layout.width; x++, pixel += layout.channels) {
            const uint8_t colour[4] = {pixel[0], pixel[1], pixel[2],
                                       layout.has_alpha ? pixel[3] : UINT8_MAX};
            const int index = gf_palette_index(palette, colour);
            if (index < 0)
                return false;
            *indices++ = (uint8_t)index;
        }
    }
    return true;
}

int gf_palette_depth(const gf_palette *palette)
{
    int depth = 1;
    while (1 << depth < palette->size)
        depth *= 2;
    return depth;
}

void gf_palette_expand(const gf_palette *own, const uint8_t *indices, const gf_image *rows)
{
    const size_t channels = (size_t)rows->layout.channels;
    for (int y = 0; y < rows->layout.height; y++) {
        uint8_t *pixel = gf_image_row(rows, y);
        for (int x = 0; x < rows->layout.width; x++, pixel += channels)
            memcpy(pixel, own->colours[*indices++], channels);
    }
}

void gf_palette_translate(const gf_palette *own, const gf_palette *all, const uint8_t *indices,
                          size_t width, const gf_image *rows)
{
    const size_t depth = (size_t)gf_palette_depth(all);
    uint8_t translated[256];
    for (int i = 0; i < own->size; i++)
        translated[i] = (uint8_t)(all->slots[find_slot(all, own->colours[i])] - 1);
    for (int y = 0; y < rows->layout.height; y++) {
        uint8_t *row = memset(gf_image_row(rows, y), 0, gf_row_size(&rows->layout));
        for (size_t bit = 0; bit < width * depth; bit += depth)
            row[bit / 8] |= (uint8_t)(translated[*indices++] << (8 - depth - bit % 8));
    }
}

/* Even if all is opaque, tRNS keeps the picture's alpha channel for whoever reads it. */
bool gf_palette_append_chunks(const gf_palette *palette, bool has_alpha, gf_bytes *file,
                              gf_error *error)
{
    uint8_t colours[3 * 256], alphas[256];
    size_t alpha_count = 1;
    for (size_t i = 0; i < (size_t)palette->size; i++) {
        memcpy(colours + 3 * i, palette->colours[i], 3);
        alphas[i] = palette->colours[i][3];
        if (alphas[i] != UINT8_MAX)
            alpha_count = i + 1;
    }
    return gf_png_append_chunk(file, "PLTE", (gf_span){colours, 3 * (size_t)palette->size},
                               error) &&
           (!has_alpha || gf_png_append_chunk(file, "tRNS", (gf_span){alphas, alpha_count}, error));
}
