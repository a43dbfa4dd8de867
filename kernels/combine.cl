/* A work-item for each pixel. docs/arithmetic.md has the formulas. */

/* As gf_combine. */
enum {
    ONLY_TERM,
    SUM,
    MAGNITUDE,
    UNSHARP
};

/* Lets the centre's colour stand in for what its neighbours' alpha leaves uncovered. */
INLINE float fill_in(const float *term, int c, float centre)
{
    const float hidden = HAS_ALPHA ? term[CHANNELS - 1] : 0.0f;
    return hidden == 0 ? term[c] : fma(centre, hidden, term[c]);
}

/* An infinite limit holds nothing. */
INLINE float held_near(float value, float centre, float limit)
{
    const float least = centre - limit, most = centre + limit;
    return value < least ? least : value > most ? most : value;
}

/* `to` may be any of the others. */
__kernel void combine(SURFACE(from), SURFACE(first), SURFACE(second), SURFACE(to), int width,
                      int rows, int smoothing, float flat_gain, float white, int method,
                      float amount, float threshold, float limit)
{
    const int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= rows)
        return;
    float pixel[CHANNELS], terms[2][CHANNELS] = {{0}};
    read_pixel(pixel, ROW(from, y), x, FROM_SIZE);
    read_pixel(terms[0], ROW(first, y), x, 4);
    if (method == SUM || method == MAGNITUDE)
        read_pixel(terms[1], ROW(second, y), x, 4);

    if (HAS_ALPHA && smoothing) {
        const float a = divide(terms[0][CHANNELS - 1], flat_gain);
        UNROLL
        for (int c = 0; c < COLORS; c++)
            pixel[c] = a > 0 ? divide(terms[0][c], a) : pixel[c];
        pixel[CHANNELS - 1] = a < 0 ? 0.0f : a * white;
    } else {
        UNROLL
        for (int c = 0; c < COLORS; c++) {
            const float t0 = fill_in(terms[0], c, pixel[c]), t1 = fill_in(terms[1], c, pixel[c]);
            const float detail = pixel[c] - t0;
            if (method != UNSHARP)
                pixel[c] = method == ONLY_TERM ? t0
                           : method == SUM     ? t0 + t1
                                               : square_root(fma(t0, t0, t1 * t1));
            else if (fabs(detail) >= threshold)
                pixel[c] = held_near(fma(amount, detail, pixel[c]), pixel[c], limit);
        }
    }
    write_pixel(ROW(to, y), x, pixel);
}
