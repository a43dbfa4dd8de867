/* Statistics of brightness. */
#include <pthread.h>

#include "base/integers.h"
#include "cpu/ranking.h"
#include "cpu/tiles.h"

enum {
    PIECE = 1024, /* pixels */
    COST = 12,
};

typedef struct {
    const gf_loops *loops;
    const gf_surface *from;
    gf_ranking ranking;
    pthread_mutex_t *lock;
    gf_tally *all;
} counting;

static uint32_t count_visible(const gf_ranking *ranking, const float *pixels, int count)
{
    if (!ranking->has_alpha)
        return (uint32_t)count;
    uint32_t visible = 0;
    for (int x = 1; x <= count; x++)
        visible += pixels[x * ranking->channels - 1] > ranking->hidden_alpha;
    return visible;
}

static void tally_tile(const void *context, gf_rectangle tile, gf_workspace workspace)
{
    (void)workspace;
    const counting *job = context;
    const gf_ranking *ranking = &job->ranking;
    _Alignas(GF_CACHE_LINE) uint32_t scores[PIECE];
    gf_tally tally = {0};
    for (int y = tile.y; y < tile.y + tile.height; y++)
        for (int x = 0; x < tile.width; x += PIECE) {
            const void *pixels = gf_surface_at(job->from, x, y);
            const int count = gf_min(PIECE, tile.width - x);
            const uint32_t before = tally.count;
            job->loops->score(ranking, pixels, count, scores);
            job->loops->tally(ranking->sample, scores, count, &tally);
            const uint32_t counted = tally.count - before;
            if (ranking->sample == GF_F32 && counted < (uint32_t)count)
                tally.nans += count_visible(ranking, pixels, count) - counted;
        }
    pthread_mutex_lock(job->lock);
    gf_tally_merge(job->all, &tally);
    pthread_mutex_unlock(job->lock);
}

bool gf_cpu_tally(gf_lane *lane, const gf_pass *pass, const gf_surface *from, gf_tally *tally)
{
    gf_cpu_lane *self = gf_cpu_lane_of(lane);
    pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    const counting job = {self->loops, from, gf_ranking_of(pass, from, false), &lock, tally};
    const gf_tiling tiling = {
        .area = {0, 0, from->width, from->rows},
        .tile_width = from->width,
        .cost = COST,
        .run = tally_tile,
        .job = &job,
    };
    *tally = (gf_tally){0};
    return gf_run_tiles(self, pass, &tiling);
}
