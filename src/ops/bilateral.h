/* `bilateral` is a mean over a disc, in which a neighbour counts by its distance and by how like
 * the centre it is. Both make one power of two; docs/arithmetic.md gives the steps. */
#ifndef GF_BILATERAL_H
#define GF_BILATERAL_H

enum {
    GF_MOST_BILATERAL_RADIUS = 64
};

typedef struct {
    int radius;
    /* Exponents, for the square of a distance in pixels and of a difference in colour. */
    float by_distance;
    float by_difference;
} gf_bilateral;

/* Of a minimax fit to 2^f, highest power first, good to 3e-6 for f within a half of 0. */
#define GF_POWER_COEFFICIENTS                                                                      \
    {                                                                                              \
        0x1.3a01eap-7F, 0x1.c9fb9ep-5F, 0x1.ec0378p-3F, 0x1.62e12ep-1F, 1                          \
    }

/* A weight of 2 to this is as good as none, and still far from the denormals. */
#define GF_LEAST_EXPONENT (-64.0F)

#endif
