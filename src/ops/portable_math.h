/* Functions that the C library may round differently from one version to the next, made here from
 * the basic operations so that weights never change. Each is good to about 15 digits. */
#ifndef GF_PORTABLE_MATH_H
#define GF_PORTABLE_MATH_H

/* For x up to 700. Below -700 the result is 0. */
double gf_exp(double x);

/* For a positive base that is not denormal. */
double gf_pow(double base, double exponent);

/* Exact at multiples of 90 degrees. */
void gf_sin_cos_degrees(double degrees, double *sine, double *cosine);

typedef struct {
    double cosine;
    double sine;
} gf_phase;

/* `index` / `count` of a turn, for a power of two from 4 up. Quarter turns only swap and negate. */
gf_phase gf_root_of_unity(int index, int count);

#endif
