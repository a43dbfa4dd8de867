#include "jpeg/baseline.h"

#include <stdbool.h>
#include <string.h>

#include "base/integers.h"

static int divide_up(int value, int divisor)
{
    return (int)gf_divide_up((size_t)value, (size_t)divisor);
}

gf_jpeg_geometry gf_jpeg_geometry_of(const gf_jpeg_frame *frame)
{
    gf_jpeg_geometry geometry = {
        .mcus_across = divide_up(frame->width, 8 * frame->blocks_across),
        .mcus_down = divide_up(frame->height, 8 * frame->blocks_down),
        .luma_blocks = frame->blocks_across * frame->blocks_down,
        .chroma_width = divide_up(frame->width, frame->blocks_across),
        .chroma_height = divide_up(frame->height, frame->blocks_down),
    };
    geometry.mcu_blocks = geometry.luma_blocks + frame->components - 1;
    geometry.blocks =
        (size_t)geometry.mcus_across * (size_t)geometry.mcus_down * (size_t)geometry.mcu_blocks;
    return geometry;
}

int gf_huffman_codes(const gf_huffman_table *table, gf_huffman_code codes[256])
{
    int count = 0;
    unsigned bits = 0;
    for (int length = 1; length <= 16; length++, bits *= 2)
        for (int i = 0; i < table->counts[length - 1] && count < 256; i++, count++)
            codes[count] =
                (gf_huffman_code){(uint16_t)bits++, (uint8_t)length, table->symbols[count]};
    return count;
}

static bool same_codes(const gf_huffman_table *a, const gf_huffman_table *b)
{
    size_t count = 0;
    for (size_t i = 0; i < sizeof a->counts; i++)
        count += a->counts[i];
    return memcmp(a->counts, b->counts, sizeof a->counts) == 0 &&
           memcmp(a->symbols, b->symbols, gf_min_size(count, sizeof a->symbols)) == 0;
}

int gf_jpeg_table_period(const gf_jpeg_frame *frame)
{
    const gf_jpeg_tables *tables = frame->tables;
    for (int c = 1; c < frame->components; c++)
        if (!same_codes(&tables[c].dc, &tables[0].dc) || !same_codes(&tables[c].ac, &tables[0].ac))
            return gf_jpeg_geometry_of(frame).mcu_blocks;
    return 1;
}

/* Symbol 0 is both "the same DC" and "end of block". */
static int length_of_zero(const gf_huffman_table *table)
{
    gf_huffman_code codes[256];
    const int count = gf_huffman_codes(table, codes);
    for (int i = 0; i < count; i++)
        if (codes[i].symbol == 0)
            return codes[i].length;
    return 0;
}

int gf_jpeg_flat_mcu_bits(const gf_jpeg_frame *frame)
{
    int bits = 0;
    for (int c = 0; c < frame->components; c++) {
        const int dc = length_of_zero(&frame->tables[c].dc);
        const int ac = length_of_zero(&frame->tables[c].ac);
        if (dc == 0 || ac == 0)
            return 0;
        bits += (dc + ac) * (c == 0 ? frame->blocks_across * frame->blocks_down : 1);
    }
    return bits;
}
