/* The k brightest pixels. A pixel's rank is 64 bits, its key and then its inverted index, so no two
 * are equal and ties need no care. Rank 0 is a pixel that is never listed.
 *
 * For small k the image is read once. Pixels are dealt round into cells, and cells into
 * buckets. The k-th best of the buckets' maxima is a threshold that at least k pixels reach, and,
 * because neighbours land in different buckets, rarely many more, even in a flat or blown-out
 * picture. Only the cells that reach it are read again, and those few pixels are put in order.
 *
 * For large k, radix selection finds the exact threshold, a digit a pass. */

#define IN_FLIGHT 4
#define DEAL 4 /* pixels that a work-item loads at once, each for a cell of its own */

/* As gf_hit. */
typedef struct {
    uint key;
    uint index;
    float color[3];
} hit;

/* With DISTINCT, a hash table holds the first index of each key. It starts as all ones, which is
 * the key of a NaN. */
#define EMPTY NO_KEY

typedef struct {
    __global const uchar *top;
    int pitch;
    uint width;
    uint deals_per_row;
    uint deals;
    uint4 indices; /* origin, step in x, step in y, and the mask that --darkest inverts keys by */
    float least_alpha;
    __global uint *table; /* pairs of key and index */
    int table_bits;
} picture;

#define PICTURE                                                                                    \
    SOURCE(from), uint width, uint rows, uint4 indices, float least_alpha, __global uint *table,   \
        int table_bits
#define DEALS_PER_ROW ((width + DEAL - 1) / DEAL)
#define THE_PICTURE                                                                                \
    {                                                                                              \
        ROW(from, 0), from_pitch, width, DEALS_PER_ROW, DEALS_PER_ROW *rows, indices, least_alpha, \
            table, table_bits                                                                      \
    }

typedef struct {
    uint words[CHANNELS * FROM_SIZE];
    uint x, y;
} deal;

INLINE void load_deal(deal *pixels, picture image, uint number)
{
    pixels->y = number / image.deals_per_row;
    pixels->x = (number - pixels->y * image.deals_per_row) * DEAL;
    load_words(pixels->words,
               image.top + (long)pixels->y * image.pitch + pixels->x * (CHANNELS * FROM_SIZE),
               CHANNELS * FROM_SIZE, FROM_SIZE);
}

INLINE uint index_of(picture image, const deal *pixels, int i)
{
    return image.indices.x + (pixels->x + i) * image.indices.y + pixels->y * image.indices.z;
}

/* The key before --darkest, or EMPTY for a pixel that is never listed. */
INLINE uint key_of(picture image, const deal *pixels, int i)
{
    const uint *words = pixels->words;
    const int first = i * CHANNELS;
    const uint key = key_in(words, first);
    const bool visible = !HAS_ALPHA || sample_in(words, first + COLORS) > image.least_alpha;
    return visible && pixels->x + i < image.width ? key : EMPTY;
}

/* Fibonacci hashing: the top bits of a product with 2^32 over the golden ratio. */
INLINE uint home_slot(picture image, uint key)
{
    return key * 0x9E3779B1u >> (32 - image.table_bits);
}

INLINE uint next_slot(picture image, uint slot)
{
    return (slot + 1) & ((1u << image.table_bits) - 1);
}

INLINE ulong rank_of(picture image, const deal *pixels, int i)
{
    const uint key = key_of(image, pixels, i), index = index_of(image, pixels, i);
    if (DISTINCT && key != EMPTY) {
        uint slot = home_slot(image, key);
        while (image.table[2 * slot] != key)
            slot = next_slot(image, slot);
        if (image.table[2 * slot + 1] != index)
            return 0;
    }
    return key == EMPTY ? 0 : upsample(key ^ image.indices.w, ~index);
}

INLINE ulong rank_of_hit(__global const hit *listed)
{
    return upsample(listed->key, ~listed->index);
}

/* Counts the pixel, and lists it if there is room. */
INLINE void append(const deal *pixels, int i, ulong rank, __global hit *hits, uint capacity,
                   __global uint *count)
{
    const uint place = atomic_inc(count);
    if (place >= capacity)
        return;
    hits[place].key = rank >> 32;
    hits[place].index = ~(uint)rank;
    UNROLL
    for (int c = 0; c < 3; c++)
        hits[place].color[c] = sample_in(pixels->words, i * CHANNELS + (COLORS < 3 ? 0 : c));
}

#define FOR_MY_DEALS(number)                                                                       \
    for (uint number = get_global_id(0); number < image.deals; number += get_global_size(0))

__kernel void note_first_indices(PICTURE)
{
    const picture image = THE_PICTURE;
    FOR_MY_DEALS (number) {
        deal pixels;
        load_deal(&pixels, image, number);
        uint previous = EMPTY;
        UNROLL
        for (int i = 0; i < DEAL; i++) {
            const uint key = key_of(image, &pixels, i), index = index_of(image, &pixels, i);
            /* In a flat picture all would queue for one slot; most can see that they are late. */
            const bool follows_twin = key == previous && (int)indices.y > 0;
            previous = key;
            if (key == EMPTY || follows_twin)
                continue;
            for (uint slot = home_slot(image, key);; slot = next_slot(image, slot)) {
                const uint owner = atomic_cmpxchg(table + 2 * slot, EMPTY, key);
                if (owner == EMPTY || owner == key) {
                    atomic_min(table + 2 * slot + 1, index);
                    break;
                }
            }
        }
    }
}

/* Small k. Pixel i of deal d belongs to cell (d * DEAL + i) % cell_count, and that to bucket
 * cell % bucket_count. Both counts are multiples of DEAL. */

__kernel void cell_maxima(PICTURE, __global ulong4 *cells, uint cell_count)
{
    const picture image = THE_PICTURE;
    const uint item = get_global_id(0), stride = cell_count / DEAL;
    if (item >= stride)
        return;
    ulong best[DEAL] = {0};
    /* Several loads in flight. Past the end they repeat this work-item's first deal. */
    for (uint first = item; first < image.deals; first += IN_FLIGHT * stride) {
        deal pixels[IN_FLIGHT];
        UNROLL
        for (int j = 0; j < IN_FLIGHT; j++) {
            const uint number = first + j * stride;
            load_deal(&pixels[j], image, number < image.deals ? number : item);
        }
        UNROLL
        for (int j = 0; j < IN_FLIGHT; j++) {
            UNROLL
            for (int i = 0; i < DEAL; i++)
                best[i] = max(best[i], rank_of(image, &pixels[j], i));
        }
    }
    cells[item] = vload4(0, best);
}

/* Also starts the list of candidates afresh. */
__kernel void bucket_maxima(__global const ulong *restrict cells, uint cells_per_bucket,
                            __global ulong *restrict buckets, uint bucket_count,
                            __global uint *count, __global ulong *threshold)
{
    const uint bucket = get_global_id(0);
    if (bucket >= bucket_count)
        return;
    ulong best = 0;
#pragma unroll 32
    for (uint i = 0; i < cells_per_bucket; i++)
        best = max(best, cells[i * bucket_count + bucket]);
    buckets[bucket] = best;
    if (bucket == 0) {
        *count = 0;
        *threshold = 1;
    }
}

/* Adds up the group's shares. The result is valid in every work-item. */
INLINE uint group_total(uint share, __local uint *total)
{
    if (get_local_id(0) == 0)
        *total = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(total, share);
    barrier(CLK_LOCAL_MEM_FENCE);
    return *total;
}

/* A group a bucket: it counts the better buckets, and the k-th sets the threshold. */
__kernel GROUP_SIZE(GROUP, 1) void find_threshold(__global const ulong *restrict buckets, uint k,
                                                  __global ulong *threshold)
{
    __local uint total;
    const ulong mine = buckets[get_group_id(0)];
    uint better = 0;
#pragma unroll 8
    for (uint i = get_local_id(0); i < (uint)get_num_groups(0); i += GROUP)
        better += buckets[i] > mine;
    if (group_total(better, &total) == k - 1 && mine != 0 && get_local_id(0) == 0)
        *threshold = mine;
}

/* A group a bucket: all its work-items search each cell that reaches the threshold. */
__kernel GROUP_SIZE(GROUP, 1) void gather_cells(PICTURE, __global const ulong *cells,
                                                uint cell_count, __global const ulong *buckets,
                                                __global const ulong *threshold, __global hit *hits,
                                                uint capacity, __global uint *count)
{
    __local uint reaching[MOST_CELLS_PER_BUCKET];
    __local uint reaching_count;
    const picture image = THE_PICTURE;
    const uint bucket = get_group_id(0), item = get_local_id(0);
    const uint bucket_count = get_num_groups(0), stride = cell_count / DEAL;
    const ulong least = *threshold;
    if (item == 0)
        reaching_count = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (buckets[bucket] >= least)
        for (uint cell = item * bucket_count + bucket; cell < cell_count;
             cell += GROUP * bucket_count)
            if (cells[cell] >= least)
                reaching[atomic_inc(&reaching_count)] = cell;
    barrier(CLK_LOCAL_MEM_FENCE);

    for (uint n = 0; n < reaching_count; n++) {
        for (uint number = reaching[n] / DEAL + item * stride; number < image.deals;
             number += GROUP * stride) {
            deal pixels;
            load_deal(&pixels, image, number);
            UNROLL
            for (int i = 0; i < DEAL; i++)
                if (i == bucket % DEAL && rank_of(image, &pixels, i) >= least)
                    append(&pixels, i, rank_of(image, &pixels, i), hits, capacity, count);
        }
    }
}

/* A group a candidate: the number of better ones is its place. There are as many groups as the
 * list has room for. */
__kernel GROUP_SIZE(GROUP, 1) void order_hits(__global const hit *restrict candidates,
                                              __global const uint *count, uint k,
                                              __global hit *restrict hits)
{
    __local uint total;
    const uint mine = get_group_id(0), listed = min(*count, (uint)get_num_groups(0));
    uint better = 0;
    if (mine < listed)
        for (uint i = get_local_id(0); i < listed; i += GROUP)
            better += rank_of_hit(candidates + i) > rank_of_hit(candidates + mine);
    const uint place = group_total(better, &total);
    if (mine < listed && place < k && get_local_id(0) == 0)
        hits[place] = candidates[mine];
}

/* Large k. */

/* Among the ranks from `least` to `most`, counts each value of the digit at `shift`. */
__kernel GROUP_SIZE(GROUP, 1) void count_digits(PICTURE, ulong least, ulong most, int shift,
                                                __global uint *histogram)
{
    __local uint counts[DIGITS];
    const picture image = THE_PICTURE;
    for (int i = get_local_id(0); i < DIGITS; i += GROUP)
        counts[i] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    FOR_MY_DEALS (number) {
        deal pixels;
        load_deal(&pixels, image, number);
        UNROLL
        for (int i = 0; i < DEAL; i++) {
            const ulong rank = rank_of(image, &pixels, i);
            if (rank != 0 && rank >= least && rank <= most)
                atomic_inc(counts + (rank >> shift) % DIGITS);
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = get_local_id(0); i < DIGITS; i += GROUP)
        if (counts[i] != 0)
            atomic_add(histogram + i, counts[i]);
}

__kernel void gather_all(PICTURE, ulong least, __global hit *hits, uint capacity,
                         __global uint *count)
{
    const picture image = THE_PICTURE;
    FOR_MY_DEALS (number) {
        deal pixels;
        load_deal(&pixels, image, number);
        UNROLL
        for (int i = 0; i < DEAL; i++) {
            const ulong rank = rank_of(image, &pixels, i);
            if (rank != 0 && rank >= least)
                append(&pixels, i, rank, hits, capacity, count);
        }
    }
}
