#include "api/buffer.h"
#include "api/call.h"
#include "golden/compare.h"

static bool compare(const gf_image *expected, const gf_image *actual, double tolerance,
                    gfilter_difference *difference, gf_error *error)
{
    if (difference->size < sizeof *difference)
        return gf_fail(error, GF_ERROR_ARGUMENT,
                       "gfilter_difference.size is %zu; set it to sizeof(gfilter_difference)",
                       difference->size);
    if (!(tolerance >= 0))
        return gf_fail(error, GF_ERROR_ARGUMENT, "the tolerance must be 0 or more");
    const gf_difference found = gf_compare(expected, actual, tolerance);
    if (!found.comparable)
        return gf_fail(error, GF_ERROR_ARGUMENT, "the sizes differ: %d x %d and %d x %d",
                       expected->layout.width, expected->layout.height, actual->layout.width,
                       actual->layout.height);
    *difference = (gfilter_difference){difference->size, found.differing, found.max_difference,
                                       found.psnr,       found.worst_x,   found.worst_y};
    return true;
}

gfilter_status gfilter_compare(const gfilter_image *expected, const gfilter_image *actual,
                               double tolerance, gfilter_difference *difference,
                               gfilter_error *error)
{
    gf_call call;
    gf_call_begin(&call);
    gf_buffer first = {0};
    gf_buffer second = {0};
    const bool compared =
        gf_require(difference, &call.error) &&
        gf_buffer_for_reading(&first, expected, "expected", &call.error) &&
        gf_buffer_for_reading(&second, actual, "actual", &call.error) &&
        compare(&first.usable, &second.usable, tolerance, difference, &call.error);
    gf_buffer_release(&first);
    gf_buffer_release(&second);
    return gf_call_end(&call, compared, error);
}
