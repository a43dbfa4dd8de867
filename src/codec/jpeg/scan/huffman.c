#include "codec/jpeg/scan/huffman.h"

#include "jpeg/arithmetic.h"

/* No code may be all ones, and a DC symbol is only a size. */
bool gf_huffman_table_is_usable(const gf_huffman_table *table, bool ac)
{
    unsigned next_code = 0, count = 0;
    for (int length = 1; length <= GF_LONGEST_CODE; length++) {
        next_code = 2 * next_code + table->counts[length - 1];
        count += table->counts[length - 1];
        if (next_code >> length || count > sizeof table->symbols)
            return false;
    }
    for (unsigned i = 0; !ac && i < count; i++)
        if (table->symbols[i] >= 16)
            return false;
    return count > 0;
}

void gf_code_table_build(gf_code_table *table, const gf_huffman_table *source)
{
    memset(table, 0, sizeof *table);
    gf_huffman_code codes[256];
    for (int i = 0, count = gf_huffman_codes(source, codes); i < count; i++) {
        const gf_huffman_code code = codes[i];
        const unsigned size = code.symbol % 16;
        table->listed[i] = (gf_symbol){(uint8_t)(code.length + size), code.symbol / 16,
                                       (uint16_t)((1U << size) - 1)};
        table->end[code.length] = code.bits + 1U;
        table->offset[code.length] = (uint32_t)i - code.bits;
        const size_t copies = ((size_t)1 << GF_QUICK_BITS) >> code.length;
        for (size_t copy = 0; copy < copies; copy++)
            table->quick[code.bits * copies + copy] = table->listed[i];
    }
}

gf_symbol gf_find_long_code(const gf_code_table *table, uint64_t bits)
{
    for (unsigned length = GF_QUICK_BITS + 1; length <= GF_LONGEST_CODE; length++) {
        const uint32_t code = (uint32_t)(bits >> (64 - length));
        if (code < table->end[length])
            return table->listed[code + table->offset[length]];
    }
    return (gf_symbol){0};
}

void gf_list_places(uint8_t places[2 * GF_DCT_AREA])
{
    static const uint8_t ZIGZAG[] = {GF_JPEG_ZIGZAG};
    memcpy(places, ZIGZAG, GF_DCT_AREA);
    memset(places + GF_DCT_AREA, GF_LAST_PLACE, GF_DCT_AREA);
}
