#include "codec/png/deflate_block.h"
#include "codec/png/deflate_photo.h"

enum {
    SAMPLE_STEP = 13, /* shares no factor with the size of a pixel */
};

static void append_literals(const struct isal_hufftables *codes, gf_span plain, gf_bytes *stream)
{
    gf_block_writer writer = gf_block_start(codes, stream);
    const uint16_t *code = codes->lit_table;
    const uint8_t *length = codes->lit_table_sizes;
    size_t i = 0;
    for (; i + 3 <= plain.size; i += 3) {
        const size_t a = plain.data[i], b = plain.data[i + 1], c = plain.data[i + 2];
        gf_block_put(&writer, ((uint64_t)code[c] << length[b] | code[b]) << length[a] | code[a],
                     (unsigned)(length[a] + length[b] + length[c]));
    }
    for (; i < plain.size; i++)
        gf_block_put(&writer, code[plain.data[i]], length[plain.data[i]]);
    gf_block_end(&writer, codes, stream);
}

bool gf_deflate_literals(gf_deflater *deflater, gf_span plain, double least_bits, gf_bytes *stream,
                         gf_error *error)
{
    struct isal_huff_histogram histogram = {0};
    for (size_t i = 0; i < plain.size; i += SAMPLE_STEP)
        histogram.lit_len_histogram[plain.data[i]]++;
    uint64_t counts[256];
    memcpy(counts, histogram.lit_len_histogram, sizeof counts);
    struct isal_hufftables codes;
    gf_block_make_codes(&histogram, &codes);
    uint64_t sampled_bits = 0;
    for (int value = 0; value < 256; value++)
        sampled_bits += counts[value] * codes.lit_table_sizes[value];
    const double bits = (double)(sampled_bits * SAMPLE_STEP), size = (double)plain.size;
    if (bits <= least_bits * size || bits >= 8 * size)
        return gf_deflate_piece(deflater, plain, 1, stream, error);
    if (!gf_block_reserve(plain, stream, error))
        return false;
    append_literals(&codes, plain, stream);
    return true;
}
