/* Local maxima: plateaus of equal brightness with nothing brighter next to them. */
#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/bytes.h"
#include "base/integers.h"
#include "base/parallel.h"
#include "cpu/ranking.h"

enum {
    PIXELS_PER_TASK = 1 << 17
};

/* What a pixel's eight neighbours say of it. */
enum {
    SLOPE,   /* one is brighter, or the pixel is never listed */
    SUMMIT,  /* all are darker */
    LEVEL,   /* none is brighter, but one is as bright */
    VISITED, /* level, and its plateau has been looked at */
};

typedef struct {
    int x;
    int y;
} point;

typedef struct search search;

struct search {
    const gf_image *image;
    const gf_loops *loops;
    gf_ranking ranking;
    gf_index_map indices;
    ptrdiff_t pitch;
    uint32_t *scores; /* with a frame of zeros, so that every pixel has neighbours */
    uint8_t *kinds;   /* laid out like the scores */
    gf_bytes plateau; /* points */
    void (*row_work)(const search *job, int y);
    atomic_int next_row;
};

static ptrdiff_t cell_of(const search *job, point at)
{
    return (at.y + 1) * job->pitch + at.x + 1;
}

static void score_row(const search *job, int y)
{
    const int width = job->image->layout.width;
    uint32_t *scores = job->scores + cell_of(job, (point){0, y});
    job->loops->score(&job->ranking, gf_image_row(job->image, y), width, scores);
    scores[-1] = scores[width] = 0;
}

static void classify_row(const search *job, int y)
{
    const ptrdiff_t pitch = job->pitch;
    const ptrdiff_t width = job->image->layout.width;
    const uint32_t *restrict scores = job->scores + cell_of(job, (point){0, y});
    uint8_t *restrict kinds = job->kinds + cell_of(job, (point){0, y});
    for (ptrdiff_t x = 0; x < width; x++) {
        const uint32_t *at = scores + x;
        const uint32_t around[] = {at[-pitch - 1], at[-pitch],    at[1 - pitch], at[-1],
                                   at[1],          at[pitch - 1], at[pitch],     at[pitch + 1]};
        uint32_t highest = 0;
        for (size_t i = 0; i < GF_COUNT_OF(around); i++)
            highest = around[i] > highest ? around[i] : highest;
        kinds[x] = (uint8_t)((*at > highest) * SUMMIT + ((*at == highest) & (*at > 0)) * LEVEL);
    }
}

static void take_rows(void *context, int thread)
{
    (void)thread;
    search *job = context;
    const int height = job->image->layout.height;
    const int rows = 1 + PIXELS_PER_TASK / job->image->layout.width;
    for (int first; (first = atomic_fetch_add(&job->next_row, rows)) < height;)
        for (int y = first; y < gf_min(first + rows, height); y++)
            job->row_work(job, y);
}

static void for_each_row(search *job, int threads, void (*row_work)(const search *job, int y))
{
    const size_t pixels = (size_t)job->pitch * (size_t)job->image->layout.height;
    job->row_work = row_work;
    atomic_store(&job->next_row, 0);
    gf_run_threads(gf_min(threads, 1 + (int)(pixels / PIXELS_PER_TASK)), take_rows, job);
}

/* Gathers the level pixels connected to `start`. The plateau is a peak unless it goes on into a
 * pixel that has a brighter neighbour. */
static bool flood(search *job, point start, bool *is_peak, gf_error *error)
{
    gf_bytes *plateau = &job->plateau;
    const uint32_t score = job->scores[cell_of(job, start)];
    *is_peak = true;
    plateau->size = 0;
    job->kinds[cell_of(job, start)] = VISITED;
    if (!gf_bytes_append(plateau, &start, sizeof start, error))
        return false;
    for (size_t done = 0; done < plateau->size / sizeof(point); done++) {
        if (!gf_bytes_reserve(plateau, 8 * sizeof(point), error))
            return false;
        point *points = (point *)plateau->data;
        const point centre = points[done];
        size_t count = plateau->size / sizeof(point);
        for (int y = centre.y - 1; y <= centre.y + 1; y++)
            for (int x = centre.x - 1; x <= centre.x + 1; x++) {
                const ptrdiff_t cell = cell_of(job, (point){x, y});
                if (job->scores[cell] != score || job->kinds[cell] == VISITED)
                    continue;
                if (job->kinds[cell] == SLOPE) {
                    *is_peak = false;
                    continue;
                }
                job->kinds[cell] = VISITED;
                points[count++] = (point){x, y};
            }
        plateau->size = count * sizeof(point);
    }
    return true;
}

/* The plateau's pixel nearest its centroid; of several, the first as displayed. */
static point middle_of_plateau(const search *job)
{
    const point *points = (const point *)job->plateau.data;
    const int64_t count = (int64_t)(job->plateau.size / sizeof(point));
    int64_t sum_x = points[0].x;
    int64_t sum_y = points[0].y;
    for (int64_t i = 1; i < count; i++) {
        sum_x += points[i].x;
        sum_y += points[i].y;
    }
    const point near = {(int)(sum_x / count), (int)(sum_y / count)};
    const double rest_x = (double)(sum_x % count);
    const double rest_y = (double)(sum_y % count);
    point best = points[0];
    double least = INFINITY;
    for (int64_t i = 0; i < count; i++) {
        /* count * distance^2, less a constant: a whole number, so that ties are exact. */
        const double x = points[i].x - near.x;
        const double y = points[i].y - near.y;
        const double distance = (double)count * (x * x + y * y) - 2 * (x * rest_x + y * rest_y);
        if (distance < least ||
            (distance == least && gf_index_at(job->indices, points[i].x, points[i].y) <
                                      gf_index_at(job->indices, best.x, best.y))) {
            least = distance;
            best = points[i];
        }
    }
    return best;
}

static bool add_peak(const search *job, point at, gf_hits *hits, gf_error *error)
{
    if (!gf_hits_reserve(hits, 1, error))
        return false;
    const uint8_t *pixel =
        gf_image_row(job->image, at.y) + (size_t)at.x * gf_pixel_size(&job->image->layout);
    hits->items[hits->count++] = gf_hit_of(&job->ranking, pixel, job->scores[cell_of(job, at)],
                                           gf_index_at(job->indices, at.x, at.y));
    return true;
}

static bool list_peaks(search *job, gf_hits *hits, gf_error *error)
{
    for (int y = 0; y < job->image->layout.height; y++) {
        const uint8_t *kinds = job->kinds + cell_of(job, (point){0, y});
        for (int x = 0; x < job->image->layout.width; x++) {
            point at = {x, y};
            bool is_peak = kinds[x] == SUMMIT;
            if (kinds[x] == LEVEL) {
                if (!flood(job, at, &is_peak, error))
                    return false;
                if (is_peak)
                    at = middle_of_plateau(job);
            }
            if (is_peak && !add_peak(job, at, hits, error))
                return false;
        }
    }
    return true;
}

/* Marks the pixels less than `distance` from `centre`. */
static void cover_disc(uint8_t *covered, const gf_layout *upright, point centre, double distance)
{
    const double limit = distance * distance;
    int half = (int)fmin(distance, upright->width);
    for (int dy = 0; dy < upright->height && (double)dy * dy < limit; dy++) {
        while ((double)half * half + (double)dy * dy >= limit)
            half--;
        const int left = gf_max(centre.x - half, 0);
        const size_t count = (size_t)(gf_min(centre.x + half + 1, upright->width) - left);
        if (centre.y - dy >= 0)
            memset(covered + (ptrdiff_t)(centre.y - dy) * upright->width + left, 1, count);
        if (centre.y + dy < upright->height)
            memset(covered + (ptrdiff_t)(centre.y + dy) * upright->width + left, 1, count);
    }
}

/* Goes down the ranks, passing over peaks that are too near to one already listed. The discs of
 * those listed overlap only so much, so marking them all takes a few passes over the image. */
static void thin_out(gf_hits *hits, const gf_top_request *request, const gf_layout *upright,
                     uint8_t *covered)
{
    const uint32_t width = (uint32_t)upright->width;
    memset(covered, 0, (size_t)width * (size_t)upright->height);
    gf_hits_trim(hits, &(gf_top_request){.count = hits->count});
    size_t kept = 0;
    for (size_t i = 0; i < hits->count && kept < request->count; i++) {
        const gf_hit hit = hits->items[i];
        if (covered[hit.index] ||
            (request->distinct && kept > 0 && hits->items[kept - 1].key == hit.key))
            continue;
        hits->items[kept++] = hit;
        cover_disc(covered, upright, (point){(int)(hit.index % width), (int)(hit.index / width)},
                   request->peak_distance);
    }
    hits->count = kept;
    hits->last_rank = 0;
}

bool gf_find_peaks(const gf_image *ranked, float white, gf_orientation orientation,
                   const gf_top_request *request, int threads, gf_hits *hits, gf_error *error)
{
    const gf_layout *layout = &ranked->layout;
    search job = {
        .image = ranked,
        .loops = gf_loops_for(gf_best_isa()),
        .ranking = gf_ranking_for(layout, white, request->darkest),
        .indices = gf_orientation_map(orientation, layout->width, layout->height),
        .pitch = layout->width + 2,
    };
    const size_t pitch = (size_t)job.pitch;
    const size_t cells = pitch * ((size_t)layout->height + 2);
    job.scores = gf_allocate_pixels(cells * (sizeof *job.scores + sizeof *job.kinds), error);
    if (!job.scores)
        return false;
    job.kinds = (uint8_t *)(job.scores + cells);
    memset(job.scores, 0, pitch * sizeof *job.scores);
    memset(job.scores + cells - pitch, 0, pitch * sizeof *job.scores);
    for_each_row(&job, threads, score_row);
    for_each_row(&job, threads, classify_row);

    hits->count = 0;
    const bool listed = list_peaks(&job, hits, error);
    if (listed) {
        const gf_layout upright = gf_upright_layout(layout, orientation);
        thin_out(hits, request, &upright, job.kinds);
    }
    gf_bytes_free(&job.plateau);
    free(job.scores);
    return listed;
}
