#include "codec/png/image_data.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/integers.h"
#include "codec/png/inflate.h"

enum {
    /* Each call of ISA-L copies its window, so it is fed more than a small chunk at a time. */
    COMPRESSED_STEP = 128 << 10,
    /* Enough that the inflating thread need not stop while another is woken. */
    RING_SIZE = 8,
};

/* Buffers on their way from one side to the other. */
typedef struct {
    gf_bytes slots[RING_SIZE];
    size_t filled, released;
    bool stopped; /* no more will be filled, and asking for more is `error` */
    gf_error error;
} ring;

struct gf_png_image_data {
    gf_png_inflation plan;
    size_t slots; /* of each ring that are used */

    /* The caller's side. */
    gf_input *input;
    gf_png_chunk *chunk;
    bool input_failed;
    size_t steps_taken;

    /* The finishing side. */
    gf_png_finisher finisher;
    uint32_t adler;

    /* The inflating side. */
    gf_inflater inflater;
    gf_span unread;
    size_t compressed_taken;
    gf_bytes surplus; /* what follows the last row */

    pthread_t inflating, finishing;
    pthread_mutex_t lock; /* for the rest */
    pthread_cond_t for_caller, for_inflater, for_finisher;
    ring compressed, inflated;
    size_t steps_finished; /* of those inflated */
    bool finishing_failed;
    gf_error finishing_error;
    bool closing;
};

static size_t slots_for(gf_png_inflation plan)
{
    return plan.inflates_ahead ? RING_SIZE : 1;
}

size_t gf_png_image_data_memory(gf_png_inflation plan)
{
    return sizeof(gf_png_image_data) + slots_for(plan) * (plan.step + COMPRESSED_STEP);
}

static bool has_room(const gf_png_image_data *self, const ring *buffers)
{
    return !buffers->stopped && buffers->filled - buffers->released < self->slots;
}

/* This and the functions below are called with the lock held, and let go of it while they work. */
static void read_step(gf_png_image_data *self)
{
    ring *compressed = &self->compressed;
    gf_bytes *slot = &compressed->slots[compressed->filled % self->slots];
    pthread_mutex_unlock(&self->lock);
    slot->size = 0;
    self->input_failed = !gf_bytes_reserve(slot, COMPRESSED_STEP, &compressed->error) ||
                         !gf_png_read_image_data(self->input, self->chunk, COMPRESSED_STEP, slot,
                                                 &compressed->error);
    if (!self->input_failed && slot->size == 0)
        (void)(*self->chunk->type ? gf_fail_inflate(&compressed->error)
                                  : gf_fail_cut_short(&compressed->error));
    pthread_mutex_lock(&self->lock);
    compressed->stopped = self->input_failed || slot->size == 0;
    compressed->filled += !compressed->stopped;
    pthread_cond_signal(&self->for_inflater);
}

static bool take_compressed(gf_png_image_data *self, gf_error *error)
{
    ring *compressed = &self->compressed;
    compressed->released = self->compressed_taken;
    pthread_cond_signal(&self->for_caller);
    while (compressed->filled == self->compressed_taken && !compressed->stopped && !self->closing)
        if (self->plan.inflates_ahead)
            pthread_cond_wait(&self->for_inflater, &self->lock);
        else
            read_step(self);
    if (self->closing)
        return gf_fail(error, GF_ERROR_CANCELLED, "cancelled");
    if (compressed->filled == self->compressed_taken) {
        *error = compressed->error;
        return false;
    }
    self->unread = gf_span_of(&compressed->slots[self->compressed_taken++ % self->slots]);
    return true;
}

/* Makes `plain` that size, unless the stream ends properly first. */
static bool inflate_to(gf_png_image_data *self, gf_bytes *plain, size_t size, gf_error *error)
{
    for (;;) {
        pthread_mutex_unlock(&self->lock);
        const bool ok = gf_bytes_reserve(plain, size - plain->size, error) &&
                        gf_inflater_run(&self->inflater, &self->unread, plain, size, error);
        pthread_mutex_lock(&self->lock);
        if (!ok || plain->size == size || gf_inflater_has_ended(&self->inflater))
            return ok;
        if (!take_compressed(self, error))
            return false;
    }
}

static bool inflate_surplus(gf_png_image_data *self, gf_error *error)
{
    for (size_t size = 1024; !gf_inflater_has_ended(&self->inflater); size *= 2) {
        if (self->surplus.size > GF_PNG_SURPLUS)
            return gf_fail_inflate_limit(error);
        if (!inflate_to(self, &self->surplus, gf_min_size(size, GF_PNG_SURPLUS + 1), error))
            return false;
    }
    return true;
}

static void inflate_step(gf_png_image_data *self)
{
    ring *inflated = &self->inflated;
    gf_error *error = &inflated->error;
    gf_bytes *slot = &inflated->slots[inflated->filled % self->slots];
    const size_t left = self->plan.size - inflated->filled * self->plan.step;
    const size_t size = gf_min_size(self->plan.step, left);
    slot->size = 0;
    const bool ok = inflate_to(self, slot, size, error) &&
                    (slot->size == size ||
                     gf_fail_damaged(error, "PNG", "it has fewer rows than its header says")) &&
                    (size < left || inflate_surplus(self, error));
    inflated->filled += ok;
    inflated->stopped = !ok || size == left;
    if (self->plan.finishes_ahead)
        pthread_cond_signal(&self->for_finisher);
    if (!self->plan.finishes_ahead || !ok)
        pthread_cond_signal(&self->for_caller);
}

static void finish_step(gf_png_image_data *self)
{
    gf_bytes *step = &self->inflated.slots[self->steps_finished % self->slots];
    pthread_mutex_unlock(&self->lock);
    self->adler = gf_adler32(self->adler, gf_span_of(step));
    const bool ok = self->finisher.finish(self->finisher.context, step, &self->finishing_error);
    pthread_mutex_lock(&self->lock);
    self->steps_finished += ok;
    self->finishing_failed = !ok;
    pthread_cond_signal(&self->for_caller);
}

static void *finish_ahead(void *context)
{
    gf_png_image_data *self = context;
    pthread_mutex_lock(&self->lock);
    while (!self->finishing_failed && !self->closing)
        if (self->steps_finished < self->inflated.filled)
            finish_step(self);
        else
            pthread_cond_wait(&self->for_finisher, &self->lock);
    pthread_mutex_unlock(&self->lock);
    return NULL;
}

static void *inflate_ahead(void *context)
{
    gf_png_image_data *self = context;
    pthread_mutex_lock(&self->lock);
    while (!self->inflated.stopped && !self->closing)
        if (has_room(self, &self->inflated))
            inflate_step(self);
        else
            pthread_cond_wait(&self->for_inflater, &self->lock);
    pthread_mutex_unlock(&self->lock);
    return NULL;
}

gf_png_image_data *gf_png_image_data_open(gf_input *input, gf_png_chunk *chunk,
                                          gf_png_inflation plan, gf_png_finisher finisher,
                                          gf_error *error)
{
    gf_png_image_data *self = calloc(1, sizeof *self);
    if (!self) {
        (void)gf_fail_memory(error);
        return NULL;
    }
    self->plan = plan;
    self->slots = slots_for(plan);
    self->input = input;
    self->chunk = chunk;
    self->finisher = finisher;
    self->adler = GF_ADLER_START;
    self->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    self->for_caller = self->for_inflater = self->for_finisher =
        (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    gf_inflater_start(&self->inflater);
    pthread_mutex_lock(&self->lock);
    self->plan.inflates_ahead =
        plan.inflates_ahead && pthread_create(&self->inflating, NULL, inflate_ahead, self) == 0;
    self->plan.finishes_ahead = plan.finishes_ahead && self->plan.inflates_ahead &&
                                pthread_create(&self->finishing, NULL, finish_ahead, self) == 0;
    pthread_mutex_unlock(&self->lock);
    return self;
}

static gf_bytes *await_step(gf_png_image_data *self, gf_error *error)
{
    ring *inflated = &self->inflated;
    inflated->released = self->steps_taken;
    pthread_cond_signal(&self->for_inflater);
    for (;;) {
        const bool unfinished = self->steps_finished < inflated->filled;
        if (self->plan.inflates_ahead && !inflated->stopped && has_room(self, &self->compressed))
            read_step(self);
        else if (self->steps_finished > self->steps_taken)
            return &inflated->slots[self->steps_taken++ % self->slots];
        else if (self->finishing_failed || (inflated->stopped && !unfinished))
            break;
        else if (unfinished && !self->plan.finishes_ahead)
            finish_step(self);
        else if (self->plan.inflates_ahead)
            pthread_cond_wait(&self->for_caller, &self->lock);
        else
            inflate_step(self);
    }
    *error = self->finishing_failed ? self->finishing_error : inflated->error;
    return NULL;
}

/* The last step is finished, so all is the caller's. Chunks after the stream's end still have a
 * CRC. */
static bool check_end(gf_png_image_data *self, gf_error *error)
{
    if (gf_adler32(self->adler, gf_span_of(&self->surplus)) != self->inflater.adler)
        return gf_fail_inflate(error);
    pthread_mutex_lock(&self->lock);
    while (!self->compressed.stopped)
        read_step(self);
    pthread_mutex_unlock(&self->lock);
    if (self->input_failed)
        *error = self->compressed.error;
    return !self->input_failed;
}

gf_bytes *gf_png_image_data_next(gf_png_image_data *data, gf_error *error)
{
    pthread_mutex_lock(&data->lock);
    gf_bytes *step = await_step(data, error);
    pthread_mutex_unlock(&data->lock);
    if (!step)
        return NULL;
    const bool last = data->steps_taken == gf_divide_up(data->plan.size, data->plan.step);
    return !last || check_end(data, error) ? step : NULL;
}

void gf_png_image_data_close(gf_png_image_data *data)
{
    if (!data)
        return;
    if (data->plan.inflates_ahead) {
        pthread_mutex_lock(&data->lock);
        data->closing = true;
        pthread_mutex_unlock(&data->lock);
        pthread_cond_signal(&data->for_inflater);
        pthread_cond_signal(&data->for_finisher);
        pthread_join(data->inflating, NULL);
    }
    if (data->plan.finishes_ahead)
        pthread_join(data->finishing, NULL);
    for (size_t i = 0; i < RING_SIZE; i++) {
        gf_bytes_free(&data->compressed.slots[i]);
        gf_bytes_free(&data->inflated.slots[i]);
    }
    gf_bytes_free(&data->surplus);
    free(data);
}
