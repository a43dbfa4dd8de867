/* Reads Huffman symbols from a scan without stuffed bytes, from any bit on. Zeros follow the scan,
 * for the words that are read ahead. */

typedef struct {
    __global const uint *words;
    uint position;
    uint current; /* the word that holds that bit */
    uint next;
    uint ahead; /* not swapped yet, so that nothing waits for its load */
} bit_reader;

INLINE bit_reader read_from(__global const uchar *bits, uint position)
{
    __global const uint *words = (__global const uint *)bits;
    const uint word = position / 32;
    return (bit_reader){words, position, swap_bytes(words[word]), swap_bytes(words[word + 1]),
                        words[word + 2]};
}

/* The next 32 bits, which hold any code with its value. */
INLINE uint peek(const bit_reader *reader)
{
    return (uint)(upsample(reader->current, reader->next) << (reader->position % 32) >> 32);
}

INLINE void skip(bit_reader *reader, uint length)
{
    const bool leaves_word = reader->position % 32 + length >= 32;
    reader->position += length;
    if (leaves_word) {
        reader->current = reader->next;
        reader->next = swap_bytes(reader->ahead);
        reader->ahead = reader->words[reader->position / 32 + 2];
    }
}

/* The GF_MEANING of the code that `bits` begin with. */
INLINE uint look_up(__global const gf_code_lookup *lookup, uint bits)
{
    const uint quick = lookup->quick[bits >> (32 - GF_QUICK_BITS)];
    if (quick)
        return quick;
    const int lengths = GF_LONGEST_CODE - GF_QUICK_BITS;
    int passed = 0;
    UNROLL
    for (int i = 0; i < lengths; i++)
        passed += bits >> 16 >= lookup->limits[i];
    if (passed == lengths)
        return 0;
    const uint code = bits >> (31 - GF_QUICK_BITS - passed);
    return lookup->listed[(code + lookup->offsets[passed]) % 256];
}

/* The value behind that code. One whose first bit is clear is negative, and counts up from
 * -(2^size - 1). */
INLINE int value_of(uint meaning, uint bits)
{
    const int all = (1 << GF_SIZE_OF(meaning)) - 1;
    const int value = bits >> (32 - GF_LENGTH_OF(meaning)) & all;
    return value > all >> 1 ? value : value - all;
}
