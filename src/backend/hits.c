#include "backend/hits.h"

#include <stdlib.h>
#include <string.h>

#include "base/integers.h"

enum {
    DIGIT_BITS = 8,
    BUCKETS = 1 << DIGIT_BITS,
    FEW = 48, /* up to here, insertion beats another radix pass */
};

bool gf_hits_reserve(gf_hits *hits, size_t extra, gf_error *error)
{
    if (extra <= hits->capacity - hits->count)
        return true;
    if (extra > SIZE_MAX / (2 * sizeof(gf_hit)) - hits->count)
        return gf_fail_memory(error);
    const size_t capacity = gf_max_size(hits->count + extra, hits->capacity + hits->capacity / 2);
    gf_hit *items = realloc(hits->items, capacity * sizeof *items);
    if (!items)
        return gf_fail_memory(error);
    hits->items = items;
    hits->capacity = capacity;
    return true;
}

void gf_hits_free(gf_hits *hits)
{
    free(hits->items);
    *hits = (gf_hits){0};
}

static uint64_t rank_of(const gf_hit *hit)
{
    return gf_rank(hit->key, hit->index);
}

static size_t bucket_of(const gf_hit *hit, int shift)
{
    return (~rank_of(hit) >> shift) % BUCKETS;
}

static void insertion_sort(gf_hit *items, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        const gf_hit moving = items[i];
        size_t at = i;
        for (; at > 0 && rank_of(&items[at - 1]) < rank_of(&moving); at--)
            items[at] = items[at - 1];
        items[at] = moving;
    }
}

/* Groups the items in place by one digit of their rank, best first, and says where groups end. */
static void distribute(gf_hit *items, size_t count, int shift, size_t ends[BUCKETS])
{
    size_t next[BUCKETS];
    memset(ends, 0, BUCKETS * sizeof *ends);
    for (size_t i = 0; i < count; i++)
        ends[bucket_of(&items[i], shift)]++;
    for (size_t bucket = 0, start = 0; bucket < BUCKETS; start = ends[bucket++]) {
        next[bucket] = start;
        ends[bucket] += start;
    }
    /* Every swap puts one item where it stays. Sweeping on, rather than following the item that
     * was displaced, lets the cache misses of many swaps overlap. */
    for (size_t unplaced = count; unplaced > 0;)
        for (size_t bucket = 0; bucket < BUCKETS; bucket++)
            for (size_t i = next[bucket]; i < ends[bucket]; i++, unplaced--) {
                const gf_hit moving = items[i];
                gf_hit *place = &items[next[bucket_of(&moving, shift)]++];
                items[i] = *place;
                *place = moving;
            }
}

/* A radix sort that does only what it takes to fill positions `first` to `last` as a full sort
 * would, with all better items before them. It needs no memory, and no input makes it slow. */
static void sort_positions(gf_hit *items, size_t count, size_t first, size_t last)
{
    if (count <= FEW) {
        insertion_sort(items, count);
        return;
    }
    uint64_t varying = 0;
    for (size_t i = 1; i < count; i++)
        varying |= rank_of(&items[i]) ^ rank_of(&items[0]);
    if (!varying)
        return;
    size_t ends[BUCKETS];
    /* The digit starts at the highest bit in which any two ranks differ. */
    distribute(items, count, gf_max(64 - __builtin_clzll(varying) - DIGIT_BITS, 0), ends);
    for (size_t bucket = 0, start = 0; bucket < BUCKETS && start <= last; start = ends[bucket++])
        if (ends[bucket] > first && ends[bucket] - start > 1)
            sort_positions(items + start, ends[bucket] - start, first > start ? first - start : 0,
                           last - start);
}

static void drop_repeated_keys(gf_hits *hits)
{
    size_t kept = 0;
    for (size_t i = 0; i < hits->count; i++)
        if (kept == 0 || hits->items[i].key != hits->items[kept - 1].key)
            hits->items[kept++] = hits->items[i];
    hits->count = kept;
}

/* Keeps the best, of which those from position `first_sorted` on are in order. */
static void keep_best(gf_hits *hits, const gf_top_request *request, size_t first_sorted)
{
    if (request->distinct) {
        sort_positions(hits->items, hits->count, 0, hits->count);
        drop_repeated_keys(hits);
    } else {
        sort_positions(hits->items, hits->count, first_sorted, request->count - 1);
    }
    hits->count = gf_min_size(hits->count, request->count);
    const bool full = hits->count > 0 && hits->count == request->count;
    hits->last_rank = full ? rank_of(&hits->items[hits->count - 1]) : 0;
}

void gf_hits_sort(gf_hits *hits)
{
    sort_positions(hits->items, hits->count, 0, hits->count);
}

void gf_hits_trim(gf_hits *hits, const gf_top_request *request)
{
    keep_best(hits, request, 0);
}

void gf_hits_cut(gf_hits *hits, const gf_top_request *request)
{
    if (request->distinct || hits->count >= request->count)
        keep_best(hits, request, request->count - 1);
    else
        hits->last_rank = 0;
}

double gf_key_brightness(uint32_t key, const gf_layout *ranked, bool darkest)
{
    const uint32_t sign = 1U << 31;
    const uint32_t upright = darkest ? ~key : key;
    double value = upright;
    if (ranked->sample == GF_F32) {
        const uint32_t bits = upright & sign ? upright ^ sign : ~upright;
        float number = 0;
        memcpy(&number, &bits, sizeof number);
        value = number;
    }
    return value / gf_key_divisor(ranked);
}

gf_top_pixel gf_describe_hit(const gf_hit *hit, const gf_layout *upright, bool darkest)
{
    gf_top_pixel pixel = {.x = (int)(hit->index % (uint32_t)upright->width),
                          .y = (int)(hit->index / (uint32_t)upright->width),
                          .brightness = gf_key_brightness(hit->key, upright, darkest)};
    /* Devices may differ in the sign of a zero. */
    for (int c = 0; c < 3; c++)
        pixel.color[c] = hit->color[c] + 0.0F;
    return pixel;
}

bool gf_within_threshold(const gf_top_request *request, const gf_layout *ranked, gf_sample input,
                         double brightness)
{
    if (!request->has_threshold)
        return true;
    double limit = request->threshold;
    if (!request->threshold_is_raw)
        limit = limit * gf_sample_white(input) / 255;
    /* Rounded as the pixels were, so that 0.7 admits the float 0.7, which is a little less. */
    if (ranked->sample == GF_F32)
        limit = (float)(limit * gf_key_divisor(ranked)) / gf_key_divisor(ranked);
    return request->darkest ? brightness <= limit : brightness >= limit;
}

uint32_t gf_least_key(const gf_top_request *request, const gf_layout *ranked, gf_sample input)
{
    /* The keys beyond the two infinities are NaN's. */
    uint32_t low = ranked->sample == GF_F32 ? (1U << 23) - 1 : 0;
    uint32_t high = ~low;
    while (low < high) {
        const uint32_t key = low + (high - low) / 2;
        if (gf_within_threshold(request, ranked, input,
                                gf_key_brightness(key, ranked, request->darkest)))
            high = key;
        else
            low = key + 1;
    }
    return low;
}
