/* The formulas of gf_deconvolution, for deconvolve.cl and fourier.cl. */

#define LARGEST_RATIO 0x1p16f /* as GF_LARGEST_RATIO */

/* As gf_deconvolution. */
enum {
    START,
    RATIO,
    UPDATE
};

INLINE float usable(float value)
{
    return value > 0 && value < INFINITY ? value : 0.0f;
}

INLINE float deconvolved(int part, float x, float y)
{
    if (part == RATIO)
        return (x > 0 ? fmin(divide(usable(y), x), LARGEST_RATIO) : 0.0f) - 1.0f;
    return usable(part == START ? y : fma(x, y, y));
}
