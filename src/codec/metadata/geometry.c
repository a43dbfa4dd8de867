#include "codec/metadata/geometry.h"

#include <math.h>

bool gf_geometry_moves(const gf_geometry *geometry)
{
    const gf_box *shown = &geometry->shown;
    return gf_geometry_turns(geometry) || shown->left != 0 || shown->top != 0 ||
           shown->right != 1 || shown->bottom != 1;
}

bool gf_geometry_changes(const gf_geometry *geometry)
{
    return gf_geometry_moves(geometry) || geometry->size[0] != geometry->source_size[0] ||
           geometry->size[1] != geometry->source_size[1];
}

double gf_geometry_scale(const gf_geometry *geometry, int axis)
{
    const gf_box *shown = &geometry->shown;
    const int source_axis = axis ^ gf_geometry_swaps(geometry);
    const double part = source_axis ? shown->bottom - shown->top : shown->right - shown->left;
    return geometry->size[axis] / (part * geometry->source_size[source_axis]);
}

static bool crop_axis(double *low, double *high, double first, double last)
{
    const bool is_point = *low == *high;
    if (!isfinite(*low) || !isfinite(*high))
        return false;
    *low = fmax((*low - first) / (last - first), 0);
    *high = fmin((*high - first) / (last - first), 1);
    return *low < *high || (is_point && *low == *high);
}

bool gf_geometry_map(const gf_geometry *geometry, gf_box *box)
{
    const gf_box *shown = &geometry->shown;
    if (!crop_axis(&box->left, &box->right, shown->left, shown->right) ||
        !crop_axis(&box->top, &box->bottom, shown->top, shown->bottom))
        return false;
    if (gf_geometry_swaps(geometry))
        *box = (gf_box){box->top, box->left, box->bottom, box->right};
    /* Of 2 x 2 pixels, the first lands in the corner from which the picture is mirrored. */
    const int64_t corner = gf_orientation_map(geometry->turn, 2, 2).origin;
    if (corner % 2)
        *box = (gf_box){1 - box->right, box->top, 1 - box->left, box->bottom};
    if (corner / 2)
        *box = (gf_box){box->left, 1 - box->bottom, box->right, 1 - box->top};
    return true;
}

bool gf_geometry_map_subject(const gf_geometry *geometry, double *numbers, size_t count)
{
    const double across = count > 2 ? numbers[2] / 2 : 0;
    const double down = count > 2 ? numbers[count - 1] / 2 : 0;
    const int *from = geometry->source_size, *to = geometry->size;
    gf_box box = {(numbers[0] - across) / from[0], (numbers[1] - down) / from[1],
                  (numbers[0] + across) / from[0], (numbers[1] + down) / from[1]};
    if (!gf_geometry_map(geometry, &box))
        return false;
    const double width = round((box.right - box.left) * to[0]);
    const double height = round((box.bottom - box.top) * to[1]);
    numbers[0] = fmin(round((box.left + box.right) / 2 * to[0]), to[0] - 1);
    numbers[1] = fmin(round((box.top + box.bottom) / 2 * to[1]), to[1] - 1);
    if (count > 2)
        numbers[2] = count == 3 ? fmin(width, height) : width;
    if (count > 3)
        numbers[3] = height;
    return true;
}
