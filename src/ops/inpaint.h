/* `inpaint` copies its input, and fills a hole in it with the solution of Laplace's equation. */
#ifndef GF_INPAINT_H
#define GF_INPAINT_H

#include "ops/multigrid.h"

enum {
    GF_HOLE_BITS = 16 /* in a word */
};

typedef struct {
    /* The hole and a pixel around it, within the picture. The solver sees nothing else, so a small
     * hole in a large picture is little work. It has no height if there is no hole. */
    gf_rectangle box;
    /* A bit for each pixel of the box, from the lowest on, set in the hole. */
    const uint16_t *bits;
    int words;        /* in a row; even, so that a device can take them as a table */
    double tolerance; /* in 8-bit levels */
} gf_inpainting;

/* The part of the box that lies in a surface. It may have no height. */
static inline gf_rectangle gf_box_within(const gf_inpainting *job, const gf_surface *surface)
{
    gf_rectangle part = job->box;
    part.y -= surface->top;
    if (!gf_cut_rectangle(&part, surface->width, surface->rows))
        return (gf_rectangle){0};
    part.y += surface->top;
    return part;
}

#endif
