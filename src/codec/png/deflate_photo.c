/* Compressors for a photo's filtered rows. A general one spends its time there on guessing wrongly
 * whether the next byte starts a match. These two never ask. Each writes one block, with codes that
 * ISA-L makes for a sample. */
#include "codec/png/deflate.h"

#include <endian.h>
#include <isa-l/igzip_lib.h>
#include <math.h>

#include "base/integers.h"

#define INLINE static inline __attribute__((always_inline))

enum {
    SAMPLE_STEP = 13, /* shares no factor with the size of a pixel */
    END_OF_BLOCK = 256,
};

/* A store waits a turn. Where loads may not overtake stores, as in many virtual machines, the next
 * look-ups would otherwise wait for its address. */
typedef struct {
    uint8_t *next;
    uint64_t bits;
    unsigned count;
    uint64_t waiting;
    uint8_t *waiting_at;
} bit_writer;

/* Up to 56 bits. It stores a whole word, so as not to ask whether one is full, and then keeps only
 * the bits that do not yet make a byte. */
INLINE void put_bits(bit_writer *writer, uint64_t bits, unsigned count)
{
    const uint64_t word = htole64(writer->waiting);
    memcpy(writer->waiting_at, &word, sizeof word);
    writer->waiting = writer->bits | bits << writer->count;
    writer->waiting_at = writer->next;
    writer->count += count;
    writer->next += writer->count / 8;
    writer->bits = writer->waiting >> (writer->count & ~7U);
    writer->count %= 8;
}

/* Every symbol gets a code, seen or not. */
static void make_codes(struct isal_huff_histogram *histogram, struct isal_hufftables *codes)
{
    /* With no distances at all, ISA-L gives them long codes, and then cuts every code short. */
    for (size_t i = 0; i < GF_COUNT_OF(histogram->dist_histogram); i++)
        histogram->dist_histogram[i]++;
    isal_create_hufftables(codes, histogram);
    codes->deflate_hdr[0] &= 0xFE; /* not the last block */
}

/* No code has more than 15 bits, nor a match more than its three bytes could. */
static bool make_room(gf_span plain, gf_bytes *stream, gf_error *error)
{
    return gf_bytes_reserve(stream, 2 * plain.size + ISAL_DEF_MAX_HDR_SIZE + 32, error);
}

INLINE bit_writer start_block(const struct isal_hufftables *codes, gf_bytes *stream)
{
    const unsigned size = codes->deflate_hdr_count, extra = codes->deflate_hdr_extra_bits;
    uint8_t *next = mempcpy(stream->data + stream->size, codes->deflate_hdr, size);
    return (bit_writer){next, codes->deflate_hdr[size] & ((1U << extra) - 1), extra, 0, next};
}

/* An empty stored block ends a piece on a byte. */
INLINE void end_piece(bit_writer *writer, const struct isal_hufftables *codes, gf_bytes *stream)
{
    put_bits(writer, codes->lit_table[END_OF_BLOCK], codes->lit_table_sizes[END_OF_BLOCK] + 3U);
    put_bits(writer, 0, -writer->count % 8);
    put_bits(writer, 0xFFFF0000, 32);
    put_bits(writer, 0, 0);
    stream->size = (size_t)(writer->next - stream->data);
}

static void append_literals(const struct isal_hufftables *codes, gf_span plain, gf_bytes *stream)
{
    bit_writer writer = start_block(codes, stream);
    const uint16_t *code = codes->lit_table;
    const uint8_t *length = codes->lit_table_sizes;
    size_t i = 0;
    for (; i + 3 <= plain.size; i += 3) {
        const size_t a = plain.data[i], b = plain.data[i + 1], c = plain.data[i + 2];
        put_bits(&writer, ((uint64_t)code[c] << length[b] | code[b]) << length[a] | code[a],
                 (unsigned)(length[a] + length[b] + length[c]));
    }
    for (; i < plain.size; i++)
        put_bits(&writer, code[plain.data[i]], length[plain.data[i]]);
    end_piece(&writer, codes, stream);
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
    make_codes(&histogram, &codes);
    uint64_t sampled_bits = 0;
    for (int value = 0; value < 256; value++)
        sampled_bits += counts[value] * codes.lit_table_sizes[value];
    const double bits = (double)(sampled_bits * SAMPLE_STEP), size = (double)plain.size;
    if (bits <= least_bits * size || bits >= 8 * size)
        return gf_deflate_piece(deflater, plain, 1, stream, error);
    if (!make_room(plain, stream, error))
        return false;
    append_literals(&codes, plain, stream);
    return true;
}

/* The colours of a pixel change together, so what repeats in a photo is whole pixels. Each is
 * therefore either a match with the last one like it, or three literals. Neighbours that match at
 * one distance join up.
 *
 * A pixel's token is three 16-bit items, from the lowest: its bytes; or a length, a distance and
 * nothing; or, inside a match, nothing at all. One table has every item's bits, so all tokens are
 * written alike. Item 0 has none. */

enum {
    RGB = 3,
    /* From further away, a pixel takes as many bits as its bytes do. */
    FURTHEST = 4096,
    HASH_BITS = 12,
    MOST_BYTES = (1 << 20) - 2 * FURTHEST, /* whose places fit the 20 bits that an entry has */
    LOOKUPS_AT_ONCE = 8,
    GROUP = 64, /* pixels, which no match outlasts */

    BYTE_ZERO = 1,
    LENGTH_ZERO = 512,
    GOES_ON = 128, /* added to a length so far, it makes an item without bits */
    DISTANCE_ZERO = 768,
    ITEMS = DISTANCE_ZERO + FURTHEST + 1,
};

/* Where a greater share of the pixels go on with a match, a real search finds much longer ones. */
#define MOST_JOINED 0.3

typedef struct {
    gf_span rows;
    size_t stride, width;
    uint32_t last_seen[1 << HASH_BITS];
    uint32_t counts[ITEMS], bytes[256]; /* in the sample */
    uint32_t bits[ITEMS];
    uint8_t lengths[ITEMS];
    struct isal_hufftables codes;
    uint16_t distances[]; /* for each pixel, and one more; 0 for no match */
} pixel_coder;

/* Multiplying by an odd number mixes a pixel's 24 bits and loses none, and the factor's shift
 * pushes out the fourth byte. The top of that hash picks an entry, which holds the rest of it above
 * the place. So two entries differ by little only if their pixels are equal, and then by the
 * distance. A step's hashes come first, so that no load waits for a store's address. */
INLINE void find_distances(pixel_coder *self, size_t at, size_t count, uint16_t *distances)
{
    const uint8_t *bytes = self->rows.data + at;
    uint32_t differences[GROUP], place = (uint32_t)(FURTHEST + at); /* an empty entry is too far */
    for (size_t first = 0; first < count; first += LOOKUPS_AT_ONCE) {
        uint32_t hashes[LOOKUPS_AT_ONCE];
#pragma GCC unroll 8
        for (size_t i = 0; i < LOOKUPS_AT_ONCE; i++) {
            memcpy(&hashes[i], bytes + RGB * (first + i), sizeof hashes[i]);
            hashes[i] = le32toh(hashes[i]) * (0x9E3779U << 8);
        }
#pragma GCC unroll 8
        for (size_t i = 0; i < LOOKUPS_AT_ONCE; i++, place += RGB) {
            uint32_t *entry = &self->last_seen[hashes[i] >> (32 - HASH_BITS)];
            const uint32_t fresh = (hashes[i] << HASH_BITS) + place;
            differences[first + i] = fresh - *entry;
            *entry = fresh;
        }
    }
    for (size_t i = 0; i < count; i++)
        distances[i] = (uint16_t)(differences[i] & -(uint32_t)(differences[i] <= FURTHEST));
}

/* For the group from pixel `x` of row `y` on. Returns its size. The first loops become vectors. */
INLINE size_t make_tokens(const pixel_coder *self, size_t y, size_t x, uint64_t tokens[GROUP])
{
    const size_t count = gf_min_size(GROUP, self->width - x);
    const uint8_t *bytes = self->rows.data + y * self->stride + 1 + RGB * x;
    const uint16_t *distances = self->distances + y * self->width + x;
    uint16_t literals[RGB * GROUP + 1];
    uint32_t matches[GROUP];
    for (size_t i = 0; i < RGB * count; i++)
        literals[i] = htole16(BYTE_ZERO + bytes[i]);
    literals[RGB * count] = 0;
    for (size_t i = 0; i < count; i++) {
        const uint32_t ending = (uint32_t)(DISTANCE_ZERO + distances[i]) << 16 | LENGTH_ZERO;
        const uint32_t match = distances[i] == distances[i + 1] ? LENGTH_ZERO + GOES_ON : ending;
        matches[i] = match & -(uint32_t)(distances[i] != 0);
    }
    matches[count - 1] = ((uint32_t)(DISTANCE_ZERO + distances[count - 1]) << 16 | LENGTH_ZERO) &
                         -(uint32_t)(distances[count - 1] != 0);
    uint64_t length = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        uint64_t literal;
        memcpy(&literal, literals + RGB * i, sizeof literal);
        /* Masks, where a compiler might make branches: 0 less one is all ones, and GOES_ON is the
         * sign of a byte. */
        const uint64_t match = matches[i], unmatched = (uint64_t)((int64_t)(match - 1) >> 63);
        length++;
        tokens[i] = ((le64toh(literal) ^ (match + length)) & unmatched) ^ (match + length);
        length &= (uint64_t)((int8_t)match >> 7);
    }
    return count;
}

/* Finds all matches, and counts the items of some groups. */
INLINE void survey(pixel_coder *self)
{
    memset(self->last_seen, 0, sizeof self->last_seen);
    memset(self->counts, 0, sizeof self->counts);
    memset(self->bytes, 0, sizeof self->bytes);
    const size_t height = self->rows.size / self->stride;
    self->distances[height * self->width] = 0;
    for (size_t y = 0; y < height; y++)
        for (size_t x = 0; x < self->width; x += GROUP)
            find_distances(self, y * self->stride + 1 + RGB * x,
                           gf_min_size(GROUP, self->width - x),
                           self->distances + y * self->width + x);
    const size_t across = gf_divide_up(self->width, GROUP);
    for (size_t group = 0; group < height * across; group += SAMPLE_STEP) {
        uint64_t tokens[GROUP];
        /* Moving along by the row keeps the sample from falling into columns. */
        const size_t y = group / across, x = (group + y * y) % across * GROUP;
        const uint8_t *bytes = self->rows.data + y * self->stride + 1 + RGB * x;
        for (size_t i = 0, count = make_tokens(self, y, x, tokens); i < count; i++)
            for (int shift = 0; shift < 48; shift += 16) {
                self->counts[(uint16_t)(tokens[i] >> shift)]++;
                self->bytes[*bytes++]++;
            }
    }
}

/* Past the first few, deflate has 2^`precision` symbols for each power of two. */
static unsigned extra_bits(unsigned value, unsigned precision)
{
    return 31 - (unsigned)__builtin_clz(value | 1U << precision) - precision;
}

static void make_item_codes(pixel_coder *self)
{
    struct isal_huff_histogram histogram = {0};
    for (size_t byte = 0; byte < 256; byte++)
        histogram.lit_len_histogram[byte] = self->counts[BYTE_ZERO + byte];
    for (unsigned pixels = 1; pixels <= GROUP; pixels++) {
        const unsigned length = RGB * pixels - 3, extra = extra_bits(length, 2);
        histogram.lit_len_histogram[END_OF_BLOCK + 1 + 4 * extra + (length >> extra)] +=
            self->counts[LENGTH_ZERO + pixels];
    }
    for (unsigned first = 0, symbol = 0; first < FURTHEST; symbol++)
        for (const unsigned end = first + (1U << extra_bits(first, 1)); first < end; first++)
            histogram.dist_histogram[symbol] += self->counts[DISTANCE_ZERO + 1 + first];
    make_codes(&histogram, &self->codes);
}

static void list_items(pixel_coder *self)
{
    const struct isal_hufftables *codes = &self->codes;
    memset(self->bits, 0, DISTANCE_ZERO * sizeof *self->bits);
    memset(self->lengths, 0, DISTANCE_ZERO + 1);
    for (size_t byte = 0; byte < 256; byte++) {
        self->bits[BYTE_ZERO + byte] = codes->lit_table[byte];
        self->lengths[BYTE_ZERO + byte] = codes->lit_table_sizes[byte];
    }
    /* ISA-L has each length's bits above five that count them. */
    for (size_t pixels = 1; pixels <= GROUP; pixels++) {
        self->bits[LENGTH_ZERO + pixels] = codes->len_table[RGB * pixels - 3] >> 5;
        self->lengths[LENGTH_ZERO + pixels] = codes->len_table[RGB * pixels - 3] % 32;
    }
    for (unsigned first = 0, symbol = 0; first < FURTHEST; symbol++) {
        const unsigned extra = extra_bits(first, 1), length = codes->dcodes_sizes[symbol];
        const uint32_t code = codes->dcodes[symbol], count = 1U << extra;
        uint32_t *bits = self->bits + DISTANCE_ZERO + 1 + first;
        for (uint32_t i = 0; i < count; i++)
            bits[i] = i << length | code;
        memset(self->lengths + DISTANCE_ZERO + 1 + first, (int)(length + extra), count);
        first += count;
    }
}

typedef enum {
    WRITTEN,
    BETTER_AS_LITERALS,
    BETTER_SEARCHED,
} verdict;

/* What the sampled bytes would take without matches. */
static double entropy_bits(const uint32_t counts[256], double total)
{
    double bits = 0;
    for (int value = 0; value < 256; value++)
        if (counts[value])
            bits += counts[value] * fmax(log2(total / counts[value]), 1);
    return bits;
}

static verdict judge_sample(const pixel_coder *self)
{
    uint64_t items = 0, bits = 0, joined = 0;
    for (size_t item = 0; item < ITEMS; item++) {
        items += self->counts[item];
        bits += (uint64_t)self->counts[item] * self->lengths[item];
    }
    for (size_t pixels = 1; pixels < GROUP; pixels++)
        joined += self->counts[LENGTH_ZERO + GOES_ON + pixels];
    return (double)(RGB * joined) > MOST_JOINED * (double)items      ? BETTER_SEARCHED
           : entropy_bits(self->bytes, (double)items) < (double)bits ? BETTER_AS_LITERALS
                                                                     : WRITTEN;
}

INLINE verdict append_pixels(pixel_coder *self, gf_bytes *stream)
{
    survey(self);
    make_item_codes(self);
    list_items(self);
    const verdict found = judge_sample(self);
    if (found != WRITTEN)
        return found;
    const uint32_t *bits = self->bits;
    const uint8_t *lengths = self->lengths;
    bit_writer writer = start_block(&self->codes, stream);
    for (size_t y = 0; y < self->rows.size / self->stride; y++) {
        const size_t filter = BYTE_ZERO + self->rows.data[y * self->stride];
        put_bits(&writer, bits[filter], lengths[filter]);
        for (size_t x = 0; x < self->width; x += GROUP) {
            uint64_t tokens[GROUP];
            const size_t count = make_tokens(self, y, x, tokens);
#pragma GCC unroll 4
            for (size_t i = 0; i < count; i++) {
                const size_t a = (uint16_t)tokens[i], b = (uint32_t)tokens[i] >> 16;
                const size_t c = (uint16_t)(tokens[i] >> 32);
                put_bits(&writer,
                         ((uint64_t)bits[c] << lengths[b] | bits[b]) << lengths[a] | bits[a],
                         (unsigned)(lengths[a] + lengths[b] + lengths[c]));
            }
        }
    }
    end_piece(&writer, &self->codes, stream);
    return WRITTEN;
}

#ifdef __x86_64__
/* Wider vectors, and shifts that take their count from any register. */
static __attribute__((target("avx2,bmi2"))) verdict append_pixels_with_avx2(pixel_coder *self,
                                                                            gf_bytes *stream)
{
    return append_pixels(self, stream);
}
#endif

static verdict append_pixels_quickly(pixel_coder *self, gf_bytes *stream)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2"))
        return append_pixels_with_avx2(self, stream);
#endif
    return append_pixels(self, stream);
}

bool gf_deflate_rgb(gf_deflater *deflater, gf_span rows, size_t stride, gf_bytes *stream,
                    gf_error *error)
{
    if (rows.size <= MOST_BYTES) {
        const size_t distances = (rows.size / RGB + 1) * sizeof(uint16_t);
        if (!gf_bytes_reserve(&deflater->pixels, sizeof(pixel_coder) + distances, error) ||
            !make_room(rows, stream, error))
            return false;
        pixel_coder *self = (pixel_coder *)deflater->pixels.data;
        self->rows = rows;
        self->stride = stride;
        self->width = stride / RGB;
        const verdict found = append_pixels_quickly(self, stream);
        if (found != BETTER_SEARCHED)
            return found == WRITTEN || gf_deflate_literals(deflater, rows, 0, stream, error);
    }
    return gf_deflate_piece(deflater, rows, 1, stream, error);
}
