/* The brightest pixels, in two looks. The first finds only the highest score in each piece of a
 * row, at the speed of memory. The second takes the most promising pieces first, so that the list
 * soon sets a bar which lets it pass over nearly all the rest, however the image is ordered. */
#include <string.h>

#include "base/integers.h"
#include "cpu/ranking.h"
#include "cpu/tiles.h"

enum {
    PIECE = 256, /* pixels */
    COST = 4,
    LEAST_SURPLUS = 64, /* hits beyond the request's count that are worth cutting */
    SEEN_BITS = 16,
};

typedef struct {
    const gf_loops *loops;
    const gf_pass *pass;
    const gf_top_request *request;
    const gf_surface *from;
    gf_index_map indices;
    gf_ranking ranking;
    int across;        /* pieces in a row */
    uint32_t *highest; /* score in each piece */
    uint64_t bar;      /* the rank to exceed */
    /* For distinct keys: the best rank lately seen with a key, by a hash of it. */
    uint64_t *seen;
    int seen_bits;
} selection;

typedef struct {
    int x;
    int y;
    int width;
} piece;

/* Pieces are numbered the way that the picture is displayed, so that ties come too late. */
static piece piece_at(const selection *job, int column, int row)
{
    const int x = PIECE * (job->indices.step_x > 0 ? column : job->across - 1 - column);
    return (piece){x, job->indices.step_y > 0 ? row : job->from->rows - 1 - row,
                   gf_min(PIECE, job->pass->width - x)};
}

static uint32_t score_piece(const selection *job, piece part, uint32_t scores[PIECE])
{
    return job->loops->score(&job->ranking, gf_surface_at(job->from, part.x, part.y), part.width,
                             scores);
}

static void find_highest(const void *context, gf_rectangle tile, gf_workspace workspace)
{
    (void)workspace;
    const selection *job = context;
    _Alignas(64) uint32_t scores[PIECE];
    uint32_t *highest = job->highest + (size_t)tile.y * (size_t)job->across;
    for (int row = tile.y; row < tile.y + tile.height; row++)
        for (int column = 0; column < job->across; column++)
            *highest++ = score_piece(job, piece_at(job, column, row), scores);
}

static bool clears_bar(const selection *job, uint32_t score, uint32_t index)
{
    return score > 0 && gf_rank(score - job->ranking.bias, index) > job->bar;
}

static bool is_promising(const selection *job, piece part, uint32_t highest)
{
    const int earliest = job->indices.step_x > 0 ? part.x : part.x + part.width - 1;
    return clears_bar(job, highest, gf_index_at(job->indices, earliest, part.y));
}

/* Sorts the promising pieces as hits, with the highest score for a key and the number for an index.
 */
static bool order_pieces(const selection *job, gf_hits *order)
{
    order->count = 0;
    if (!gf_hits_reserve(order, (size_t)job->across * (size_t)job->from->rows, job->pass->error))
        return false;
    uint32_t number = 0;
    for (int row = 0; row < job->from->rows; row++)
        for (int column = 0; column < job->across; column++, number++)
            if (is_promising(job, piece_at(job, column, row), job->highest[number]))
                order->items[order->count++] =
                    (gf_hit){.key = job->highest[number], .index = number};
    gf_hits_sort(order);
    return true;
}

/* Whether a pixel with the same key is known to come earlier. Those that slip through are dropped
 * when the list is cut. */
static bool is_repeat(const selection *job, uint32_t score, uint32_t index)
{
    /* Fibonacci hashing: the top bits of a product with 2^32 over the golden ratio. */
    uint64_t *seen = &job->seen[score * 0x9E3779B1U >> (32 - job->seen_bits)];
    const uint64_t rank = gf_rank(score, index);
    if (*seen >> 32 == score && *seen > rank)
        return true;
    *seen = rank;
    return false;
}

static gf_hit hit_of(const gf_ranking *ranking, const void *pixel, uint32_t score, uint32_t index)
{
    gf_hit hit = {.key = score - ranking->bias, .index = index};
    gf_read_color(ranking, pixel, hit.color);
    return hit;
}

static bool collect_piece(selection *job, piece part, gf_hits *hits)
{
    if (!gf_hits_reserve(hits, PIECE, job->pass->error))
        return false;
    _Alignas(64) uint32_t scores[PIECE];
    score_piece(job, part, scores);
    const selection local = *job; /* which no store can alias */
    const int step = job->indices.step_x > 0 ? 1 : -1;
    uint32_t previous = 0;
    for (int i = step > 0 ? 0 : part.width - 1; i >= 0 && i < part.width; i += step) {
        if (local.seen && scores[i] == previous)
            continue;
        previous = scores[i];
        const uint32_t index = gf_index_at(local.indices, part.x + i, part.y);
        if (clears_bar(&local, scores[i], index) &&
            !(local.seen && is_repeat(&local, scores[i], index)))
            hits->items[hits->count++] = hit_of(
                &local.ranking, gf_surface_at(local.from, part.x + i, part.y), scores[i], index);
    }
    if (hits->count >= 2 * job->request->count + LEAST_SURPLUS) {
        gf_hits_cut(hits, job->request);
        job->bar = gf_hits_bar(hits, job->request);
    }
    return true;
}

static bool collect(selection *job, const gf_hits *order, gf_hits *hits)
{
    const uint32_t across = (uint32_t)job->across;
    for (size_t i = 0; i < order->count; i++) {
        const uint32_t number = order->items[i].index;
        const piece part = piece_at(job, (int)(number % across), (int)(number / across));
        if (is_promising(job, part, order->items[i].key) && !collect_piece(job, part, hits))
            return false;
    }
    return true;
}

static bool prepare_seen(selection *job, gf_buffer *buffer)
{
    const size_t pixels = (size_t)job->pass->width * (size_t)job->from->rows;
    const size_t wanted = gf_min_size(pixels, 8 * job->request->count + PIECE);
    job->seen_bits = 1;
    while (job->seen_bits < SEEN_BITS && (size_t)1 << job->seen_bits < wanted)
        job->seen_bits++;
    const size_t size = sizeof *job->seen << job->seen_bits;
    if (!gf_buffer_reserve(buffer, size, job->pass->error))
        return false;
    job->seen = memset(buffer->memory, 0, size);
    return true;
}

bool gf_cpu_select(gf_lane *lane, const gf_pass *pass, const gf_top_request *request,
                   const gf_surface *from, gf_index_map indices, gf_hits *hits)
{
    gf_cpu_lane *self = gf_cpu_lane_of(lane);
    /* A list that was emptied for reuse must not get its old bar back as it fills. */
    hits->last_rank = gf_hits_bar(hits, request);
    selection job = {
        .loops = self->loops,
        .pass = pass,
        .request = request,
        .from = from,
        .indices = indices,
        .ranking = gf_ranking_of(pass, from, request->darkest),
        .across = (int)gf_divide_up((size_t)pass->width, PIECE),
        .bar = hits->last_rank,
    };
    gf_buffer *highest = &self->buffers[GF_BUFFER_HIGHEST];
    if (!gf_buffer_reserve(highest, (size_t)job.across * (size_t)from->rows * sizeof *job.highest,
                           pass->error))
        return false;
    job.highest = highest->memory;
    const gf_tiling tiling = {
        .area = {0, 0, pass->width, from->rows},
        .tile_width = pass->width,
        .cost = COST,
        .run = find_highest,
        .job = &job,
    };
    return gf_run_tiles(self, pass, &tiling) && order_pieces(&job, &self->pieces) &&
           (!request->distinct || prepare_seen(&job, &self->buffers[GF_BUFFER_SEEN])) &&
           collect(&job, &self->pieces, hits);
}
