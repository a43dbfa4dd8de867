/* A work-item for each pixel. docs/arithmetic.md has the formulas. */

/* There are 2^bits - 1 thresholds, so a binary search needs no test for their end. */
INLINE float count_reached(__global const float *thresholds, float value)
{
    int count = 0;
    for (int step = 1 << (TO_SIZE == 1 ? 7 : 15); step > 0; step /= 2)
        count += value >= thresholds[count + step - 1] ? step : 0;
    return count;
}

/* As gf_conversion. The tables may be null. */
__kernel void convert(SOURCE(from), TARGET(to), int width, int rows,
                      __global const float *to_linear, int absolute, float scale, float offset,
                      __global const float *thresholds, float multiplier, float divisor,
                      int canonical, float nan_value)
{
    const int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= rows)
        return;
    float pixel[CHANNELS];
    read_pixel(pixel, ROW(from, y), x, FROM_SIZE);
    UNROLL
    for (int c = 0; c < CHANNELS; c++) {
        float value = pixel[c];
        if (c < COLORS) {
            value = to_linear ? to_linear[(int)value] : value;
            value = (absolute ? fabs(value) : value) * scale + offset;
        }
        if (c < COLORS && thresholds)
            value = count_reached(thresholds, value);
        else if (multiplier != 0)
            value *= multiplier;
        else if (divisor != 0)
            value = divide(value, divisor);
        pixel[c] = !canonical ? value : isnan(value) ? nan_value : value == 0 ? 0.0f : value;
    }
    write_pixel(ROW(to, y), x, pixel);
}
