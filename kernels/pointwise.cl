/* Operations on one pixel at a time, a work-item each. docs/arithmetic.md has the formulas. */

/* As gf_combine. */
enum {
    ONLY_TERM,
    SUM,
    MAGNITUDE,
    UNSHARP
};

INLINE void load_pixel(float *pixel, __global const uchar *row, int x, int size)
{
    UNROLL
    for (int c = 0; c < CHANNELS; c++)
        pixel[c] = load_sample(row, x * CHANNELS + c, size);
}

INLINE void store_pixel(__global uchar *row, int x, const float *pixel)
{
    UNROLL
    for (int c = 0; c < CHANNELS; c++)
        store_sample(row, x * CHANNELS + c, pixel[c]);
}

__kernel void weigh(SOURCE(from), TARGET(to), int width, int rows, float per_white, int smoothing)
{
    const int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= rows)
        return;
    float pixel[CHANNELS];
    load_pixel(pixel, ROW(from, y), x, FROM_SIZE);
    const float a = pixel[CHANNELS - 1] * per_white;
    UNROLL
    for (int c = 0; c < COLORS; c++)
        pixel[c] = a == 0 ? 0.0f : a * pixel[c];
    pixel[CHANNELS - 1] = smoothing ? a : 1 - a;
    store_pixel(ROW(to, y), x, pixel);
}

/* Lets the centre's colour stand in for what its neighbours' alpha leaves uncovered. */
INLINE float fill_in(const float *term, int c, float centre)
{
    const float hidden = HAS_ALPHA ? term[CHANNELS - 1] : 0.0f;
    return hidden == 0 ? term[c] : fma(centre, hidden, term[c]);
}

/* `to` may be `first`. */
__kernel void finish(SOURCE(from), SURFACE(first), SURFACE(second), SURFACE(to), int width,
                     int rows, int smoothing, float flat_gain, float white, int combine,
                     float amount, float threshold)
{
    const int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= rows)
        return;
    float pixel[CHANNELS], terms[2][CHANNELS] = {{0}};
    load_pixel(pixel, ROW(from, y), x, FROM_SIZE);
    load_pixel(terms[0], ROW(first, y), x, 4);
    if (combine == SUM || combine == MAGNITUDE)
        load_pixel(terms[1], ROW(second, y), x, 4);

    if (HAS_ALPHA && smoothing) {
        const float a = terms[0][CHANNELS - 1] / flat_gain;
        UNROLL
        for (int c = 0; c < COLORS; c++)
            pixel[c] = a > 0 ? terms[0][c] / a : pixel[c];
        pixel[CHANNELS - 1] = a * white;
    } else {
        UNROLL
        for (int c = 0; c < COLORS; c++) {
            const float t0 = fill_in(terms[0], c, pixel[c]), t1 = fill_in(terms[1], c, pixel[c]);
            const float detail = pixel[c] - t0;
            if (combine != UNSHARP)
                pixel[c] = combine == ONLY_TERM ? t0
                           : combine == SUM     ? t0 + t1
                                                : sqrt(fma(t0, t0, t1 * t1));
            else if (fabs(detail) >= threshold)
                pixel[c] = fma(amount, detail, pixel[c]);
        }
    }
    store_pixel(ROW(to, y), x, pixel);
}

/* There are 2^bits - 1 thresholds, so a binary search needs no test for their end. */
INLINE float count_reached(__global const float *thresholds, float value)
{
    int count = 0;
    for (int step = 1 << (TO_SIZE == 1 ? 7 : 15); step > 0; step /= 2)
        count += value >= thresholds[count + step - 1] ? step : 0;
    return count;
}

/* As gf_conversion. The tables may be null. */
__kernel void convert(SOURCE(from), TARGET(to), int width, int rows, int first_column,
                      __global const float *to_linear, int absolute, float offset,
                      __global const float *thresholds, float multiplier, float divisor,
                      int canonical)
{
    const int x = first_column + get_global_id(0), y = get_global_id(1);
    if (x >= first_column + width || y >= rows)
        return;
    float pixel[CHANNELS];
    load_pixel(pixel, ROW(from, y), x, FROM_SIZE);
    UNROLL
    for (int c = 0; c < CHANNELS; c++) {
        float value = pixel[c];
        if (c < COLORS) {
            value = to_linear ? to_linear[(int)value] : value;
            value = (absolute ? fabs(value) : value) + offset;
        }
        if (c < COLORS && thresholds)
            value = count_reached(thresholds, value);
        else if (multiplier != 0)
            value *= multiplier;
        else if (divisor != 0)
            value /= divisor;
        pixel[c] = canonical && (isnan(value) || value == 0) ? 0.0f : value;
    }
    store_pixel(ROW(to, y), x, pixel);
}
