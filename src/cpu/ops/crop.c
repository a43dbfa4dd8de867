#include "cpu/ops/operation.h"
#include "cpu/pointwise.h"

bool GF_FOR_ISA(gf_cpu_crop)(gf_lane *lane, const gf_pass *pass, const void *parameters,
                             const gf_surface *from, const gf_surface *to)
{
    const gf_rectangle *area = parameters;
    const gf_surface part =
        gf_surface_part(from, (gf_rectangle){area->x, area->y + to->top, to->width, to->rows});
    return gf_run_pointwise(lane, &(gf_pointwise){pass, NULL, &part, 1, .to = to});
}
