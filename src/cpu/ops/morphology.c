#include "cpu/simd/keys.h"

enum {
    MOST_BLOCK_ROWS = 128, /* of whole rows, which a square holds at once */
    DISC_STRIP_BYTES = 4096,
    MOST_ROWS = 4, /* that are compared in one pass */
};

INLINE void pick_vectors(gf_sample type, bool greatest, int count, const uint8_t *const *shared,
                         size_t size, uint8_t *to)
{
    const uint8_t *rows[MOST_ROWS]; /* which no store can alias */
    memcpy(rows, shared, (size_t)count * sizeof *rows);
    for (size_t next = 0; next < size; next += VECTOR_BYTES) {
        const size_t at = vector_within(next, size);
        octets keys = load_octets(rows[0] + at);
        UNROLLED
        for (int i = 1; i < count; i++) {
            const octets others = load_octets(rows[i] + at);
            keys = greatest ? greater_keys(type, keys, others) : lesser_keys(type, keys, others);
        }
        store_octets(to + at, keys);
    }
}

INLINE void pick_rows(const rank_job *job, int count, const uint8_t *const *rows, size_t size,
                      uint8_t *to)
{
    if (job->window.greatest)
        FOR_KEY_TYPE(job->type, pick_vectors, true, count, rows, size, to);
    else
        FOR_KEY_TYPE(job->type, pick_vectors, false, count, rows, size, to);
}

/* `to` may be one of the rows. */
static void pick_of_two(const rank_job *job, const uint8_t *a, const uint8_t *b, int width,
                        uint8_t *to)
{
    pick_rows(job, 2, (const uint8_t *[]){a, b}, key_bytes(job, width), to);
}

static void pick_of_three(const rank_job *job, const uint8_t *const *rows, int width, uint8_t *to)
{
    pick_rows(job, 3, rows, key_bytes(job, width), to);
}

/* Gives each of `width` pixels the extreme of the `span` from it on. The
 * windows grow fourfold at each step, where van Herk's method would go along the row one pixel at a
 * time. The steps overwrite `row`, and the last writes `to`, which may be `row`. */
static void widen(const rank_job *job, uint8_t *row, int width, int span, uint8_t *to)
{
    for (int covered = 1; covered < span;) {
        const uint8_t *shifted[MOST_ROWS];
        for (int i = 0; i < MOST_ROWS; i++)
            shifted[i] = row + key_bytes(job, gf_min(i * covered, span - covered));
        covered = gf_min(MOST_ROWS * covered, span);
        uint8_t *target = covered == span ? to : row;
        /* In place, a last vector that overlapped would widen some pixels twice. */
        const size_t size = key_bytes(job, width + span - covered);
        pick_rows(job, MOST_ROWS, shifted, target == row ? gf_round_up(size, VECTOR_BYTES) : size,
                  target);
    }
}

/* A window that reaches past both ends of a line sees all that any border has to show. */
static int useful_radius(const rank_job *job, int length)
{
    return gf_min(job->window.radius, length);
}

static int block_rows(const rank_job *job)
{
    const int size = 2 * useful_radius(job, job->source.surface->rows) + 1;
    return gf_min(gf_min(size, MOST_BLOCK_ROWS), job->to->rows);
}

/* The border of the columns' extremes is what the source's border would have made of them. */
static void pad_row(const rank_job *job, uint8_t *row, int radius)
{
    const gf_pass *pass = job->source.pass;
    const ptrdiff_t pixel = (ptrdiff_t)key_bytes(job, 1);
    const size_t key_size = gf_sample_size(job->type);
    const uint32_t zero = job->type == GF_F32 ? key_of(0) : 0;
    const int cleared = pass->border == GF_BORDER_ZERO ? pass->channels - pass->has_alpha : 0;
    for (int i = -radius; i < radius; i++) {
        const int x = i < 0 ? i : pass->width + i;
        memcpy(row + x * pixel, row + gf_border_fold(pass->border, x, pass->width) * pixel,
               (size_t)pixel);
        for (int c = 0; c < cleared; c++)
            memcpy(row + x * pixel + (size_t)c * key_size, &zero, key_size);
    }
}

/* Van Herk's method down the columns: the windows of a block of rows all contain one boundary, so
 * each is a running extreme up from there, and another down. */
static void run_square(const void *context, gf_rectangle tile, gf_workspace workspace)
{
    const rank_job *job = context;
    const int width = tile.width;
    const int across = useful_radius(job, width);
    const int radius = useful_radius(job, job->source.surface->rows);
    const size_t pitch = key_pitch(job, width);
    float *const scratch = workspace.floats;
    uint8_t *const downward = workspace.pointers;
    uint8_t *const upward = downward + pitch;
    uint8_t *const room = upward + (size_t)block_rows(job) * pitch;
    uint8_t *const columns = room + gf_round_up(key_bytes(job, across), VECTOR_BYTES);
    uint8_t *const padded = columns - key_bytes(job, across);
    for (int top = tile.y; top < tile.y + tile.height; top += block_rows(job)) {
        const int count = gf_min(block_rows(job), tile.y + tile.height - top);
        const uint8_t *so_far = find_keys(job, 0, top + radius, width, scratch, downward);
        for (int i = 2 * radius; i >= 0; i--) {
            uint8_t *row = upward + (size_t)gf_min(i, count - 1) * pitch;
            pick_of_two(job, so_far, find_keys(job, 0, top - radius + i, width, scratch, room),
                        width, row);
            so_far = row;
        }
        for (int i = 0; i < count; i++) {
            const uint8_t *last = find_keys(job, 0, top + radius + i, width, scratch, room);
            pick_of_two(job, i > 0 ? downward : last, last, width, downward);
            pick_of_two(job, upward + (size_t)i * pitch, downward, width, columns);
            pad_row(job, columns, across);
            uint8_t *result = across > 0 ? place_for_keys(job, 0, top + i, width, padded) : padded;
            widen(job, padded, width, 2 * across + 1, result);
            store_keys(job, result, 0, top + i, width, scratch);
        }
    }
}

/* A disc's rows narrow from the middle outwards. So, as in Horner's rule, the rows taken so far are
 * widened together by what the next pair lacks, and no row needs a window of its own. */
static void run_disc(const void *context, gf_rectangle tile, gf_workspace workspace)
{
    const rank_job *job = context;
    const int radius = job->window.radius;
    const int size = 2 * radius + 1;
    const size_t pitch = key_pitch(job, tile.width + 2 * radius);
    uint8_t *const extremes = workspace.pointers;
    uint8_t *const ring = extremes + pitch;
    for (int loaded = 0; loaded < tile.height + 2 * radius; loaded++) {
        load_keys(job, tile.x - radius, tile.y - radius + loaded, tile.width + 2 * radius,
                  workspace.floats, ring + (size_t)(loaded % size) * pitch);
        if (loaded < 2 * radius)
            continue;
        const int middle = loaded - radius;
        memcpy(extremes, ring + (size_t)(middle % size) * pitch, pitch);
        for (int dy = 1, half = radius; dy <= radius; dy++) {
            const int before = half;
            while (half * half + dy * dy > radius * radius)
                half--;
            const int width = tile.width + 2 * half;
            const uint8_t *const start = ring + key_bytes(job, radius - half);
            const uint8_t *const rows[] = {extremes, start + (size_t)((middle - dy) % size) * pitch,
                                           start + (size_t)((middle + dy) % size) * pitch};
            widen(job, extremes, width, 2 * (before - half) + 1, extremes);
            pick_of_three(job, rows, width, extremes);
        }
        store_keys(job, extremes, tile.x, tile.y + middle - radius, tile.width, workspace.floats);
    }
}

bool GF_FOR_ISA(gf_cpu_morphology)(gf_lane *lane, const gf_pass *pass, const void *parameters,
                                   const gf_surface *from, const gf_surface *to)
{
    const rank_job job = make_rank_job(lane, pass, parameters, from, to);
    const int radius = job.window.radius;
    const int key_size = (int)gf_sample_size(job.type);
    gf_tiling tiling = {.tile_width = to->width,
                        .least_rows = block_rows(&job),
                        .cost = GF_COST_OF_A_PASS,
                        .run = run_square,
                        .job = &job};
    size_t bytes = (size_t)(block_rows(&job) + 1) * key_pitch(&job, to->width) +
                   key_pitch(&job, to->width + 2 * useful_radius(&job, to->width));
    if (job.window.disc) {
        tiling.tile_width = gf_strip_width(pass, DISC_STRIP_BYTES / key_size);
        tiling.cost += radius * key_size;
        tiling.run = run_disc;
        bytes = (size_t)(2 * radius + 2) * key_pitch(&job, tiling.tile_width + 2 * radius);
    }
    return run_on_keys(lane, &job, tiling, bytes);
}
