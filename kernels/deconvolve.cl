/* A work-item for each pixel. `to` may be `xs`. The sizes of
 * samples are arguments here, so that all of a deconvolution is one program. */

__kernel void deconvolve(SURFACE(xs), SURFACE(ys), SURFACE(to), int width, int rows, int x_size,
                         int y_size, int part)
{
    const int column = get_global_id(0), row = get_global_id(1);
    if (column >= width || row >= rows)
        return;
    float x[CHANNELS], y[CHANNELS];
    read_pixel(x, ROW(xs, row), column, x_size);
    read_pixel(y, ROW(ys, row), column, y_size);
    UNROLL
    for (int c = 0; c < COLORS; c++)
        y[c] = deconvolved(part, x[c], y[c]);
    write_pixel(ROW(to, row), column, y);
}
