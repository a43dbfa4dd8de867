#include "base/orientation.h"

#include <string.h>

#include "base/integers.h"

/* These two give the displayed corner of stored (0, 0). */
static bool starts_right(gf_orientation orientation)
{
    return orientation == 2 || orientation == 3 || orientation == 6 || orientation == 7;
}

static bool starts_at_bottom(gf_orientation orientation)
{
    return orientation == 3 || orientation == 4 || orientation == 7 || orientation == 8;
}

/* Where stored (0, 0) lands and how far a stored step moves, given the displayed image's steps. */
static gf_index_map map_with_steps(gf_orientation orientation, const gf_layout *upright,
                                   int64_t right, int64_t down)
{
    const bool from_right = starts_right(orientation);
    const bool from_bottom = starts_at_bottom(orientation);
    const int64_t origin = (from_right ? (upright->width - 1) * right : 0) +
                           (from_bottom ? (upright->height - 1) * down : 0);
    const int64_t across = from_right ? -right : right;
    const int64_t along = from_bottom ? -down : down;
    if (gf_orientation_swaps_axes(orientation))
        return (gf_index_map){origin, along, across};
    return (gf_index_map){origin, across, along};
}

gf_index_map gf_orientation_map(gf_orientation orientation, int stored_width, int stored_height)
{
    const gf_layout stored = {.width = stored_width, .height = stored_height};
    const gf_layout upright = gf_upright_layout(&stored, orientation);
    return map_with_steps(orientation, &upright, 1, upright.width);
}

gf_layout gf_upright_layout(const gf_layout *stored, gf_orientation orientation)
{
    gf_layout upright = *stored;
    if (gf_orientation_swaps_axes(orientation)) {
        upright.width = stored->height;
        upright.height = stored->width;
    }
    return upright;
}

gf_rectangle gf_stored_rectangle(gf_rectangle displayed, const gf_layout *stored,
                                 gf_orientation orientation)
{
    const gf_layout upright = gf_upright_layout(stored, orientation);
    gf_rectangle area = displayed;
    if (starts_right(orientation))
        area.x = upright.width - area.x - area.width;
    if (starts_at_bottom(orientation))
        area.y = upright.height - area.y - area.height;
    return gf_orientation_swaps_axes(orientation)
               ? (gf_rectangle){area.y, area.x, area.height, area.width}
               : area;
}

/* Goes down the band a few rows at a time, so that both sides stay in the cache. */
static inline void scatter(const gf_image *band, uint8_t *origin, gf_index_map map, size_t pixel)
{
    enum {
        ROWS_AT_ONCE = 32
    };
    for (int top = 0; top < band->layout.height; top += ROWS_AT_ONCE) {
        const int bottom = gf_min(top + ROWS_AT_ONCE, band->layout.height);
        for (int x = 0; x < band->layout.width; x++)
            for (int y = top; y < bottom; y++)
                memcpy(origin + x * map.step_x + y * map.step_y,
                       gf_image_row(band, y) + (size_t)x * pixel, pixel);
    }
}

void gf_place_upright(const gf_image *band, int first_row, gf_orientation orientation,
                      const gf_image *upright)
{
    if (orientation <= GF_UPRIGHT) {
        const gf_image rows = gf_image_rows(upright, first_row, band->layout.height);
        gf_image_copy(band, &rows);
        return;
    }
    const size_t pixel = gf_pixel_size(&band->layout);
    const gf_index_map map =
        map_with_steps(orientation, &upright->layout, (int64_t)pixel, upright->stride);
    uint8_t *origin = upright->pixels + map.origin + first_row * map.step_y;
    /* A constant size turns the memcpy into a move; photos are the case that matters. */
    if (pixel == 3)
        scatter(band, origin, map, 3);
    else
        scatter(band, origin, map, pixel);
}
