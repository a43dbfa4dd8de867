#include "codec/png/palette.h"

#include "base/integers.h"
#include "codec/png/png.h"

/* Multiplying by 2^32 over the golden ratio lets every bit of the colour bear on the top ones. */
static size_t first_slot(uint32_t colour)
{
    return colour * 0x9E3779B9U >> 22;
}

static bool holds(const gf_palette *palette, size_t slot, uint32_t colour)
{
    return palette->slots[slot] &&
           gf_load_le32(palette->colours[palette->slots[slot] - 1U]) == colour;
}

/* Where the colour is, or would go. */
static size_t find_slot(const gf_palette *palette, uint32_t colour)
{
    size_t slot = first_slot(colour);
    while (palette->slots[slot] && !holds(palette, slot, colour))
        slot = (slot + 1) % GF_COUNT_OF(palette->slots);
    return slot;
}

static int index_of(gf_palette *palette, uint32_t colour)
{
    uint16_t *slot = &palette->slots[find_slot(palette, colour)];
    if (!*slot && palette->size < (int)GF_COUNT_OF(palette->colours)) {
        gf_store_le32(palette->colours[palette->size], colour);
        *slot = (uint16_t)++palette->size;
    }
    return *slot - 1;
}

int gf_palette_index(gf_palette *palette, const uint8_t colour[4])
{
    return index_of(palette, gf_load_le32(colour));
}

/* All four bytes are one load, and without alpha the next pixel's first is made opaque instead. */
static bool index_pixels(gf_palette *palette, const uint8_t *pixels, size_t count, size_t channels,
                         uint8_t *indices)
{
    const uint32_t opaque = channels == 4 ? 0 : 0xFF000000;
    for (size_t x = 0; x < count; x++) {
        const uint32_t colour = gf_load_le32(pixels + x * channels) | opaque;
        const size_t slot = first_slot(colour);
        int index = palette->slots[slot] - 1;
        if (__builtin_expect(!holds(palette, slot, colour), 0) &&
            (index = index_of(palette, colour)) < 0)
            return false;
        indices[x] = (uint8_t)index;
    }
    return true;
}

bool gf_palette_index_rows(gf_palette *palette, const gf_image *rows, uint8_t *indices)
{
    const size_t last = (size_t)rows->layout.width - 1, channels = (size_t)rows->layout.channels;
    for (int y = 0; y < rows->layout.height; y++, indices += last + 1) {
        const uint8_t *pixels = gf_image_row(rows, y);
        uint8_t padded[4] = {0};
        memcpy(padded, pixels + last * channels, channels);
        if (!index_pixels(palette, pixels, last, channels, indices) ||
            !index_pixels(palette, padded, 1, channels, indices + last))
            return false;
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
    const gf_layout layout = rows->layout;
    for (int y = 0; y < layout.height; y++) {
        uint8_t *pixel = gf_image_row(rows, y);
        /* All four bytes are one move, and the next pixel overwrites one that is spare. */
        for (int x = 1; x < layout.width; x++, pixel += layout.channels)
            memcpy(pixel, own->colours[*indices++], 4);
        memcpy(pixel, own->colours[*indices++], (size_t)layout.channels);
    }
}

void gf_palette_translate(const gf_palette *own, const gf_palette *all, const uint8_t *indices,
                          size_t width, const gf_image *rows)
{
    const size_t depth = (size_t)gf_palette_depth(all);
    uint8_t translated[256];
    for (int i = 0; i < own->size; i++)
        translated[i] = (uint8_t)(all->slots[find_slot(all, gf_load_le32(own->colours[i]))] - 1);
    for (int y = 0; y < rows->layout.height; y++) {
        uint8_t *row = memset(gf_image_row(rows, y), 0, gf_row_size(&rows->layout));
        for (size_t x = 0; depth == 8 && x < width; x++)
            row[x] = translated[*indices++];
        for (size_t bit = 0; depth < 8 && bit < width * depth; bit += depth)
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
