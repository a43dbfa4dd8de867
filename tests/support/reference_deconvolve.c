/* Richardson-Lucy deconvolution, as the manual describes it. */
#include <math.h>
#include <stdlib.h>

#include "support/reference.h"

typedef struct {
    const gf_layout *layout;
    gf_border border;
    const double *alpha; /* NULL without */
} picture;

static double usable(double value)
{
    return isfinite(value) && value > 0 ? value : 0;
}

/* The centre's own value stands in for what alpha hides. */
static double *blur(const picture *self, const reference_term *term, const double *values)
{
    if (!self->alpha)
        return reference_apply_term(values, self->layout, term, self->border);
    const size_t count = reference_area(self->layout);
    double *part = reference_new_plane(count);
    for (size_t i = 0; i < count; i++)
        part[i] = self->alpha[i] * values[i];
    double *sums = reference_apply_term(part, self->layout, term, self->border);
    for (size_t i = 0; i < count; i++)
        part[i] = 1 - self->alpha[i];
    double *hidden = reference_apply_term(
        part, self->layout, term, self->border == GF_BORDER_ZERO ? GF_BORDER_CLAMP : self->border);
    for (size_t i = 0; i < count; i++)
        sums[i] += hidden[i] * values[i];
    free(hidden);
    free(part);
    return sums;
}

static bool is_kept(const picture *self, const reference_term *term, size_t i)
{
    const reference_kernel *across = &term->first;
    const reference_kernel *down = term->second.weights ? &term->second : &term->first;
    const int left = (int)i % self->layout->width - across->anchor_x;
    const int top = (int)i / self->layout->width - down->anchor_y;
    return self->border == GF_BORDER_KEEP &&
           (left < 0 || top < 0 || left + across->width > self->layout->width ||
            top + down->height > self->layout->height);
}

static void restore(const picture *self, const reference_term *term, const reference_term *turned,
                    int steps, double *estimate)
{
    const size_t count = reference_area(self->layout);
    double *observed = reference_new_plane(count);
    for (size_t i = 0; i < count; i++)
        estimate[i] = observed[i] = usable(estimate[i]);
    picture unextended = *self;
    unextended.border = self->border == GF_BORDER_WRAP ? GF_BORDER_WRAP : GF_BORDER_ZERO;
    for (int step = 0; step < steps; step++) {
        double *ratios = blur(self, term, estimate);
        for (size_t i = 0; i < count; i++)
            ratios[i] = (ratios[i] > 0 ? fmin(observed[i] / ratios[i], 65536) : 0) - 1;
        double *changes = blur(&unextended, turned, ratios);
        for (size_t i = 0; i < count; i++)
            if (!is_kept(self, term, i))
                estimate[i] = usable(estimate[i] * (1 + changes[i]));
        free(changes);
        free(ratios);
    }
    free(observed);
}

void reference_deconvolve(reference_image *image, const char *spec,
                          const gf_filter_options *options, gf_border border)
{
    gf_filter_options shape = *options;
    shape.normalize = true;
    reference_filter filter = reference_filter_create(spec, &shape);
    shape.flip = !shape.flip;
    reference_filter turned = reference_filter_create(spec, &shape);
    const int colours = image->layout.channels - image->layout.has_alpha;
    const picture self = {&image->layout, border,
                          image->layout.has_alpha ? image->planes[colours] : NULL};
    for (int i = 0; i == 0 || i < options->iterations; i++) {
        for (int c = 0; c < colours; c++)
            restore(&self, filter.terms, turned.terms, options->deconvolve, image->planes[c]);
        /* No theorem, but what holds on noise: each step adds about as much as its two blurs. */
        image->error_bound =
            (1 + options->deconvolve) *
            (image->error_bound + 2 * REFERENCE_FFT_ROUNDINGS * 0x1p-24 * reference_largest(image));
    }
    reference_filter_free(&filter);
    reference_filter_free(&turned);
}
