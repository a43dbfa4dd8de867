/* A work-item for each pixel. docs/arithmetic.md has the formulas. */

__kernel void premultiply(SOURCE(from), TARGET(to), int width, int rows, float per_white,
                          int smoothing)
{
    const int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= rows)
        return;
    float pixel[CHANNELS];
    read_pixel(pixel, ROW(from, y), x, FROM_SIZE);
    const float a = pixel[CHANNELS - 1] * per_white;
    UNROLL
    for (int c = 0; c < COLORS; c++)
        pixel[c] = a == 0 ? 0.0f : a * pixel[c];
    pixel[CHANNELS - 1] = smoothing ? a : 1 - a;
    write_pixel(ROW(to, y), x, pixel);
}
