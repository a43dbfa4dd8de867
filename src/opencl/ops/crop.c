#include "opencl/ops/operation.h"
#include "ops/convert.h"

static bool run(gf_lane *lane, const gf_pass *pass, const void *parameters, const gf_surface *from,
                const gf_surface *to)
{
    const gf_rectangle *area = parameters;
    const gf_surface part =
        gf_surface_part(from, (gf_rectangle){area->x, area->y + to->top, to->width, to->rows});
    return gf_cl_convert.run(lane, pass, &(gf_conversion){0}, &part, to);
}

const gf_cl_operation gf_cl_crop = {.run = run};
