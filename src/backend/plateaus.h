/* Joins the pixels that have no brighter neighbour into plateaus, and tells which are peaks. */
#ifndef GF_PLATEAUS_H
#define GF_PLATEAUS_H

#include "backend/hits.h"
#include "base/bytes.h"
#include "plan/plan.h"

enum {
    GF_LEFT,
    GF_RIGHT,
    GF_ABOVE,
    GF_BELOW,
    GF_SIDES
};

/* Pixels of one colour in a stored row, none of which has a brighter one among its eight
 * neighbours. kernels/peaks.cl writes these. */
typedef struct {
    int32_t x;
    int32_t y;
    int32_t length;
    uint32_t score;
    uint32_t links; /* neighbours that are as bright, summed over the pixels */
    float color[3];
    /* Scores past either end, and above and below each pixel; 0 outside the picture. All 0 unless
     * positions are refined. */
    uint32_t around[GF_SIDES];
} gf_crest;

/* Makes `next` part of `crest`, if it follows directly and nothing would be lost. */
static inline bool gf_crest_extend(gf_crest *crest, const gf_crest *next)
{
    if (next->y != crest->y || next->x != crest->x + crest->length ||
        next->color[0] != crest->color[0] || next->color[1] != crest->color[1] ||
        next->color[2] != crest->color[2] || next->around[GF_ABOVE] != crest->around[GF_ABOVE] ||
        next->around[GF_BELOW] != crest->around[GF_BELOW])
        return false;
    crest->length += next->length;
    crest->links += next->links;
    crest->around[GF_RIGHT] = next->around[GF_RIGHT];
    return true;
}

/* Where a peak is: at its plateau's pixel nearest the centroid; of several, the first displayed. */
typedef struct {
    const gf_crest *crest;
    int x;
    double to_centroid[2]; /* from there */
} gf_summit;

typedef struct {
    gf_index_map indices;
    gf_rows rows; /* whose crests are all there, if they are of a score that is there at all */
    bool (*found)(void *context, const gf_summit *summit, gf_error *error);
    void *context;
    /* Receives the crests of plateaus that may go on beyond those rows. NULL if there are none. */
    gf_bytes *unfinished;
} gf_plateau_search;

/* Each row's crests are together and run from the left. Rows may come in any order. */
bool gf_find_plateaus(const gf_plateau_search *search, const gf_bytes *crests, gf_error *error);

#endif
