#include "opencl/ops/strips.h"

#include <stdint.h>

enum {
    SHORTEST_STRIP = 8,
    LENGTHS_TRIED = 256,
};

/* Short strips recompute more of their halos. Long ones are few, and the last of them would leave
 * most of the device idle, unless they fill it a whole number of times. */
static size_t choose_length(size_t rows, size_t longest, size_t halo, size_t side_by_side,
                            size_t resident)
{
    const size_t fewest = gf_divide_up(rows, longest);
    size_t best = longest;
    size_t least_time = SIZE_MAX;
    for (size_t parts = fewest; parts < fewest + LENGTHS_TRIED; parts++) {
        const size_t length = gf_divide_up(rows, parts);
        const size_t time = gf_divide_up(side_by_side * parts, resident) * (length + 2 * halo);
        if (time < least_time && (parts == fewest || length >= SHORTEST_STRIP)) {
            least_time = time;
            best = length;
        }
    }
    return best;
}

int gf_cl_cut_strips(const gf_cl_info *device, gf_cl_strips strips, size_t most_items, int width,
                     int rows, gf_cl_launch *launch)
{
    size_t group = strips.widest_group;
    while (group > GF_CL_LEAST_GROUP &&
           (group > most_items || (group + 1) * strips.local_bytes >= device->local_memory))
        group /= 2;
    const size_t halo = gf_round_up((size_t)strips.steps, GF_CL_STRIP_COLUMNS);
    const size_t across = gf_divide_up((size_t)width, group * GF_CL_STRIP_COLUMNS - 2 * halo);
    const size_t length =
        choose_length((size_t)rows, strips.longest, halo, across * (size_t)strips.planes,
                      (size_t)device->compute_units * (strips.resident_items / group));
    launch->needs_group = true;
    launch->group[0] = group;
    launch->group[1] = 1;
    launch->items[0] = across * group;
    launch->items[1] = gf_divide_up((size_t)rows, length) * (size_t)strips.planes;
    return (int)length;
}
