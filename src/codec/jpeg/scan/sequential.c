/* No thread is set aside for the scan. Those that wait for a row of it load and guess the next
 * pieces, and take turns to prove them in order. */
#include "codec/jpeg/scan/sequential.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/integers.h"
#include "codec/jpeg/scan/pieces.h"

typedef struct {
    gf_piece *first, *last;
    int count;
} queue;

typedef struct {
    gf_scan_coding coding;
    size_t row_units;
    gf_scan_ending *ending;
    gf_piece_loader loader; /* for the thread that is loading */
    gf_scan_place place;    /* this and the next for the one that is proving */
    uint64_t trailing_zeros;

    pthread_mutex_t lock; /* for the rest */
    pthread_cond_t changed;
    queue unproven, proven, spare;
    int waiting_threads;
    bool loading, all_loaded;
    bool proving;
    size_t proven_units; /* one more than all, once the end has been judged */
    bool failed;
    gf_error error;
} sequential;

static void push(queue *pieces, gf_piece *piece)
{
    piece->next = NULL;
    *(pieces->count++ ? &pieces->last->next : &pieces->first) = piece;
    pieces->last = piece;
}

static gf_piece *pop(queue *pieces)
{
    gf_piece *piece = pieces->first;
    pieces->first = piece->next;
    pieces->count--;
    return piece;
}

static void fail(sequential *self, const gf_error *error)
{
    if (!self->failed)
        self->error = *error;
    self->failed = true;
}

/* This and `prove_next` let go of the lock while they work. */
static void load_next(sequential *self)
{
    gf_piece *piece = self->spare.count ? pop(&self->spare) : calloc(1, sizeof *piece);
    if (!piece) {
        gf_error error;
        (void)gf_fail_memory(&error);
        fail(self, &error);
        return;
    }
    self->loading = true;
    pthread_mutex_unlock(&self->lock);
    bool ok = gf_piece_load(piece, &self->coding, &self->loader, &piece->error);
    pthread_mutex_lock(&self->lock);
    self->loading = piece->ready = false;
    self->all_loaded = !ok || piece->is_last;
    const bool must_guess = self->proving || self->unproven.count;
    push(&self->unproven, piece);
    if (ok && (piece->starts_interval || must_guess)) {
        pthread_mutex_unlock(&self->lock);
        pthread_cond_signal(&self->changed);
        ok = (piece->starts_interval ? gf_piece_prove : gf_piece_guess)(piece, &self->coding,
                                                                        &piece->error);
        pthread_mutex_lock(&self->lock);
    }
    piece->failed = !ok;
    piece->ready = true;
}

/* A download or a copy that stopped early may leave zeros in the rest of the file, and zeros are
 * valid codes. So without the end marker, a scan must not reach into the zeros that end the file,
 * unless they are just what it needs, or it takes only one: a whole scan may end so. */
static bool judge_end(sequential *self, const gf_piece *piece, gf_error *error)
{
    size_t size = piece->size;
    while (size && piece->data[size - 1] == 0)
        size--;
    self->trailing_zeros = (size ? 0 : self->trailing_zeros) + piece->size - size;
    self->ending->has_junk |= piece->has_junk;
    if (!piece->is_last)
        return true;
    self->ending->marker = piece->marker;
    const uint64_t spare_bits = (uint64_t)-self->place.bit, zero_bits = 8 * self->trailing_zeros;
    return piece->marker || spare_bits == 0 || spare_bits >= zero_bits ||
           spare_bits + 8 == zero_bits || gf_fail_cut_short(error);
}

static void prove_next(sequential *self)
{
    gf_piece *piece = pop(&self->unproven);
    self->proving = true;
    pthread_mutex_unlock(&self->lock);
    pthread_cond_signal(&self->changed);
    bool ok = !piece->failed;
    if (ok && !piece->starts_interval) {
        piece->place = self->place;
        ok = gf_piece_prove(piece, &self->coding, &piece->error);
    }
    self->place = piece->place;
    ok = ok && judge_end(self, piece, &piece->error);
    pthread_mutex_lock(&self->lock);
    self->proving = false;
    piece->undelivered = ok ? piece->place.unit - piece->first_unit : 0;
    push(piece->undelivered ? &self->proven : &self->spare, piece);
    if (ok)
        self->proven_units = piece->place.unit + piece->is_last;
    else
        fail(self, &piece->error);
    pthread_cond_broadcast(&self->changed);
}

static bool await_row(void *context, int row, gf_error *error)
{
    sequential *self = context;
    const size_t end = (size_t)(row + 1) * self->row_units;
    pthread_mutex_lock(&self->lock);
    self->waiting_threads++;
    while (!self->failed && self->proven_units < end + (end == self->coding.units)) {
        if (!self->proving && self->unproven.count && self->unproven.first->ready)
            prove_next(self);
        else if (!self->loading && !self->all_loaded &&
                 self->unproven.count < 2 * self->waiting_threads)
            load_next(self);
        else
            pthread_cond_wait(&self->changed, &self->lock);
    }
    self->waiting_threads--;
    const bool ok = !self->failed;
    if (!ok)
        *error = self->error;
    pthread_mutex_unlock(&self->lock);
    /* This thread may leave behind a piece that is ready, or its failure. */
    pthread_cond_signal(&self->changed);
    return ok;
}

static void release_units(sequential *self, gf_piece *piece, size_t unit, size_t end)
{
    pthread_mutex_lock(&self->lock);
    for (; unit < end; piece = piece->next) {
        const size_t units = gf_min_size(piece->place.unit, end) - unit;
        piece->undelivered -= units;
        unit += units;
    }
    while (self->proven.count && self->proven.first->undelivered == 0)
        push(&self->spare, pop(&self->proven));
    pthread_mutex_unlock(&self->lock);
}

/* The row's pieces stay where they are until it has been delivered, so they need no lock. */
static void deliver_row(void *context, int row, gf_mcu_taker taker)
{
    sequential *self = context;
    const gf_scan_coding *coding = &self->coding;
    const size_t start = (size_t)row * self->row_units, unit_blocks = coding->codes.unit_blocks;
    pthread_mutex_lock(&self->lock);
    gf_piece *first = self->proven.first;
    while (first->place.unit <= start)
        first = first->next;
    pthread_mutex_unlock(&self->lock);

    const gf_piece *piece = first;
    size_t unit = start;
    for (int mcu = 0; mcu < coding->geometry.mcus_across; mcu += GF_MCUS_AT_ONCE) {
        const int mcus = gf_min(GF_MCUS_AT_ONCE, coding->geometry.mcus_across - mcu);
        const size_t mcu_blocks = (size_t)coding->geometry.mcu_blocks;
        _Alignas(64) gf_jpeg_block blocks[GF_MCUS_AT_ONCE * GF_MOST_MCU_BLOCKS];
        memset(blocks, 0, GF_MCUS_AT_ONCE * mcu_blocks * sizeof *blocks);
        for (size_t done = 0, wanted = (size_t)mcus * mcu_blocks / unit_blocks; done < wanted;) {
            if (unit == piece->place.unit)
                piece = piece->next;
            const size_t units = gf_min_size(wanted - done, piece->place.unit - unit);
            gf_piece_expand(piece, coding, unit, units, blocks + done * unit_blocks);
            done += units;
            unit += units;
        }
        taker.take(taker.context, blocks, mcu, mcus);
    }
    release_units(self, first, start, unit);
}

static void close_scan(void *context)
{
    sequential *self = context;
    queue *const queues[] = {&self->unproven, &self->proven, &self->spare};
    for (size_t i = 0; i < GF_COUNT_OF(queues); i++)
        while (queues[i]->count)
            gf_piece_free(pop(queues[i]));
    free(self);
}

bool gf_sequential_open(const gf_jpeg_frame *frame, gf_input *input, gf_scan_ending *ending,
                        gf_coefficient_source *source, gf_error *error)
{
    sequential *self = calloc(1, sizeof *self);
    if (!self)
        return gf_fail_memory(error);
    gf_scan_coding_build(&self->coding, frame);
    self->row_units = self->coding.units / (size_t)self->coding.geometry.mcus_down;
    self->ending = ending;
    self->loader.input = input;
    self->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    self->changed = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    *source = (gf_coefficient_source){await_row, deliver_row, close_scan, self};
    return true;
}
