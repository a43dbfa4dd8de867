#include "backends/tolerance.h"

#include <math.h>

#include "support/reference.h"
#include "support/testing.h"

/* The exact, unrounded output for a value of the reference. */
static double output_for(const trial *job, double value, bool is_alpha)
{
    if (job->output == GF_F32)
        return value;
    const double encoded = job->linear && !is_alpha ? reference_encode(value) : value;
    return fmin(fmax(encoded, 0), 1) * gf_sample_white(job->output);
}

/* Dividing by a small alpha magnifies an error as much as that alpha hides it. Under no alpha at
 * all, only a single pass has a colour that does not depend on where a float underflowed. */
static double magnification(const trial *job, double alpha)
{
    const bool single_pass = !job->filters[1].spec && job->filters[0].options.iterations <= 1;
    return alpha == 0 && single_pass ? 1 : 1 / fmin(alpha, 1);
}

static void compare(const trial *job, const gf_image *input, const reference_image *exact,
                    const reference_image *actual, error_bound bound)
{
    const gf_layout *layout = &exact->layout;
    const double white = gf_sample_white(job->output);
    const double half_level = job->output == GF_F32 ? 0 : 0.5 + 1e-9;
    const double promise = job->output == GF_U8 ? 0.51 : 0.75;
    const double *alpha = layout->has_alpha ? exact->planes[layout->channels - 1] : NULL;
    for (int c = 0; c < layout->channels; c++) {
        const bool is_alpha = alpha && c == layout->channels - 1;
        for (int i = 0; i < layout->width * layout->height; i++) {
            const double value = exact->planes[c][i];
            const double slack = (exact->error_bound + fabs(value) * 0x1p-23) *
                                 (alpha && !is_alpha ? magnification(job, alpha[i]) : 1);
            const double found = actual->planes[c][i] * white;
            const double wanted = output_for(job, value, is_alpha);
            const bool strays = found < output_for(job, value - slack, is_alpha) - half_level ||
                                found > output_for(job, value + slack, is_alpha) + half_level ||
                                (bound == TIGHT_BOUND && fabs(found - wanted) > promise);
            if (isnan(found) || (strays && !isnan(value))) {
                describe_trial(job, input);
                fail_msg("channel %d of displayed pixel (%d, %d) is %.9g; the reference has %.9g "
                         "+- %.3g",
                         c, i % layout->width, i / layout->width, found, wanted, slack * white);
            }
        }
    }
}

void check_trial(const trial *job, const gf_image *input, error_bound bound)
{
    gf_image output = run_trial(job, input);
    reference_image actual = reference_load(&output, job->orientation, false);
    reference_image exact = reference_load(input, job->orientation, job->linear);
    for (size_t i = 0; i < COUNT_OF(job->filters) && job->filters[i].spec; i++)
        reference_apply(&exact, job->filters[i].spec, &job->filters[i].options, job->border);
    assert_true(actual.layout.width == exact.layout.width &&
                actual.layout.height == exact.layout.height);
    compare(job, input, &exact, &actual, bound);
    reference_free(&exact);
    reference_free(&actual);
    gf_image_free(&output);
}
