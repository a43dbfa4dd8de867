/* A work-item for each pixel. `grey` has GREYS channels of GREY_SIZE bytes. With ADDS_CHANGE it is
 * the filtered brightness; else it is `to`, and receives the brightness. */
__kernel void luma(SOURCE(from), SURFACE(grey), SURFACE(to), int width, int rows)
{
    const int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= rows)
        return;
    float pixel[4];
    read_pixel(pixel, ROW(from, y), x, FROM_SIZE);
    const float brightness =
        COLORS < 3
            ? pixel[0]
            : divide(fma(722.0f, pixel[2], fma(7152.0f, pixel[1], 2126.0f * pixel[0])), 10000.0f);
    if (!ADDS_CHANGE) {
        store_sample(ROW(to, y), x * GREYS, brightness);
        if (GREYS == 2)
            store_sample(ROW(to, y), x * GREYS + 1, pixel[CHANNELS - 1]);
        return;
    }
    const float change = load_sample(ROW(grey, y), x * GREYS, GREY_SIZE) - brightness;
    UNROLL
    for (int c = 0; c < COLORS; c++)
        pixel[c] += change;
    write_pixel(ROW(to, y), x, pixel);
}
