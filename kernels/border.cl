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

    __global const uchar *inside = ROW(image, map_to_inside(y, height, border));
    float pixel[CHANNELS];
    read_pixel(pixel, inside, map_to_inside(x, width, border), FROM_SIZE);
    UNROLL
    for (int c = 0; c < COLORS; c++)
        pixel[c] = border == ZERO ? 0.0f : pixel[c];
    write_pixel(ROW(image, y), x, pixel);
}
