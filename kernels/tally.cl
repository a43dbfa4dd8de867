/* Exact sums of brightness, as src/backend/tally.h lays them out. A work-item sums a batch of
 * pixels in registers, a work-group its batches in local memory, and the groups add up in global
 * memory. Only integers are added, so the order is of no account. The host defines GROUP, BINS and
 * BITS_PER_BIN. */

#define DEAL 4    /* pixels that are loaded at once */
#define DEALS 4   /* in a batch */
#define PER_BIN 3 /* sums of 64 bits */

/* The words of a gf_tally. */
enum {
    COUNT = 2 * PER_BIN * BINS,
    NANS,
    HIGHEST,
    LOWEST_NEGATED,
    WORDS
};

/* Of 64 bits, by 32: whoever makes the lower word wrap carries into the upper. */
#define ADD_WIDE(words, value)                                                                     \
    do {                                                                                           \
        const uint low = (uint)(value);                                                            \
        const uint carry = atomic_add(words, low) + low < low;                                     \
        atomic_add(words + 1, (uint)((value) >> 32) + carry);                                      \
    } while (0)

/* The value that a key stands for, as a number of its bin's units; 0 if it is not finite. */
INLINE int units_of(uint key, int *bin)
{
    *bin = 0;
    if (FROM_SIZE < 4)
        return key == NO_KEY ? 0 : key;
    const uint bits = (key >> 31 ? key : ~key) & 0x7FFFFFFFu, exponent = bits >> 23;
    /* Denormals have the unit of the least exponent, and no leading 1. */
    const uint place = max(exponent, 1u) - 1;
    const int units = (bits - (place << 23)) << place % BITS_PER_BIN;
    *bin = place / BITS_PER_BIN;
    return exponent == 255 ? 0 : key >> 31 ? units : -units;
}

INLINE void add_batch(const uint *keys, __local uint *tally)
{
    int units[DEAL * DEALS], bins[DEAL * DEALS];
    uint filled = 0;
    UNROLL
    for (int i = 0; i < DEAL * DEALS; i++) {
        units[i] = units_of(keys[i], &bins[i]);
        filled |= (uint)(units[i] != 0) << bins[i];
    }
    /* Pixels are mostly alike in size, so they fill few bins. */
    while (filled != 0) {
        const int bin = 31 - clz(filled);
        filled ^= 1u << bin;
        ulong sums[PER_BIN] = {0};
        UNROLL
        for (int i = 0; i < DEAL * DEALS; i++) {
            const long value = bins[i] == bin ? units[i] : 0;
            const ulong square = value * value;
            sums[0] += value;
            sums[1] += (uint)square;
            sums[2] += square >> 32;
        }
        UNROLL
        for (int i = 0; i < PER_BIN; i++)
            ADD_WIDE(tally + 2 * (PER_BIN * bin + i), sums[i]);
    }
}

/* `all` starts as zeros. */
__kernel GROUP_SIZE(GROUP, 1) void tally_pixels(SOURCE(from), uint width, uint rows,
                                                float hidden_alpha, uint bias, __global uint *all)
{
    __local uint tally[WORDS];
    const uint item = get_local_id(0);
    for (uint i = item; i < WORDS; i += GROUP)
        tally[i] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    const uint deals_per_row = (width + DEAL - 1) / DEAL, deals = deals_per_row * rows;
    uint count = 0, nans = 0, highest = 0, lowest_negated = 0;
    for (uint first = get_group_id(0) * GROUP * DEALS + item; first < deals;
         first += get_global_size(0) * DEALS) {
        uint keys[DEAL * DEALS];
        UNROLL
        for (int j = 0; j < DEALS; j++) {
            const uint number = first + j * GROUP, loaded = min(number, deals - 1);
            const uint y = loaded / deals_per_row, x = (loaded - y * deals_per_row) * DEAL;
            uint words[CHANNELS * FROM_SIZE];
            load_words(words, ROW(from, y) + x * (CHANNELS * FROM_SIZE), CHANNELS * FROM_SIZE,
                       FROM_SIZE);
            UNROLL
            for (int i = 0; i < DEAL; i++) {
                const bool visible =
                    number < deals && x + i < width &&
                    (!HAS_ALPHA || sample_in(words, i * CHANNELS + COLORS) > hidden_alpha);
                const uint key = visible ? key_in(words, i * CHANNELS) : NO_KEY;
                const uint score = key == NO_KEY ? 0 : key + bias;
                keys[j * DEAL + i] = key;
                count += key != NO_KEY;
                nans += visible && key == NO_KEY;
                highest = max(highest, score);
                lowest_negated = max(lowest_negated, -score);
            }
        }
        add_batch(keys, tally);
    }
    atomic_add(tally + COUNT, count);
    atomic_add(tally + NANS, nans);
    atomic_max(tally + HIGHEST, highest);
    atomic_max(tally + LOWEST_NEGATED, lowest_negated);
    barrier(CLK_LOCAL_MEM_FENCE);

    for (uint i = 2 * item; i < COUNT; i += 2 * GROUP) {
        const ulong sum = upsample(tally[i + 1], tally[i]);
        if (sum != 0)
            ADD_WIDE(all + i, sum);
    }
    if (item == 0) {
        atomic_add(all + COUNT, tally[COUNT]);
        atomic_add(all + NANS, tally[NANS]);
        atomic_max(all + HIGHEST, tally[HIGHEST]);
        atomic_max(all + LOWEST_NEGATED, tally[LOWEST_NEGATED]);
    }
}
