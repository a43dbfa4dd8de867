/* Samples are only moved, so they need not pass through floats. */
#if FROM_SIZE == 1
typedef uchar sample_bits;
#elif FROM_SIZE == 2
typedef ushort sample_bits;
#else
typedef uint sample_bits;
#endif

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

    __global const uchar *source = ROW(image, map_to_inside(y, height, border)) +
                                   map_to_inside(x, width, border) * (CHANNELS * FROM_SIZE);
    __global uchar *target = ROW(image, y) + x * (CHANNELS * FROM_SIZE);
    sample_bits pixel[CHANNELS];
    UNROLL
    for (int c = 0; c < CHANNELS; c++)
        pixel[c] = ((__global const sample_bits *)source)[c];
    UNROLL
    for (int c = 0; c < CHANNELS; c++)
        ((__global sample_bits *)target)[c] = border == ZERO && c < COLORS ? 0 : pixel[c];
}
