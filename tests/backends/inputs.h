/* Images and kernels to try. */
#ifndef TESTS_INPUTS_H
#define TESTS_INPUTS_H

#include "base/image.h"

typedef enum {
    GREY,
    GREY_ALPHA,
    RGB,
    RGBA,
    CMYK,
} pixel_kind;

/* All zeros. Release it with gf_image_free. */
gf_image blank_image(int width, int height, pixel_kind kind, gf_sample sample);
gf_image flat_image(int width, int height, pixel_kind kind, gf_sample sample, double value);

/* Noise, with patches of black and of white in each channel: alpha is often 0 or opaque. */
gf_image noise_image(uint64_t *seed, int width, int height, pixel_kind kind, gf_sample sample);

double sample_at(const gf_image *image, int x, int y, int channel);
void set_sample(const gf_image *image, int x, int y, int channel, double value);

typedef enum {
    SIGNED,    /* absolute weights sum to 1 */
    SMOOTHING, /* and none is negative */
    SPARSE,    /* signed, and half are zero */
    INTEGERS,  /* small ones, which back ends may sum as integers */
    PRODUCT,   /* signed, of a column and a row */
} kernel_style;

/* A matrix as -k takes it. The caller frees it. */
char *random_kernel(uint64_t *seed, int width, int height, kernel_style style);

#endif
