/* The brightest pixels, in two looks. The first finds only the highest score in each piece of a
 * row, at the speed of memory. K pieces whose best pixels reach some rank prove that nothing below
 * it is wanted, so the second look passes over nearly all pieces, however the image is ordered. */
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
    const gf_kernels *kernels;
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
    uint32_t *highest;
} piece;

static piece piece_at(const selection *job, int column, int y)
{
    const int x = column * PIECE;
    return (piece){x, y, gf_min(PIECE, job->pass->width - x),
                   &job->highest[(size_t)y * (size_t)job->across + (size_t)column]};
}

static uint32_t score_piece(const selection *job, piece part, uint32_t scores[PIECE])
{
    return job->kernels->score(&job->ranking, gf_surface_at(job->from, job->pass, part.x, part.y),
                               part.width, scores);
}

static void find_highest(const void *context, gf_tile tile, gf_workspace workspace)
{
    (void)workspace;
    const selection *job = context;
    _Alignas(64) uint32_t scores[PIECE];
    for (int y = tile.y; y < tile.y + tile.height; y++)
        for (int column = 0; column < job->across; column++) {
            const piece part = piece_at(job, column, y);
            *part.highest = score_piece(job, part, scores);
        }
}

/* The index of the piece's pixel that comes first as displayed, or last. */
static uint32_t index_at_end(const selection *job, piece part, bool last)
{
    const bool rightmost = last == (job->indices.step_x > 0);
    return gf_index_at(job->indices, rightmost ? part.x + part.width - 1 : part.x, part.y);
}

static bool clears_bar(const selection *job, uint32_t score, uint32_t index)
{
    return score > 0 && gf_rank(score - job->ranking.bias, index) > job->bar;
}

static void raise_bar(selection *job, uint64_t bar)
{
    job->bar = bar > job->bar ? bar : job->bar;
}

/* Lists for each piece a stand-in that its best pixel matches or beats, and takes the K-th. */
static bool raise_bar_by_pieces(selection *job, gf_hits *leaders)
{
    const size_t pieces = (size_t)job->across * (size_t)job->from->rows;
    leaders->count = 0;
    if (pieces < job->request->count)
        return true;
    if (!gf_hits_reserve(leaders, pieces, job->pass->error))
        return false;
    for (int y = 0; y < job->from->rows; y++)
        for (int column = 0; column < job->across; column++) {
            const piece part = piece_at(job, column, y);
            const uint32_t index = index_at_end(job, part, true);
            if (clears_bar(job, *part.highest, index))
                leaders->items[leaders->count++] =
                    (gf_hit){.key = *part.highest - job->ranking.bias, .index = index};
        }
    gf_hits_cut(leaders, job->request);
    const uint64_t reached = gf_hits_bar(leaders, job->request);
    raise_bar(job, reached ? reached - 1 : 0);
    return true;
}

/* Whether a pixel with the same key is known to come earlier. Those that slip through are dropped
 * when the list is cut. */
static bool is_repeat(const selection *job, uint32_t score, uint32_t index)
{
    uint64_t *seen = &job->seen[score * 0x9E3779B1U >> (32 - job->seen_bits)];
    const uint64_t rank = gf_rank(score, index);
    if (*seen >> 32 == score && *seen > rank)
        return true;
    *seen = rank;
    return false;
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
            hits->items[hits->count++] =
                gf_hit_of(&local.ranking, gf_surface_at(local.from, local.pass, part.x + i, part.y),
                          scores[i], index);
    }
    if (hits->count >= 2 * job->request->count + LEAST_SURPLUS) {
        gf_hits_cut(hits, job->request);
        raise_bar(job, gf_hits_bar(hits, job->request));
    }
    return true;
}

/* Goes the way that the picture is displayed, so that ties come too late to be listed. */
static bool collect(selection *job, gf_hits *hits)
{
    for (int row = 0; row < job->from->rows; row++)
        for (int column = 0; column < job->across; column++) {
            const piece part =
                piece_at(job, job->indices.step_x > 0 ? column : job->across - 1 - column,
                         job->indices.step_y > 0 ? row : job->from->rows - 1 - row);
            if (clears_bar(job, *part.highest, index_at_end(job, part, false)) &&
                !collect_piece(job, part, hits))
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
    const gf_layout layout = {pass->width, from->rows, pass->channels, pass->has_alpha,
                              from->sample};
    /* A list that was emptied for reuse must not get its old bar back as it fills. */
    hits->last_rank = gf_hits_bar(hits, request);
    selection job = {
        .kernels = self->kernels,
        .pass = pass,
        .request = request,
        .from = from,
        .indices = indices,
        .ranking = gf_ranking_for(&layout, pass->white, request->darkest),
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
    return gf_run_tiles(self, pass, &tiling) && raise_bar_by_pieces(&job, &self->leaders) &&
           (!request->distinct || prepare_seen(&job, &self->buffers[GF_BUFFER_SEEN])) &&
           collect(&job, hits);
}
