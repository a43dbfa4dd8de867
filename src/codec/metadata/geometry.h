/* How a result's stored pixels lie to its source's, for the metadata that names sizes and places:
 * the source is cropped, then scaled, then turned. */
#ifndef GF_GEOMETRY_H
#define GF_GEOMETRY_H

#include "base/orientation.h"

/* In fractions of a picture's width and height. A point is a box without extent. */
typedef struct {
    double left, top, right, bottom;
} gf_box;

typedef struct {
    int source_size[2]; /* width and height */
    int size[2];
    gf_box shown;        /* of the source */
    gf_orientation turn; /* from which the pixels were turned upright */
} gf_geometry;

static inline bool gf_geometry_turns(const gf_geometry *geometry)
{
    return geometry->turn > GF_UPRIGHT;
}

static inline bool gf_geometry_swaps(const gf_geometry *geometry)
{
    return gf_orientation_swaps_axes(geometry->turn);
}

/* Whether things come to lie at other fractions of the picture, as they do not in mere scaling. */
bool gf_geometry_moves(const gf_geometry *geometry);
bool gf_geometry_changes(const gf_geometry *geometry);

/* The result's pixels to one of the source's, along an axis of the result. */
double gf_geometry_scale(const gf_geometry *geometry, int axis);

/* Also cuts the box to the result. False if nothing is left of it. */
bool gf_geometry_map(const gf_geometry *geometry, gf_box *box);

/* The same for EXIF's way to place a subject, in pixels: x and y of its centre, and then perhaps a
 * diameter, or a width and a height. */
bool gf_geometry_map_subject(const gf_geometry *geometry, double *numbers, size_t count);

#endif
