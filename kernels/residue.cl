/* A work-item for each pixel. `to` may be `smooth`, whose samples have SMOOTH_SIZE bytes. */
__kernel void residue(SURFACE(smooth), SOURCE(from), SURFACE(to), int width, int rows,
                      int despeckles, float threshold)
{
    const int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= rows)
        return;
    float pixel[CHANNELS], smoothed[CHANNELS];
    read_pixel(pixel, ROW(from, y), x, FROM_SIZE);
    read_pixel(smoothed, ROW(smooth, y), x, SMOOTH_SIZE);
    /* A new alpha could uncover a hidden colour, so it brings its own. */
    const bool whole = HAS_ALPHA && fabs(pixel[CHANNELS - 1] - smoothed[CHANNELS - 1]) > threshold;
    UNROLL
    for (int c = 0; c < CHANNELS; c++) {
        const float detail = pixel[c] - smoothed[c];
        if (despeckles)
            pixel[c] = whole || fabs(detail) > threshold ? smoothed[c] : pixel[c];
        else if (c < COLORS)
            pixel[c] = detail;
    }
    write_pixel(ROW(to, y), x, pixel);
}
