/* Comes before the rank filters' files. They compare samples as keys: unsigned numbers in the order
 * of src/ops/rank.h. An integer sample is its key's top bits. What lies below them only breaks
 * ties, so it is left as it comes, which saves a mask. */

#define PER_WORD (4 / FROM_SIZE)
#define PIXEL_SIZE (CHANNELS * FROM_SIZE)
#define SPARE_BITS (32 - 8 * FROM_SIZE)

/* A float's bits ascend with its magnitude. So setting a clear sign bit, or else inverting all,
 * puts the negative ones below, in reverse. */
INLINE uint key_of_float(float value)
{
    return isnan(value) ? 0 : as_uint(value) ^ (as_uint(as_int(value) >> 31) | 1U << 31);
}

INLINE float float_of_key(uint key)
{
    return as_float(key ^ (((key >> 31) - 1) | 1U << 31));
}

/* A step of a sorting network. Intel's CPU compiler crashes on a long one of min() and max(). */
#define EXCHANGE(low, high, a, b) const uint low = a < b ? a : b, high = a < b ? b : a

/* Source sample `index` of loaded words. */
INLINE uint sample_key(const uint *words, int index)
{
    if (FROM_SIZE == 4)
        return key_of_float(as_float(words[index]));
    return words[index / PER_WORD] << (SPARE_BITS - index % PER_WORD * 8 * FROM_SIZE);
}

INLINE float sample_of_key(uint key)
{
    return FROM_SIZE == 4 ? float_of_key(key) : (float)(key >> SPARE_BITS);
}

/* Word `index` of the keys' samples, in the source's type. */
INLINE uint source_word(const uint *keys, int index)
{
    if (FROM_SIZE == 1)
        return as_uint(convert_uchar4(vload4(index, keys) >> 24));
    if (FROM_SIZE == 2)
        return as_uint(convert_ushort2(vload2(index, keys) >> 16));
    return as_uint(float_of_key(keys[index]));
}

/* Stores the keys of 4 or 16 pixels from pixel `x` on, which is a multiple of their number. */
INLINE void store_keys(__global uchar *row, int x, const uint *keys, int pixels)
{
    __global uchar *address = row + (long)x * CHANNELS * TO_SIZE;
    const int count = pixels * CHANNELS;
    if (TO_SIZE != FROM_SIZE) {
        float samples[16 * CHANNELS];
        UNROLL
        for (int i = 0; i < count; i++)
            samples[i] = sample_of_key(keys[i]);
        store_samples(address, samples, count);
    } else if (count / PER_WORD % 4 == 0) {
        UNROLL
        for (int i = 0; i < count / PER_WORD; i += 4)
            ((__global uint4 *)address)[i / 4] =
                (uint4)(source_word(keys, i), source_word(keys, i + 1), source_word(keys, i + 2),
                        source_word(keys, i + 3));
    } else {
        UNROLL
        for (int i = 0; i < count / PER_WORD; i++)
            ((__global uint *)address)[i] = source_word(keys, i);
    }
}
