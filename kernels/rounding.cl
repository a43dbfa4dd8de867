/* Division and square roots, correctly rounded on every device. Kernels never write `/` or `sqrt`
 * on floats, which OpenCL lets be wrong by three units in the last place. The host defines
 * ROUNDS_DIVISION where the device's own are right.
 *
 * Elsewhere the device's own give an estimate for the mantissas, and an exact remainder in integers
 * corrects it. Floats here are never denormal, so it is all the same whether those are flushed. */

#if ROUNDS_DIVISION

INLINE float divide(float dividend, float divisor)
{
    return dividend / divisor;
}

INLINE float square_root(float square)
{
    return sqrt(square);
}

#else

#define SIGN_BIT 0x80000000U
#define INFINITY_BITS 0x7F800000U

/* Neither zero, infinite nor NaN. */
INLINE bool has_mantissa(float value)
{
    return (as_uint(value) & ~SIGN_BIT) - 1 < INFINITY_BITS - 1;
}

/* With zeros, infinities and NaN, which every device gets right, only the others' signs matter. */
INLINE float special_or_unit(float value)
{
    return has_mantissa(value) ? as_float(as_uint(value) & SIGN_BIT | as_uint(1.0f)) : value;
}

/* The size of a float is mantissa * 2^(exponent - 23), with the mantissa's highest bit at 2^23. */
typedef struct {
    uint mantissa;
    int exponent;
} unpacked_float;

INLINE unpacked_float unpack_float(float value)
{
    const int field = as_uint(value) >> 23 & 0xFF;
    const uint mantissa = as_uint(value) & 0x7FFFFF | (field ? 1 << 23 : 0);
    const int shift = clz(mantissa) - 8;
    return (unpacked_float){mantissa << shift, max(field, 1) - 127 - shift};
}

/* The bits of the float nearest to wide * 2^(exponent - 24), or to a little more if `inexact`, with
 * ties to even. The highest bit of `wide` is at 2^24. */
INLINE uint round_to_float(uint wide, bool inexact, int exponent)
{
    const int dropped = clamp(-125 - exponent, 1, 26); /* a denormal keeps fewer bits */
    const uint tie = 1U << (dropped - 1), kept = wide >> dropped;
    const bool up = (wide & (2 * tie - 1)) + (inexact | kept & 1) > tie;
    /* The mantissa's highest bit, and any carry out of it, count into the exponent. */
    return min(((uint)clamp(exponent + 126, 0, 254) << 23) + kept + up, INFINITY_BITS);
}

INLINE float divide(float dividend, float divisor)
{
    if (!has_mantissa(dividend) || !has_mantissa(divisor))
        return special_or_unit(dividend) / special_or_unit(divisor);
    const unpacked_float a = unpack_float(dividend), b = unpack_float(divisor);
    const int doubled = a.mantissa < b.mantissa;
    const uint top = a.mantissa << doubled;
    uint quotient = (uint)((float)top / (float)b.mantissa * 0x1p24f);
    /* The terms wrap, but their difference fits while the estimate is off by less than 127. */
    int rest = as_int((top << 24) - quotient * b.mantissa);
    for (; rest < 0; quotient--)
        rest += (int)b.mantissa;
    for (; rest >= (int)b.mantissa; quotient++)
        rest -= (int)b.mantissa;
    return as_float((as_uint(dividend) ^ as_uint(divisor)) & SIGN_BIT |
                    round_to_float(quotient, rest != 0, a.exponent - b.exponent - doubled));
}

INLINE float square_root(float square)
{
    if (!has_mantissa(square) || as_int(square) < 0)
        return sqrt(special_or_unit(square));
    const unpacked_float x = unpack_float(square);
    const int odd = x.exponent & 1;
    const uint top = x.mantissa << odd;
    int root = (int)sqrt((float)top * 0x1p25f);
    /* As in divide, while the estimate is off by less than 31. */
    int rest = as_int((top << 25) - (uint)root * (uint)root);
    for (; rest < 0; root--)
        rest += 2 * root - 1;
    for (; rest > 2 * root; root++)
        rest -= 2 * root + 1;
    return as_float(round_to_float(root, rest != 0, (x.exponent - odd) / 2));
}

#endif
