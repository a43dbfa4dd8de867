/* Writes the border into the margins around a surface, so that the kernels which follow need no
 * test for edges. One work-item a pixel: first the strips above and below, then those beside. */
__kernel void fill_margins(SURFACE(image), int width, int height, int left, int right, int up,
                           int down, int border)
{
    const long item = get_global_id(0);
    const int full_width = left + width + right;
    const long beside = item - (long)full_width * (up + down);
    int x, y;
    if (beside < 0) {
        x = (int)(item % full_width) - left;
        y = (int)(item / full_width) - up;
        y += y < 0 ? 0 : height;
    } else if (beside < (long)(left + right) * height) {
        x = (int)(beside % (left + right)) - left;
        y = (int)(beside / (left + right));
        x += x < 0 ? 0 : width;
    } else {
        return;
    }

    float pixel[CHANNELS];
    UNROLL
    for (int c = 0; c < CHANNELS; c++)
        pixel[c] = bordered_sample(ROW(image, 0), image_pitch, width, height, border, x, y, c);
    write_pixel(ROW(image, y), x, pixel);
}
