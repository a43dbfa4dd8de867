/* Large medians, at a cost that hardly grows with the window (Perreault and Hebert, "Median
 * filtering in constant time"). Each column has a histogram that slides down, and their sum slides
 * along the row. The histograms are cumulative, so the median's bin is the number of bins that hold
 * no more than half of the window, and any slice of bins shows by itself whether it has the median.
 * Only that slice of the sum is kept up to date.
 *
 * A byte is its own bin. Wider keys are sorted, a patch at a time, and dealt out in order into
 * equally full bins. The median is then found among the few keys of its bin. */
#include "cpu/simd/median.h"

enum {
    BINS = 256,
    /* A slice is a vector of bins. They overlap, so that a median does not dither between two. */
    SLICE_STEP = VECTOR_BYTES / 2,
    SLICES = BINS / SLICE_STEP - 1,
    LEAST_PATCH_SIDE = 128,
    SCAN = 64, /* places that are tested at once */
};

typedef struct {
    uint8_t up_to[BINS]; /* for each bin, the samples in it and below it */
    uint8_t unused[64];  /* an odd number of cache lines spreads a slice over all the sets */
} column_histogram;

/* A window's counts, less the median's rank + 1: negative for the bins below the median's. The bins
 * are split as the low and high bytes of 16-bit numbers, which needs no shuffle. */
typedef struct {
    words excess[2];
} slice;

/* Each slice as it was when it was last used in this row, and where that was. */
typedef struct {
    slice slices[SLICES];
    int x[SLICES];
} window_histogram;

typedef struct {
    const rank_job *job;
    int size;   /* of the window */
    int width;  /* with the border */
    int height; /* likewise */
    size_t pitch;
    uint8_t *keys;
    uint8_t *medians;
    uint8_t *bins; /* of one channel's samples */
    ptrdiff_t bin_step;
    ptrdiff_t bin_pitch;
    column_histogram *columns;

    /* For wider keys, in ascending order. */
    int per_bin;
    uint64_t *sorted; /* key << 32 | y << 16 | x */
    uint64_t *spare;
    uint16_t *xs;
    uint16_t *ys;
} patch;

static int patch_side(const rank_job *job)
{
    return gf_max(2 * job->window.radius, LEAST_PATCH_SIDE);
}

/* A patch's arrays, in the order that they lie in a workspace. */
enum {
    KEYS,
    MEDIANS,
    BIN_NUMBERS,
    COLUMNS,
    SORTED,
    SPARE,
    XS,
    YS,
    ARRAYS
};

/* For so many results, but without its arrays. Finds where each starts, and where the last ends. */
static patch measure_patch(const rank_job *job, int width, int height, size_t starts[ARRAYS + 1])
{
    const int border = 2 * job->window.radius;
    patch self = {job, border + 1, width + border, height + border,
                  .pitch = key_pitch(job, width + border)};
    const size_t area = (size_t)self.width * (size_t)self.height;
    const size_t places = job->type == GF_U8 ? 0 : area + SCAN;
    const size_t sizes[ARRAYS] = {
        [KEYS] = self.pitch * (size_t)self.height,
        [MEDIANS] = self.pitch * (size_t)height,
        [BIN_NUMBERS] = places,
        [COLUMNS] = (size_t)self.width * sizeof *self.columns,
        [SORTED] = places * sizeof *self.sorted,
        [SPARE] = places * sizeof *self.spare,
        [XS] = places * sizeof *self.xs,
        [YS] = places * sizeof *self.ys,
    };
    starts[0] = 0;
    for (int i = 0; i < ARRAYS; i++)
        starts[i + 1] = starts[i] + gf_round_up(sizes[i], 64);
    self.per_bin = (int)gf_divide_up(area, BINS);
    return self;
}

static patch lay_out_patch(const rank_job *job, int width, int height, uint8_t *memory)
{
    size_t starts[ARRAYS + 1];
    patch self = measure_patch(job, width, height, starts);
    self.keys = memory + starts[KEYS];
    self.medians = memory + starts[MEDIANS];
    self.bins = memory + starts[BIN_NUMBERS];
    self.columns = (column_histogram *)(memory + starts[COLUMNS]);
    self.sorted = (uint64_t *)(memory + starts[SORTED]);
    self.spare = (uint64_t *)(memory + starts[SPARE]);
    self.xs = (uint16_t *)(memory + starts[XS]);
    self.ys = (uint16_t *)(memory + starts[YS]);
    return self;
}

/* A radix sort by bytes. Their number is even, so the result is back in `sorted`. */
INLINE void sort_keys(const patch *self, int channel, size_t key_size)
{
    uint32_t starts[sizeof(uint32_t)][BINS] = {{0}};
    const size_t pixel = key_bytes(self->job, 1);
    uint64_t *from = self->sorted;
    uint64_t *to = self->spare;
    size_t count = 0;
    for (uint32_t y = 0, width = (uint32_t)self->width; y < (uint32_t)self->height; y++) {
        const uint8_t *next = self->keys + y * self->pitch + (size_t)channel * key_size;
        for (uint32_t x = 0; x < width; x++, next += pixel) {
            const uint32_t key = key_size == 2 ? *(const uint16_t *)next : *(const uint32_t *)next;
            from[count++] = (uint64_t)key << 32 | y << 16 | x;
            for (size_t digit = 0; digit < key_size; digit++)
                starts[digit][key >> 8 * digit & 0xFF]++;
        }
    }
    for (size_t digit = 0; digit < key_size; digit++) {
        uint32_t *next = starts[digit];
        for (uint32_t value = 0, total = 0; value < BINS; value++) {
            total += next[value];
            next[value] = total - next[value];
        }
        for (size_t i = 0; i < count; i++)
            to[next[from[i] >> (32 + 8 * digit) & 0xFF]++] = from[i];
        uint64_t *const emptied = from;
        from = to;
        to = emptied;
    }
}

INLINE void fill_bins(patch *self, gf_sample type, int channel)
{
    if (type == GF_U8) {
        self->bins = self->keys + channel;
        self->bin_step = self->job->to->channels;
        self->bin_pitch = (ptrdiff_t)self->pitch;
        return;
    }
    self->bin_step = 1;
    self->bin_pitch = self->width;
    sort_keys(self, channel, gf_sample_size(type));
    const int area = self->width * self->height;
    for (int i = 0; i < area; i++) {
        self->xs[i] = (uint16_t)self->sorted[i];
        self->ys[i] = (uint16_t)(self->sorted[i] >> 16);
    }
    for (int bin = 0, i = 0; bin < BINS; bin++)
        for (const int end = gf_min(i + self->per_bin, area); i < end; i++)
            self->bins[self->ys[i] * self->bin_pitch + self->xs[i]] = (uint8_t)bin;
}

/* 0, 1, 2 and so on. */
INLINE octets counting(void)
{
    octets numbers;
    for (int i = 0; i < VECTOR_BYTES; i++)
        numbers[i] = (uint8_t)i;
    return numbers;
}

/* In the vector of bins from `first` on. A comparison gives -1 where it holds. */
INLINE void exchange_sample(uint8_t *counts, int first, octets numbers, uint8_t entering,
                            uint8_t leaving)
{
    const octets bins = numbers + (uint8_t)first;
    store_octets(counts + first, load_octets(counts + first) - (octets)(bins >= entering) +
                                     (octets)(bins >= leaving));
}

/* Only the bins between the two samples change. Those are few for the bytes of a photo, but sorting
 * spreads noise over all the bins, and then a test would only be mispredicted. */
INLINE void slide_columns(const patch *self, gf_sample type, int entering_row, int leaving_row)
{
    const uint8_t *entering = self->bins + entering_row * self->bin_pitch;
    const uint8_t *leaving = self->bins + leaving_row * self->bin_pitch;
    const octets numbers = counting();
    for (int x = 0; x < self->width; x++) {
        const uint8_t in = entering[x * self->bin_step];
        const uint8_t out = leaving[x * self->bin_step];
        uint8_t *counts = self->columns[x].up_to;
        const int first = gf_min(gf_min(in, out), BINS - VECTOR_BYTES);
        if (type == GF_U8 && gf_max(in, out) - first <= VECTOR_BYTES) {
            exchange_sample(counts, first, numbers, in, out);
            continue;
        }
        UNROLLED
        for (int bin = 0; bin < BINS; bin += VECTOR_BYTES)
            exchange_sample(counts, bin, numbers, in, out);
    }
}

/* Each starts as if its first sample filled it, and the others then replace that. */
INLINE void fill_columns(const patch *self, gf_sample type)
{
    const octets numbers = counting();
    for (int x = 0; x < self->width; x++)
        for (int bin = 0; bin < BINS; bin += VECTOR_BYTES)
            store_octets(self->columns[x].up_to + bin,
                         (octets)(numbers + (uint8_t)bin >= self->bins[x * self->bin_step]) &
                             (uint8_t)self->size);
    for (int y = 1; y < self->size; y++)
        slide_columns(self, type, y, 0);
}

INLINE words slice_of(const patch *self, int x, int number)
{
    return (words)load_octets(self->columns[x].up_to + (ptrdiff_t)number * SLICE_STEP);
}

INLINE void slide_slice(slice *sums, words entering, words leaving)
{
    sums->excess[0] += (entering & 0xFF) - (leaving & 0xFF);
    sums->excess[1] += (entering >> 8) - (leaving >> 8);
}

INLINE slice add_up(const patch *self, int number, int x)
{
    const words empty = (words){0} - (uint16_t)(self->size * self->size / 2 + 1);
    slice sums = {{empty, empty}};
    for (int i = x; i < x + self->size; i++)
        slide_slice(&sums, slice_of(self, i, number), (words){0});
    return sums;
}

/* Slides a slice on to the window at `x`, or adds it up afresh if that is less work. */
INLINE slice catch_up(const patch *self, const window_histogram *window, int number, int x)
{
    if (2 * (x - window->x[number]) >= self->size)
        return add_up(self, number, x);
    slice sums = window->slices[number];
    for (int i = window->x[number]; i < x; i++)
        slide_slice(&sums, slice_of(self, i + self->size, number), slice_of(self, i, number));
    return sums;
}

#if VECTOR_BYTES == 16
/* It must fit 16 bits: the product's top 16 are the sum of four such numbers. */
INLINE uint64_t sum_of_words(words numbers)
{
    uint64_t halves[2];
    memcpy(halves, &numbers, sizeof halves);
    return (halves[0] + halves[1]) * 0x0001000100010001U >> 48;
}
#endif

/* A bit for each negative number of two vectors, in order. */
INLINE uint64_t negatives(words low, words high)
{
#if VECTOR_BYTES == 64
    return _mm512_kunpackd(_mm512_movepi16_mask((__m512i)high), _mm512_movepi16_mask((__m512i)low));
#elif VECTOR_BYTES == 32
    /* Packing works within each half of a register. */
    const __m256i bytes = _mm256_packs_epi16((__m256i)low, (__m256i)high);
    return (unsigned)_mm256_movemask_epi8(_mm256_permute4x64_epi64(bytes, 0xD8));
#else
    const words bits = {1, 2, 4, 8, 16, 32, 64, 128};
    return sum_of_words((low >> 15) * bits + (high >> 15) * (bits << 8));
#endif
}

INLINE int count_negative(const slice *sums)
{
#if VECTOR_BYTES == 64
    const __m512i bytes = _mm512_packs_epi16((__m512i)sums->excess[0], (__m512i)sums->excess[1]);
    return __builtin_popcountll(_mm512_movepi8_mask(bytes));
#elif VECTOR_BYTES == 32
    const __m256i bytes = _mm256_packs_epi16((__m256i)sums->excess[0], (__m256i)sums->excess[1]);
    return __builtin_popcount((unsigned)_mm256_movemask_epi8(bytes));
#else
    return (int)sum_of_words((sums->excess[0] >> 15) + (sums->excess[1] >> 15));
#endif
}

/* Negative for the places from `i` on that lie outside the window whose top left is (x, y): their
 * distance from one of its four sides is. */
INLINE words outside(const patch *self, ptrdiff_t i, int x, int y)
{
    const words across = (words)load_octets((const uint8_t *)(self->xs + i)) - (uint16_t)x;
    const words down = (words)load_octets((const uint8_t *)(self->ys + i)) - (uint16_t)y;
    const uint16_t last = (uint16_t)(self->size - 1);
    return across | down | (last - across) | (last - down);
}

/* The position of the `nth` set bit, from 1. It halves the range without a branch, as none could be
 * predicted. */
INLINE int nth_bit(uint64_t bits, int nth)
{
    int position = 0;
    UNROLLED
    for (int width = 32; width > 0; width /= 2)
        position += __builtin_popcountll(bits << (64 - position - width)) < nth ? width : 0;
    return position;
}

/* The `nth` key of that window, from 1, counted from place `i` on. */
INLINE uint32_t nth_key_inside(const patch *self, ptrdiff_t i, int nth, int x, int y)
{
    for (;; i += SCAN) {
        uint64_t inside = UINT64_MAX;
        UNROLLED
        for (int j = 0; j < SCAN; j += VECTOR_BYTES)
            inside ^=
                negatives(outside(self, i + j, x, y), outside(self, i + j + VECTOR_BYTES / 2, x, y))
                << j;
        const int count = __builtin_popcountll(inside);
        if (count >= nth)
            return (uint32_t)(self->sorted[i + nth_bit(inside, nth)] >> 32);
        nth -= count;
    }
}

/* The median is in `bin`, which is number `below` of its slice. */
INLINE void write_median(const patch *self, gf_sample type, const slice *sums, int bin, int below,
                         int x, int y, uint8_t *to)
{
    if (type == GF_U8) {
        *to = (uint8_t)bin;
        return;
    }
    int16_t excess[2][VECTOR_BYTES / 2];
    memcpy(excess, sums->excess, sizeof excess);
    const int half = (below - 1 + (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)) % 2;
    const int nth = bin == 0 ? self->size * self->size / 2 + 1 : -excess[half][(below - 1) / 2];
    const uint32_t key = nth_key_inside(self, (ptrdiff_t)bin * self->per_bin, nth, x, y);
    if (type == GF_U16)
        *(uint16_t *)to = (uint16_t)key;
    else
        *(uint32_t *)to = key;
}

/* `first` is the slice that the row before began with, and becomes this row's. */
INLINE void find_row_of_medians(const patch *self, gf_sample type, int y, int *first, uint8_t *to,
                                size_t pixel)
{
    window_histogram window;
    for (int i = 0; i < SLICES; i++)
        window.x[i] = -self->size;
    const int count = self->width - self->size + 1;
    const ptrdiff_t span = self->size * (ptrdiff_t)sizeof(column_histogram);
    int number = *first;
    slice sums = add_up(self, number, 0);
    for (int x = 0;;) {
        /* Whether a median is in a slice's first bin, only the slice before can tell. */
        const int least = number > 0;
        const uint8_t *leaving = self->columns[x].up_to + (ptrdiff_t)number * SLICE_STEP;
        int below = count_negative(&sums);
        for (; below >= least && below < VECTOR_BYTES; below = count_negative(&sums)) {
            write_median(self, type, &sums, number * SLICE_STEP + below, below, x, y, to);
            if (++x == count)
                return;
            slide_slice(&sums, (words)load_octets(leaving + span), (words)load_octets(leaving));
            leaving += sizeof(column_histogram);
            to += pixel;
        }
        window.slices[number] = sums;
        window.x[number] = x;
        number += below ? 1 : -1;
        *first = x == 0 ? number : *first;
        sums = catch_up(self, &window, number, x);
    }
}

INLINE void find_medians(gf_sample type, const patch *shared, int channel)
{
    patch self = *shared; /* which no store can alias */
    const size_t pixel = key_bytes(self.job, 1);
    fill_bins(&self, type, channel);
    fill_columns(&self, type);
    int first = 0;
    for (int y = 0; y + self.size <= self.height; y++) {
        if (y > 0)
            slide_columns(&self, type, y + self.size - 1, y - 1);
        uint8_t *to =
            self.medians + (size_t)y * self.pitch + (size_t)channel * gf_sample_size(type);
        find_row_of_medians(&self, type, y, &first, to, pixel);
    }
}

static void run_patches(const void *context, gf_rectangle tile, gf_workspace workspace)
{
    const rank_job *job = context;
    const int radius = job->window.radius;
    const size_t count = gf_divide_up((size_t)tile.height, (size_t)patch_side(job));
    const int most_rows = (int)gf_divide_up((size_t)tile.height, count);
    for (int top = tile.y; top < tile.y + tile.height; top += most_rows) {
        const int rows = gf_min(most_rows, tile.y + tile.height - top);
        const patch self = lay_out_patch(job, tile.width, rows, workspace.pointers);
        for (int y = 0; y < self.height; y++)
            load_keys(job, tile.x - radius, top - radius + y, self.width, workspace.floats,
                      self.keys + (size_t)y * self.pitch);
        for (int channel = 0; channel < job->to->channels; channel++)
            FOR_KEY_TYPE(job->type, find_medians, &self, channel);
        for (int y = 0; y < rows; y++)
            store_keys(job, self.medians + (size_t)y * self.pitch, tile.x, top + y, tile.width,
                       workspace.floats);
    }
}

bool GF_FOR_ISA(gf_median_by_histograms)(gf_lane *lane, const rank_job *job)
{
    const int side = patch_side(job);
    const gf_tiling tiling = {.tile_width = gf_min(side, job->to->width),
                              .least_rows = side,
                              .cost = 300.0 * (double)gf_sample_size(job->type),
                              .run = run_patches,
                              .job = job};
    size_t starts[ARRAYS + 1];
    measure_patch(job, tiling.tile_width, gf_min(side, job->to->rows), starts);
    return run_on_keys(lane, job, tiling, starts[ARRAYS]);
}
