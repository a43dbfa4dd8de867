/* Each scan has a reader of its own, and all move down the picture together: a row of MCUs goes
 * through one scan after another while it is in the cache. Threads take a row each, and follow one
 * another through the scans. */
#include "codec/jpeg/scan/progressive.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/integers.h"
#include "codec/jpeg/jpeg.h"

enum {
    SIXTEEN_ZEROS = 15,
    /* After a refill and a refining symbol, this many bits still leave enough for a look-up. */
    BITS_AT_ONCE = 56 - (GF_LONGEST_CODE + 1) - GF_QUICK_BITS,
};

/* Where a scan stands. */
typedef struct {
    gf_bit_reader reader;
    size_t interval;    /* the next one */
    size_t units_left;  /* of the present one */
    unsigned empty_run; /* blocks still to come in which nothing new starts: the "EOB run" */
    unsigned predictions[3];
    bool has_junk;
} cursor;

typedef struct {
    cursor place;
    int rows_done; /* under the lock */
} scan_state;

typedef struct mcu_row {
    struct mcu_row *next_spare;
    uint64_t *nonzero; /* for each block, a bit for each AC value in zigzag order */
    _Alignas(64) gf_jpeg_block blocks[];
} mcu_row;

typedef struct {
    const gf_jpeg_frame *frame;
    const gf_scan_list *list;
    gf_scan_ending *ending;
    gf_jpeg_geometry geometry;
    size_t scan_count;
    scan_state *states;
    uint8_t places[2 * GF_DCT_AREA];

    pthread_mutex_t lock; /* for the rest */
    pthread_cond_t changed;
    int rows_taken, rows_done;
    bool failed;
    gf_error error;
    mcu_row *spare;
    mcu_row *rows[];
} progressive;

static size_t row_blocks(const gf_jpeg_geometry *geometry)
{
    return gf_round_up((size_t)geometry->mcus_across, GF_MCUS_AT_ONCE) *
           (size_t)geometry->mcu_blocks;
}

static size_t row_size(const gf_jpeg_geometry *geometry)
{
    return sizeof(mcu_row) + row_blocks(geometry) * (sizeof(gf_jpeg_block) + sizeof(uint64_t));
}

size_t gf_progressive_memory(const gf_jpeg_frame *frame)
{
    const gf_jpeg_geometry geometry = gf_jpeg_geometry_of(frame);
    return 2 * row_size(&geometry);
}

/* Two shifts, since `count` may be 0. */
GF_INLINE uint64_t take_bits(gf_bit_reader *reader, unsigned count)
{
    const uint64_t bits = reader->bits >> 1 >> (63 - count);
    gf_drop_bits(reader, count);
    return bits;
}

GF_INLINE bool decode_dc(cursor *at, const gf_scan *scan, int member, int16_t *block)
{
    if (scan->refines) {
        gf_refill(&at->reader);
        block[0] = (int16_t)(block[0] | (int)take_bits(&at->reader, 1) << scan->shift);
        return true;
    }
    const gf_symbol symbol = gf_peek_symbol(&at->reader, &scan->codes[member]);
    at->predictions[member] += (unsigned)gf_take_value(&at->reader, symbol.length, symbol.mask);
    block[0] = (int16_t)(at->predictions[member] << scan->shift);
    return symbol.length;
}

/* A symbol without a value, but for sixteen zeros, starts a run of blocks, this one included. */
GF_INLINE bool starts_empty_run(cursor *at, gf_symbol symbol)
{
    if (symbol.mask || symbol.zeros == SIXTEEN_ZEROS)
        return false;
    gf_drop_bits(&at->reader, symbol.length);
    at->empty_run = (1U << symbol.zeros) + (unsigned)take_bits(&at->reader, symbol.zeros);
    return true;
}

GF_INLINE bool begin_values(cursor *at, const gf_scan *scan, const uint8_t *places, int16_t *block,
                            uint64_t *nonzero)
{
    uint64_t begun = 0;
    for (int k = scan->first; !at->empty_run && k <= scan->last; k++) {
        const gf_symbol symbol = gf_peek_symbol(&at->reader, scan->codes);
        if (!symbol.length)
            return false;
        if (starts_empty_run(at, symbol))
            break;
        k += symbol.zeros;
        const int value = gf_take_value(&at->reader, symbol.length, symbol.mask);
        if (value) {
            block[places[k]] = (int16_t)((unsigned)value << scan->shift);
            begun |= (uint64_t)1 << gf_min(k, GF_LAST_PLACE);
        }
    }
    at->empty_run -= at->empty_run > 0;
    *nonzero |= begun;
    return true;
}

/* Appends a bit for each of the `places`. */
GF_INLINE uint64_t take_corrections(gf_bit_reader *reader, uint64_t places, uint64_t corrections)
{
    unsigned count = (unsigned)__builtin_popcountll(places);
    for (; __builtin_expect(count > BITS_AT_ONCE, 0); count -= BITS_AT_ONCE) {
        corrections = corrections << BITS_AT_ONCE | take_bits(reader, BITS_AT_ONCE);
        gf_refill(reader);
    }
    return corrections << count | take_bits(reader, count);
}

/* x & (x - 1) drops the lowest bit. Short runs are the rule, and are chosen without a branch. */
GF_INLINE uint64_t drop_lowest(uint64_t bits, unsigned count)
{
    for (; count > 3; count--)
        bits &= bits - 1;
    bits &= bits - (count > 0);
    bits &= bits - (count > 1);
    return bits & (bits - (count > 2));
}

/* A run of zeros passes over the values that have begun, and each of those has its next bit there.
 * Masks of both kinds of place stand in for a walk along the block. */
GF_INLINE bool refine_values(cursor *at, const gf_scan *scan, const uint8_t *places, int16_t *block,
                             uint64_t *nonzero)
{
    const uint64_t band = UINT64_MAX << scan->first & UINT64_MAX >> (GF_LAST_PLACE - scan->last);
    const uint64_t old = *nonzero & band;
    const int bit = 1 << scan->shift;
    uint64_t ahead = at->empty_run ? 0 : band, corrections = 0, begun = 0, unread = old;
    while (ahead) {
        const gf_symbol symbol = gf_peek_symbol(&at->reader, scan->codes);
        if (!symbol.length || symbol.mask > 1)
            return false;
        if (starts_empty_run(at, symbol))
            break;
        const int value = gf_take_value(&at->reader, symbol.length, symbol.mask);
        const uint64_t zeros = drop_lowest(ahead & ~old, symbol.zeros);
        /* The lowest of those and all below it; everything, if there is none. */
        const uint64_t passed = zeros ^ (zeros - 1);
        corrections = take_corrections(&at->reader, unread & passed, corrections);
        unread &= ~passed;
        ahead &= ~passed;
        if (value) {
            const int k = zeros ? __builtin_ctzll(zeros) : gf_min(scan->last + 1, GF_LAST_PLACE);
            block[places[k]] = (int16_t)(value * bit);
            begun |= (uint64_t)1 << k;
        }
    }
    at->empty_run -= at->empty_run > 0;
    gf_refill(&at->reader);
    corrections = take_corrections(&at->reader, unread, corrections);
    *nonzero |= begun;
    /* The first correction goes to the top. A set one moves its value away from zero. */
    corrections <<= -__builtin_popcountll(old) & 63;
    for (uint64_t left = old; corrections; left &= left - 1, corrections <<= 1) {
        int16_t *value = &block[places[__builtin_ctzll(left)]];
        const int step = bit & ~*value & -(int)(corrections >> 63), sign = *value >> 15;
        *value = (int16_t)(*value + ((step ^ sign) - sign));
    }
    return true;
}

static const size_t *bounds_of(const progressive *self, size_t interval)
{
    return (const size_t *)self->list->bounds.data + interval;
}

/* Negative once the present interval has been overrun. */
GF_INLINE ptrdiff_t bits_left(const progressive *self, const cursor *at)
{
    return (ptrdiff_t)(8 * *bounds_of(self, at->interval) -
                       gf_bits_read(&at->reader, self->list->data.data));
}

GF_INLINE bool decode_dcs(const progressive *self, cursor *at, const gf_scan *scan,
                          gf_jpeg_block *mcu)
{
    const int luma_blocks = self->geometry.luma_blocks;
    bool ok = true;
    for (int member = 0; member < scan->component_count; member++) {
        const int c = scan->components[member];
        for (int b = c ? luma_blocks + c - 1 : 0; b < luma_blocks + c; b++)
            ok &= decode_dc(at, scan, member, mcu[b]);
    }
    return ok;
}

/* One row of a scan's units. For a lone component, `first` is its block in the first MCU. */
GF_INLINE bool decode_units(const progressive *self, cursor *at, const gf_scan *scan, mcu_row *row,
                            int first, int units, gf_error *error)
{
    const bool lone = scan->component_count == 1;
    const int pairs = lone && scan->components[0] == 0 && self->frame->blocks_across == 2;
    for (int x = 0; x < units; x++, at->units_left--) {
        if (at->units_left == 0) {
            const bool has_junk = at->has_junk || bits_left(self, at) >= 8;
            *at = (cursor){
                gf_read_bits_from(self->list->data.data, 8 * *bounds_of(self, at->interval)),
                at->interval + 1, scan->restart_interval, .has_junk = has_junk};
        }
        const int b = (x >> pairs) * self->geometry.mcu_blocks + (x & pairs) + first;
        int16_t *block = row->blocks[b];
        if (!(!lone              ? decode_dcs(self, at, scan, row->blocks + b)
              : scan->first == 0 ? decode_dc(at, scan, 0, block)
              : scan->refines    ? refine_values(at, scan, self->places, block, &row->nonzero[b])
                                 : begin_values(at, scan, self->places, block, &row->nonzero[b])))
            return gf_fail_bad_code(error);
        if (bits_left(self, at) < 0)
            return gf_fail_early_marker(error);
    }
    return true;
}

static GF_WITH_BMI bool decode_scan(const progressive *self, size_t index, int y, mcu_row *row,
                                    gf_error *error)
{
    const gf_scan *scan = (const gf_scan *)self->list->scans.data + index;
    cursor at = self->states[index].place;
    if (y == 0)
        at = (cursor){
            gf_read_bits_from(self->list->data.data, 8 * *bounds_of(self, scan->first_interval)),
            scan->first_interval + 1,
            .units_left = scan->restart_interval ? scan->restart_interval : SIZE_MAX};
    int across, down;
    gf_scan_size(scan, self->frame, &across, &down);
    const int c = scan->component_count == 1 ? scan->components[0] : -1;
    const int rows = c == 0 ? self->frame->blocks_down : 1;
    for (int i = 0; i < rows && y * rows + i < down; i++) {
        const int first =
            c > 0 ? self->geometry.luma_blocks + c - 1 : i * self->frame->blocks_across;
        if (!decode_units(self, &at, scan, row, first, across, error))
            return false;
    }
    at.has_junk |= y == self->geometry.mcus_down - 1 && bits_left(self, &at) >= 8;
    self->states[index].place = at;
    return true;
}

/* With the lock held. Returns false if the whole has failed. */
static bool wait_for_rows(progressive *self, const int *rows_done, int rows)
{
    while (!self->failed && *rows_done < rows)
        pthread_cond_wait(&self->changed, &self->lock);
    return !self->failed;
}

/* It lets go of the lock while it works. Rows end in order, so the first failure in the picture is
 * the one that counts, on any threads. */
static void decode_next_row(progressive *self)
{
    const int y = self->rows_taken++;
    gf_error error;
    mcu_row *row =
        self->spare ? self->spare : gf_allocate_pixels(row_size(&self->geometry), &error);
    if (self->spare)
        self->spare = row->next_spare;
    self->rows[y] = row;
    bool ok = row;
    for (size_t i = 0; ok && i < self->scan_count; i++) {
        if (!wait_for_rows(self, &self->states[i].rows_done, y))
            return;
        pthread_mutex_unlock(&self->lock);
        if (i == 0) {
            memset(row, 0, row_size(&self->geometry));
            row->nonzero = (uint64_t *)(row->blocks + row_blocks(&self->geometry));
        }
        ok = decode_scan(self, i, y, row, &error);
        pthread_mutex_lock(&self->lock);
        self->states[i].rows_done += ok;
        pthread_cond_broadcast(&self->changed);
    }
    if (!wait_for_rows(self, &self->rows_done, y))
        return;
    for (size_t i = 0; ok && y == self->geometry.mcus_down - 1 && i < self->scan_count; i++)
        self->ending->has_junk |= self->states[i].place.has_junk;
    self->rows_done += ok;
    self->failed = !ok;
    if (!ok)
        self->error = error;
    pthread_cond_broadcast(&self->changed);
}

static bool await_row(void *context, int row, gf_error *error)
{
    progressive *self = context;
    pthread_mutex_lock(&self->lock);
    while (!self->failed && self->rows_done <= row && self->rows_taken <= row)
        decode_next_row(self);
    const bool ok = wait_for_rows(self, &self->rows_done, row + 1);
    if (!ok)
        *error = self->error;
    pthread_mutex_unlock(&self->lock);
    return ok;
}

static void deliver_row(void *context, int y, gf_mcu_taker taker)
{
    progressive *self = context;
    mcu_row *row = self->rows[y];
    const int mcus = self->geometry.mcus_across;
    for (int mcu = 0; mcu < mcus; mcu += GF_MCUS_AT_ONCE)
        taker.take(taker.context, row->blocks + (ptrdiff_t)mcu * self->geometry.mcu_blocks, mcu,
                   gf_min(GF_MCUS_AT_ONCE, mcus - mcu));
    pthread_mutex_lock(&self->lock);
    self->rows[y] = NULL;
    row->next_spare = self->spare;
    self->spare = row;
    pthread_mutex_unlock(&self->lock);
}

static void close_scans(void *context)
{
    progressive *self = context;
    for (int y = 0; y < self->rows_taken; y++)
        free(self->rows[y]);
    for (mcu_row *row; (row = self->spare); free(row))
        self->spare = row->next_spare;
    free(self->states);
    free(self);
}

bool gf_progressive_open(const gf_jpeg_frame *frame, const gf_scan_list *list,
                         gf_scan_ending *ending, gf_coefficient_source *source, gf_error *error)
{
    const gf_jpeg_geometry geometry = gf_jpeg_geometry_of(frame);
    const size_t count = list->scans.size / sizeof(gf_scan);
    progressive *self = calloc(1, sizeof *self + (size_t)geometry.mcus_down * sizeof(mcu_row *));
    scan_state *states = calloc(count, sizeof *states);
    if (!self || !states) {
        free(self);
        free(states);
        return gf_fail_memory(error);
    }
    *self = (progressive){frame,
                          list,
                          ending,
                          geometry,
                          count,
                          states,
                          .lock = PTHREAD_MUTEX_INITIALIZER,
                          .changed = PTHREAD_COND_INITIALIZER};
    gf_list_places(self->places);
    ending->marker = GF_JPEG_EOI;
    *source = (gf_coefficient_source){await_row, deliver_row, close_scans, self};
    return true;
}
