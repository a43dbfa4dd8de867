/* A rectangle of weights, in the displayed picture's directions and not yet rounded to floats. */
#ifndef GF_KERNEL_H
#define GF_KERNEL_H

#include "base/orientation.h"

enum {
    GF_MAX_KERNEL_SIDE = 1023,
    GF_MAX_DIRECT_SIDE = 255,    /* of a rectangle that is summed weight by weight */
    GF_MAX_KERNEL_LENGTH = 4001, /* of a single row or column: as long as the widest blur */
};

/* All zeros is no kernel, and may be freed. */
typedef struct {
    int width;
    int height;
    int anchor_x;
    int anchor_y;
    double *weights; /* in row order */
} gf_kernel;

static inline size_t gf_kernel_count(const gf_kernel *kernel)
{
    return (size_t)kernel->width * (size_t)kernel->height;
}

static inline double *gf_kernel_at(const gf_kernel *kernel, int x, int y)
{
    return &kernel->weights[(ptrdiff_t)y * kernel->width + x];
}

bool gf_kernel_check_size(int width, int height, gf_error *error);

/* Anchored at (width / 2, height / 2). Copies `weights`, or is all zeros if that is NULL. */
bool gf_kernel_create(gf_kernel *kernel, int width, int height, const double *weights,
                      gf_error *error);
void gf_kernel_free(gf_kernel *kernel);

/* The kernel that does to stored pixels what `kernel` does to the displayed picture. */
bool gf_kernel_turn(const gf_kernel *kernel, gf_orientation orientation, gf_kernel *turned,
                    gf_error *error);

/* Turns it by 180 degrees, anchor included. */
void gf_kernel_flip(gf_kernel *kernel);

/* Exactly 0 where the weights cancel to a millionth of their size, as 0.1 0.2 -0.3 do. */
double gf_kernel_sum(const gf_kernel *kernel);

/* Divides by the sum, unless that is 0. */
void gf_kernel_normalize(gf_kernel *kernel);

/* Fails unless every weight is finite as a float. */
bool gf_kernel_check_weights(const gf_kernel *kernel, gf_error *error);

#endif
