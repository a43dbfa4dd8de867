/* Drives jpeg_index.cl. Its kernels wait on one long chain of symbols for each work-item, and a
 * photo has too few of those to fill a GPU, so scans are indexed in batches. No thread waits for a
 * batch to fill: one that finds an indexer free takes along every scan that is waiting. */
#include <math.h>
#include <stdlib.h>

#include "base/integers.h"
#include "opencl/jpeg/codec.h"

enum {
    /* One uploads while the other computes. */
    MOST_INDEXERS = 2,
    MOST_SCANS = 32,
    /* Of a batch's input and index, unless one scan alone takes more. */
    MOST_BATCH_BYTES = 64 << 20,
    /* A state crosses a piece in a round, and the edge of a group in a launch. Photos need a few
     * dozen rounds at most. These bound the time that any scan can take. */
    ROUNDS_PER_LAUNCH = 32,
    USUAL_LAUNCHES = 3,
    MOST_LAUNCHES = 16,
    /* A scan with more than one piece in so many still out of step will hardly get there, but a
     * few pieces cost little to try. */
    HOPELESS_SHARE = 16,
    FEW_PIECES = 256,
    WORK_PER_WALK = 8000, /* of a piece, in units of one fma */
};

/* A launch cannot be cut within a scan, so a huge one on a slow device gets fewer rounds. */
static const double longest_launch_seconds = 0.25;

/* An indexer's buffers. */
enum {
    RECORDS,
    VERDICTS,
    ENTRIES,
    EXITS,
    OTHER_EXITS,
    COUNTS,
    SUMS,
    BUFFER_COUNT,
};

typedef struct {
    gf_scan_record records[MOST_SCANS];
    cl_uint verdicts[MOST_SCANS];
} directory;

struct gf_cl_indexer {
    gf_cl_indexer *next_idle;
    gf_lane *lane;
    gf_cl_staging directory;
    gf_cl_buffer buffers[BUFFER_COUNT];
};

/* One batch's turn on an indexer. */
typedef struct {
    gf_cl_jpeg *codec;
    gf_cl_indexer *indexer;
    gf_cl_batch *batch;
    gf_cl_picture *pictures[MOST_SCANS];
    size_t count;
    size_t input_size;
    size_t blocks;
    size_t pieces;
    size_t most_pieces; /* of any scan */
    gf_error error;
} turn;

#define BUFFER(role) GF_CL_MEMORY(self->indexer->buffers[role].memory)
#define BATCH GF_CL_MEMORY(self->batch->input.memory), BUFFER(RECORDS)

static void free_indexer(gf_cl_jpeg *codec, gf_cl_indexer *indexer)
{
    if (!indexer)
        return;
    if (indexer->lane)
        indexer->lane->operations->destroy(indexer->lane);
    gf_cl_unpin(codec, &indexer->directory);
    for (int i = 0; i < BUFFER_COUNT; i++)
        gf_cl_release(&indexer->buffers[i]);
    free(indexer);
}

void gf_cl_free_indexers(gf_cl_jpeg *codec)
{
    while (codec->idle_indexers) {
        gf_cl_indexer *indexer = codec->idle_indexers;
        codec->idle_indexers = indexer->next_idle;
        free_indexer(codec, indexer);
    }
    while (codec->idle_batches) {
        gf_cl_batch *batch = codec->idle_batches;
        codec->idle_batches = batch->next_idle;
        gf_cl_release(&batch->input);
        gf_cl_release(&batch->index);
        free(batch);
    }
}

/* Called with the lock held. */
static void drop_user(gf_cl_jpeg *codec, gf_cl_batch *batch)
{
    if (!batch || --batch->users > 0)
        return;
    batch->next_idle = codec->idle_batches;
    codec->idle_batches = batch;
}

void gf_cl_leave_batch(gf_cl_picture *picture)
{
    pthread_mutex_lock(&picture->codec->lock);
    drop_user(picture->codec, picture->batch);
    picture->batch = NULL;
    pthread_mutex_unlock(&picture->codec->lock);
}

static bool has_room(const turn *self, const gf_cl_picture *picture)
{
    const size_t blocks = self->blocks + picture->record.blocks;
    const size_t bytes = self->input_size + picture->upload_size + blocks * sizeof(cl_uint2);
    return self->count == 0 || (self->count < MOST_SCANS && bytes <= MOST_BATCH_BYTES);
}

static void add_scan(turn *self, gf_cl_picture *picture)
{
    gf_scan_record *record = &picture->record;
    record->bits_at = (unsigned)self->input_size;
    record->pieces_at += record->bits_at;
    record->tables_at += record->bits_at;
    record->first_piece = (unsigned)self->pieces;
    record->first_block = (unsigned)self->blocks;
    self->input_size += picture->upload_size;
    self->pieces += record->pieces;
    self->blocks += record->blocks;
    self->most_pieces = gf_max_size(self->most_pieces, record->pieces);
    self->pictures[self->count++] = picture;
    picture->stage = GF_INDEXING;
}

/* Called with the lock held. */
static void begin_turn(turn *self)
{
    gf_cl_jpeg *codec = self->codec;
    codec->busy_indexers++;
    if ((self->indexer = codec->idle_indexers))
        codec->idle_indexers = self->indexer->next_idle;
    if ((self->batch = codec->idle_batches))
        codec->idle_batches = self->batch->next_idle;
    for (; codec->waiting && has_room(self, codec->waiting); codec->waiting = codec->waiting->next)
        add_scan(self, codec->waiting);
}

/* Batches vary in size, and a buffer that grew with each would stall the device each time. */
static bool reserve(turn *self, gf_cl_buffer *buffer, size_t size)
{
    size_t power = 4096;
    while (power < size)
        power *= 4;
    return size <= buffer->size ||
           gf_cl_reserve(gf_cl_queue_of(self->indexer->lane), buffer,
                         power <= MOST_BATCH_BYTES ? power : size, &self->error);
}

static bool equip(turn *self)
{
    if ((!self->indexer && !(self->indexer = calloc(1, sizeof *self->indexer))) ||
        (!self->batch && !(self->batch = calloc(1, sizeof *self->batch))))
        return gf_fail_memory(&self->error);
    gf_cl_indexer *indexer = self->indexer;
    if (!indexer->lane && !(indexer->lane = gf_cl_lane_create(self->codec->device, &self->error)))
        return false;
    for (int role = 0; role < BUFFER_COUNT; role++) {
        const size_t each = role < COUNTS ? sizeof(cl_uint) : sizeof(cl_uint4);
        if (!reserve(self, &indexer->buffers[role],
                     role < ENTRIES ? sizeof(directory) : self->pieces * each))
            return false;
    }
    return gf_cl_pin(self->codec, &indexer->directory, sizeof(directory), &self->error) &&
           reserve(self, &self->batch->input, self->input_size) &&
           reserve(self, &self->batch->index, self->blocks * sizeof(cl_uint2));
}

static directory *directory_of(const turn *self)
{
    return (directory *)self->indexer->directory.mapped;
}

static bool upload(turn *self)
{
    gf_cl_queue *queue = gf_cl_queue_of(self->indexer->lane);
    gf_scan_record *records = directory_of(self)->records;
    for (size_t i = 0; i < self->count; i++) {
        const gf_cl_picture *picture = self->pictures[i];
        records[i] = picture->record;
        if (!gf_cl_send(queue, picture->transfer.mapped, picture->upload_size,
                        self->batch->input.memory, picture->record.bits_at, &self->error))
            return false;
    }
    return gf_cl_send(queue, records, self->count * sizeof *records,
                      self->indexer->buffers[RECORDS].memory, 0, &self->error);
}

static bool run(turn *self, size_t items, gf_cl_launch *launch)
{
    launch->items[0] = items;
    launch->items[1] = self->count;
    launch->group[0] = self->codec->piece_group;
    launch->group[1] = 1;
    launch->needs_group = true;
    return gf_cl_jpeg_run(self->codec, gf_cl_queue_of(self->indexer->lane), launch, &self->error);
}

static bool synchronise(turn *self, int first_launch, int end_launch)
{
    const double fitting = longest_launch_seconds * self->codec->device->info.fma_rate /
                           ((double)self->most_pieces * WORK_PER_WALK);
    const int rounds = (int)fmin(fmax(fitting, 1), ROUNDS_PER_LAUNCH);
    for (int i = first_launch; i < end_launch; i++) {
        gf_cl_launch launch = {.kernel = "synchronise",
                               .fma = (double)self->pieces * rounds * WORK_PER_WALK,
                               .arguments = {BATCH, BUFFER(ENTRIES),
                                             BUFFER(i % 2 ? EXITS : OTHER_EXITS),
                                             BUFFER(i % 2 ? OTHER_EXITS : EXITS), BUFFER(COUNTS),
                                             GF_CL_INT(i == 0), GF_CL_INT(rounds)}};
        if (!run(self, self->most_pieces, &launch))
            return false;
    }
    return true;
}

/* Waits for the verdicts. */
static bool list_blocks(turn *self)
{
    for (int is_last = 0; is_last <= 1; is_last++) {
        gf_cl_launch accumulate = {
            .kernel = "accumulate",
            .arguments = {BATCH, BUFFER(COUNTS), BUFFER(SUMS), BUFFER(VERDICTS)}};
        gf_cl_launch list = {.kernel = "list_blocks",
                             .arguments = {BATCH, BUFFER(ENTRIES), BUFFER(COUNTS), BUFFER(SUMS),
                                           GF_CL_MEMORY(self->batch->index.memory),
                                           BUFFER(VERDICTS), GF_CL_INT(is_last)}};
        if (!run(self, self->codec->piece_group, &accumulate) ||
            !run(self, self->most_pieces, &list))
            return false;
    }
    gf_cl_queue *queue = gf_cl_queue_of(self->indexer->lane);
    return gf_cl_fetch(queue, self->indexer->buffers[VERDICTS].memory,
                       self->count * sizeof(cl_uint), directory_of(self)->verdicts, true,
                       &self->error);
}

static bool index_batch(turn *self)
{
    if (!equip(self) || !upload(self) || !synchronise(self, 0, USUAL_LAUNCHES) ||
        !list_blocks(self))
        return false;
    for (size_t i = 0; i < self->count; i++) {
        const size_t astray = directory_of(self)->verdicts[i] / GF_OUT_OF_STEP;
        if (astray > 0 && astray <= self->pictures[i]->record.pieces / HOPELESS_SHARE + FEW_PIECES)
            return synchronise(self, USUAL_LAUNCHES, MOST_LAUNCHES) && list_blocks(self);
    }
    return true;
}

/* Called with the lock held. There is no indexer after a failure. */
static void end_turn(turn *self)
{
    gf_cl_jpeg *codec = self->codec;
    if (self->batch)
        self->batch->users = 1;
    for (size_t i = 0; i < self->count; i++) {
        gf_cl_picture *picture = self->pictures[i];
        picture->stage = GF_INDEXED;
        if (!self->indexer || !self->batch) {
            picture->error = self->error;
        } else if (directory_of(self)->verdicts[i] >= GF_OUT_OF_STEP) {
            (void)gf_decline(&picture->error, "its scan does not fall into step");
        } else if (directory_of(self)->verdicts[i]) {
            (void)gf_decline(&picture->error, "its scan does not hold exactly its blocks");
        } else {
            picture->batch = self->batch;
            self->batch->users++;
        }
    }
    drop_user(codec, self->batch);
    if (self->indexer) {
        self->indexer->next_idle = codec->idle_indexers;
        codec->idle_indexers = self->indexer;
    }
    codec->busy_indexers--;
    pthread_cond_broadcast(&codec->indexed);
}

/* Called with the lock held, which it lets go meanwhile. */
static void take_turn(gf_cl_jpeg *codec)
{
    turn self = {.codec = codec};
    begin_turn(&self);
    pthread_mutex_unlock(&codec->lock);
    if (!index_batch(&self)) {
        /* Its queue may hold anything, and transfers from the pictures' memory must end. */
        free_indexer(codec, self.indexer);
        self.indexer = NULL;
    }
    pthread_mutex_lock(&codec->lock);
    end_turn(&self);
}

bool gf_cl_picture_index(gf_cl_picture *picture, const gf_scan_source *source, size_t *scan_size,
                         gf_error *error)
{
    gf_cl_jpeg *codec = picture->codec;
    const double start = gf_now();
    if (!gf_cl_prepare_scan(picture, source, scan_size, error))
        return false;
    gf_trace_since(&codec->device->tracer, "read scan", start);

    pthread_mutex_lock(&codec->lock);
    gf_cl_picture **last = &codec->waiting;
    while (*last)
        last = &(*last)->next;
    *last = picture;
    picture->next = NULL;
    picture->stage = GF_WAITING;
    while (picture->stage != GF_INDEXED) {
        if (picture->stage == GF_WAITING && codec->busy_indexers < MOST_INDEXERS)
            take_turn(codec);
        else
            pthread_cond_wait(&codec->indexed, &codec->lock);
    }
    pthread_mutex_unlock(&codec->lock);
    if (!picture->batch)
        *error = picture->error;
    return picture->batch != NULL;
}
