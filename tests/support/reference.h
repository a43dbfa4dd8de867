/* What filters mean, in doubles and by the plainest method. It shares no code with the product,
 * and knows nothing of plans, bands or the order of operations. */
#ifndef TESTS_REFERENCE_H
#define TESTS_REFERENCE_H

#include "base/orientation.h"
#include "support/reference_filters.h"

enum {
    REFERENCE_FFT_ROUNDINGS = 32 /* of the largest sample, which the manual allows a transform */
};

/* A picture as displayed, a plane for each channel, in which 1 is white. */
typedef struct {
    gf_layout layout;
    /* NaN marks a value so close to an unsharp threshold that either answer is right. */
    double *planes[4];
    double error_bound; /* how far floats may have strayed from it, by the manual's rule */
} reference_image;

reference_image reference_load(const gf_image *stored, gf_orientation orientation, bool linear);
void reference_free(reference_image *image);

void reference_apply(reference_image *image, const char *spec, const gf_filter_options *options,
                     gf_border border);

/* A filter with all its iterations, but without what every filter shares: absolute values, the
 * offset, regions and masks. It also updates the error bound. */
typedef void reference_operation(reference_image *image, const char *spec,
                                 const gf_filter_options *options, gf_border border);

reference_operation reference_bilateral, reference_deconvolve, reference_diffuse, reference_resize;
reference_operation reference_inpaint;

double reference_largest(const reference_image *image);
size_t reference_area(const gf_layout *layout);
double *reference_new_plane(size_t count);

/* Returns a new plane. */
double *reference_apply_term(const double *plane, const gf_layout *layout,
                             const reference_term *term, gf_border border);

/* How much of a filter's result each pixel takes, by its regions and mask. The caller frees it. */
double *reference_shares(const gf_layout *layout, const gf_filter_options *options);

/* The position that stands in for `i`, or -1 for a zero. */
int reference_inside(int i, int size, gf_border border);

/* From linear light to sRGB. */
double reference_encode(double linear);

#endif
