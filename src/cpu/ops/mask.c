#include <string.h>

#include "cpu/ops/operation.h"

enum {
    /* A turned mask is read down its columns. Narrow strips keep those in the cache. */
    STRIP = 32
};

/* `area` is in the surface's rows. */
static void draw(const gf_mask_drawing *drawing, gf_rectangle area, const gf_surface *to)
{
    const gf_index_map places = drawing->places;
    const int span = drawing->levels && places.step_x != 1 ? STRIP : area.width;
    for (int left = area.x; left < area.x + area.width; left += span) {
        const int count = gf_min(span, area.x + area.width - left);
        for (int y = area.y; y < area.y + area.height; y++) {
            uint16_t *row = (uint16_t *)gf_surface_at(to, left, y);
            const int64_t first =
                places.origin + left * places.step_x + (to->top + y) * places.step_y;
            if (!drawing->levels)
                memset(row, UINT8_MAX, (size_t)count * sizeof *row);
            else if (places.step_x == 1)
                memcpy(row, drawing->levels + first, (size_t)count * sizeof *row);
            else
                for (int x = 0; x < count; x++)
                    row[x] = drawing->levels[first + x * places.step_x];
        }
    }
}

bool GF_FOR_ISA(gf_cpu_mask)(gf_lane *lane, const gf_pass *pass, const void *parameters,
                             const gf_surface *from, const gf_surface *to)
{
    (void)lane;
    (void)pass;
    (void)from;
    const gf_mask_drawing *drawing = parameters;
    for (int y = 0; y < to->rows; y++)
        memset(gf_surface_at(to, 0, y), 0, (size_t)to->width * sizeof(uint16_t));
    for (int i = 0; i < drawing->region_count; i++) {
        gf_rectangle area = drawing->regions[i];
        area.y -= to->top;
        if (gf_cut_rectangle(&area, to->width, to->rows))
            draw(drawing, area, to);
    }
    return true;
}
