/* The brightest pixels: what is asked, how pixels rank, and the list of the best so far. */
#ifndef GF_HITS_H
#define GF_HITS_H

#include "base/orientation.h"

#define GF_MAX_TOP 1000000

typedef struct {
    size_t count; /* 0 asks for nothing */
    bool darkest;
    bool distinct;
    bool peaks;
    double peak_distance;
    bool subpixel; /* for peaks */
    bool has_threshold;
    double threshold; /* in 8-bit levels, unless it is raw */
    bool threshold_is_raw;
} gf_top_request;

/* A higher key ranks first, then a lower index. docs/arithmetic.md defines the key. */
typedef struct {
    uint32_t key;
    uint32_t index; /* in displayed row order */
    union {
        float color[3]; /* grey is repeated */
        uint32_t place; /* of something larger, which is sorted by way of this hit */
    };
} gf_hit;

/* A hit, in the displayed result's coordinates and the input's range. */
typedef struct {
    int x;
    int y;
    double brightness;
    float color[3];
    float shift[2]; /* from there to a peak's refined position, at most half a pixel */
} gf_top_pixel;

static inline uint32_t gf_index_at(gf_index_map indices, int x, int y)
{
    return (uint32_t)(indices.origin + x * indices.step_x + y * indices.step_y);
}

/* All zeros is an empty list. */
typedef struct {
    gf_hit *items;
    size_t count;
    size_t capacity;
    uint64_t last_rank; /* of the worst hit that the latest cut or trim kept; see gf_hits_bar */
} gf_hits;

/* A score is a key plus this, which frees 0 for the pixels that are never listed. Only integer
 * black has the key 0. */
static inline uint32_t gf_score_bias(gf_sample sample, bool darkest)
{
    return sample != GF_F32 && !darkest;
}

/* One number for the order of hits: the higher, the better. Never 0, as no index is UINT32_MAX. */
static inline uint64_t gf_rank(uint32_t key, uint32_t index)
{
    return (uint64_t)key << 32 | (uint32_t)~index;
}

/* The rank that a further pixel must exceed to matter, as far as is known; else 0. */
static inline uint64_t gf_hits_bar(const gf_hits *hits, const gf_top_request *request)
{
    return hits->count >= request->count ? hits->last_rank : 0;
}

/* Makes room for `extra` hits after `count`. */
bool gf_hits_reserve(gf_hits *hits, size_t extra, gf_error *error);

void gf_hits_sort(gf_hits *hits);

/* Sorts, drops repeated keys if the request is for distinct ones, and cuts to its count. */
void gf_hits_trim(gf_hits *hits, const gf_top_request *request);

/* Keeps the same hits as gf_hits_trim, in any order, which is quicker. */
void gf_hits_cut(gf_hits *hits, const gf_top_request *request);
void gf_hits_free(gf_hits *hits);

/* Colour is ranked by a sum whose weights add up to this. */
static inline double gf_key_divisor(const gf_layout *ranked)
{
    return ranked->channels >= 3 ? 10000 : 1;
}

/* The brightness that `key` stands for, given the layout of the pixels that were ranked. */
double gf_key_brightness(uint32_t key, const gf_layout *ranked, bool darkest);

/* `upright` is that layout as displayed. */
gf_top_pixel gf_describe_hit(const gf_hit *hit, const gf_layout *upright, bool darkest);

/* Whether a brightness is within the request's threshold, if it has one. */
bool gf_within_threshold(const gf_top_request *request, const gf_layout *ranked, gf_sample input,
                         double brightness);

/* No lower key is within it. */
uint32_t gf_least_key(const gf_top_request *request, const gf_layout *ranked, gf_sample input);

#endif
