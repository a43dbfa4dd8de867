/* The hits that are kept are filed by square cells, as wide as the distance. Only the nine cells
 * around a hit can hold one that is too near, and each holds at most four. */
#include "backend/spacing.h"

#include <math.h>
#include <stdlib.h>

#include "base/integers.h"

typedef struct {
    int x;
    int y;
    uint32_t earlier; /* in its bucket, counted from 1; or 0 */
} spot;

typedef struct {
    int side;
    double squared_distance;
    int bits;
    uint32_t *buckets; /* the latest spot in each */
    spot *spots;
} grid;

static uint32_t *bucket_of(const grid *self, int column, int row)
{
    /* Fibonacci hashing: the top bits of a product with 2^64 over the golden ratio. */
    const uint64_t cell = (uint64_t)(uint32_t)row << 32 | (uint32_t)column;
    return &self->buckets[cell * 0x9E3779B97F4A7C15U >> (64 - self->bits)];
}

static bool is_crowded(const grid *self, spot place)
{
    const int column = place.x / self->side;
    const int row = place.y / self->side;
    for (int cell = 0; cell < 9; cell++) {
        uint32_t number = *bucket_of(self, column + cell % 3 - 1, row + cell / 3 - 1);
        for (; number > 0; number = self->spots[number].earlier) {
            const double x = self->spots[number].x - place.x;
            const double y = self->spots[number].y - place.y;
            if (x * x + y * y < self->squared_distance)
                return true;
        }
    }
    return false;
}

static void keep_spaced(const grid *self, gf_hits *hits, const gf_top_request *request,
                        uint32_t width)
{
    uint32_t kept = 0;
    for (size_t i = 0; i < hits->count && kept < request->count; i++) {
        const gf_hit hit = hits->items[i];
        spot place = {(int)(hit.index % width), (int)(hit.index / width), 0};
        if ((request->distinct && kept > 0 && hits->items[kept - 1].key == hit.key) ||
            is_crowded(self, place))
            continue;
        hits->items[kept++] = hit;
        uint32_t *bucket = bucket_of(self, place.x / self->side, place.y / self->side);
        place.earlier = *bucket;
        *bucket = kept;
        self->spots[kept] = place;
    }
    hits->count = kept;
}

bool gf_thin_out(gf_hits *hits, const gf_top_request *request, int width, gf_error *error)
{
    const double distance = request->peak_distance;
    const size_t most = gf_min_size(hits->count, request->count);
    grid self = {.side = (int)fmin(fmax(ceil(distance), 1), GF_MAX_SIDE),
                 .squared_distance = distance * distance,
                 .bits = 1};
    while ((size_t)1 << self.bits < 2 * most)
        self.bits++;
    self.buckets = calloc((size_t)1 << self.bits, sizeof *self.buckets);
    self.spots = calloc(most + 1, sizeof *self.spots);
    const bool ok = self.buckets && self.spots;
    if (ok)
        keep_spaced(&self, hits, request, (uint32_t)width);
    free(self.buckets);
    free(self.spots);
    return ok || gf_fail_memory(error);
}
