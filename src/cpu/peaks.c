/* Finds crests. Each row is scored once, and only its pieces that reach the bar are looked at
 * again, so most of a picture goes by at the speed of memory. */
#include <string.h>

#include "base/integers.h"
#include "cpu/lane.h"
#include "cpu/ranking.h"

enum {
    PIECE = 256, /* pixels */
    /* Rows are finished after so many bytes of finds, to raise the bar; or pixels, to report. */
    BYTES_AT_ONCE = 1 << 18,
    PIXELS_AT_ONCE = 1 << 22,
};

typedef struct {
    const gf_loops *loops;
    const gf_surface *from;
    gf_peak_search *search;
    gf_ranking ranking;
    /* Three rows in turn. Each has a 0 on either side, and then the highest score of each piece. */
    uint32_t *scores;
    size_t pitch;
    gf_error *error;
} sweep;

/* `y` is in the whole picture, and at least -1. */
static uint32_t *scores_of(const sweep *self, int y)
{
    return self->scores + (size_t)(y + 1) % 3 * self->pitch + 1;
}

static uint32_t *highest_of(const sweep *self, int y)
{
    return scores_of(self, y) + self->from->width + 1;
}

static void score_row(const sweep *self, int y)
{
    const gf_surface *from = self->from;
    uint32_t *scores = scores_of(self, y);
    if (y < 0 || y >= self->search->ranked.height) {
        memset(scores - 1, 0, self->pitch * sizeof *scores);
        return;
    }
    scores[-1] = scores[from->width] = 0;
    for (int x = 0; x < from->width; x += PIECE)
        highest_of(self, y)[x / PIECE] =
            self->loops->score(&self->ranking, gf_surface_at(from, x, y - from->top),
                               gf_min(PIECE, from->width - x), scores + x);
}

static gf_crest crest_at(const sweep *self, const uint32_t *const rows[3], int at, int x, int y)
{
    const uint32_t score = rows[1][at];
    gf_crest crest = {.x = x, .y = y, .length = 1, .score = score};
    for (int i = 0; i < 3; i++)
        crest.links += (uint32_t)((rows[i][at - 1] == score) + (i != 1 && rows[i][at] == score) +
                                  (rows[i][at + 1] == score));
    gf_read_color(&self->ranking, gf_surface_at(self->from, x, y - self->from->top), crest.color);
    if (self->search->request.subpixel) {
        crest.around[GF_LEFT] = rows[1][at - 1];
        crest.around[GF_RIGHT] = rows[1][at + 1];
        crest.around[GF_ABOVE] = rows[0][at];
        crest.around[GF_BELOW] = rows[2][at];
    }
    return crest;
}

/* Within a plateau, the next pixel is like this one if it has its colour and the column beyond it
 * is as bright. Returns how many pixels, up to `most`, follow so. */
static int count_followers(const sweep *self, const uint32_t *const rows[3], int at, int most,
                           const gf_crest *crest)
{
    const uint8_t *pixel = gf_surface_at(self->from, crest->x, crest->y - self->from->top);
    const size_t size = (size_t)self->from->channels * gf_sample_size(self->from->sample);
    const bool grey = self->from->channels < 3;
    int count = 0;
    while (count < most && rows[0][at + count + 2] == crest->score &&
           rows[1][at + count + 2] == crest->score && rows[2][at + count + 2] == crest->score &&
           (grey || memcmp(pixel, pixel + (size_t)(count + 1) * size, size) == 0))
        count++;
    return count;
}

static bool search_piece(const sweep *self, int left, int y, uint32_t least)
{
    const uint32_t *const rows[] = {scores_of(self, y - 1) + left, scores_of(self, y) + left,
                                    scores_of(self, y + 1) + left};
    const int count = gf_min(PIECE, self->from->width - left);
    _Alignas(GF_CACHE_LINE) uint8_t marks[PIECE + 1];
    self->loops->find_crests(rows, count, least, marks);
    marks[count] = 1;
    for (int at = 0;; at++) {
        if (!marks[at])
            at = (int)((const uint8_t *)memchr(marks + at, 1, (size_t)(count + 1 - at)) - marks);
        if (at == count)
            return true;
        gf_crest crest = crest_at(self, rows, at, left + at, y);
        if (crest.links == 8) {
            crest.length += count_followers(self, rows, at, count - 1 - at, &crest);
            crest.links *= (uint32_t)crest.length;
            at += crest.length - 1;
        }
        if (!gf_peaks_add(self->search, &crest, self->error))
            return false;
    }
}

static bool search_row(const sweep *self, int y)
{
    const uint32_t least = gf_peaks_least_score(self->search);
    score_row(self, y + 1);
    for (int x = 0; x < self->from->width; x += PIECE)
        if (highest_of(self, y)[x / PIECE] >= least && !search_piece(self, x, y, least))
            return false;
    return true;
}

bool gf_cpu_find_peaks(gf_lane *lane, const gf_pass *pass, const gf_surface *from, gf_rows rows,
                       gf_peak_search *search)
{
    gf_cpu_lane *cpu = gf_cpu_lane_of(lane);
    gf_buffer *buffer = &cpu->buffers[GF_BUFFER_HIGHEST];
    const size_t width = (size_t)from->width;
    const size_t pitch = width + 2 + gf_divide_up(width, PIECE);
    if (!gf_buffer_reserve(buffer, 3 * pitch * sizeof(uint32_t), pass->error))
        return false;
    const sweep self = {
        cpu->loops,     from,  search,     gf_ranking_of(pass, from, search->request.darkest),
        buffer->memory, pitch, pass->error};
    score_row(&self, rows.top - 1);
    score_row(&self, rows.top);
    for (int y = rows.top; y < rows.bottom;) {
        const int first = y;
        const size_t enough = search->peaks.size + BYTES_AT_ONCE;
        while (y < rows.bottom && (size_t)(y - first) * width < PIXELS_AT_ONCE &&
               search->peaks.size + search->fresh.size < enough)
            if (!search_row(&self, y++))
                return false;
        if (!gf_peaks_finish_rows(search, (gf_rows){first, y}, pass->error) ||
            (y < rows.bottom && !pass->proceed(pass->context, 0)))
            return false;
    }
    return true;
}
