/* A work-item for each pixel. docs/arithmetic.md has the formulas. */

/* The ends are exact, and let nothing of the other side through, not even a NaN. */
INLINE float mixed(float before, float after, float share)
{
    return share == 0 ? before : share == 1 ? after : fma(share, after - before, before);
}

/* `to` may be `result`, whose samples have RESULT_SIZE bytes. */
__kernel void blend(SURFACE(result), SOURCE(from), SOURCE(mask), SURFACE(to), int width, int rows,
                    float per_level)
{
    const int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= rows)
        return;
    float before[CHANNELS], after[CHANNELS];
    read_pixel(before, ROW(from, y), x, FROM_SIZE);
    read_pixel(after, ROW(result, y), x, RESULT_SIZE);
    float share = load_sample(ROW(mask, y), x, 2) * per_level;
    if (HAS_ALPHA) {
        const float alpha = mixed(before[CHANNELS - 1], after[CHANNELS - 1], share);
        if (after[CHANNELS - 1] != before[CHANNELS - 1] && alpha > 0)
            share = divide(share * after[CHANNELS - 1], alpha);
        after[CHANNELS - 1] = alpha;
    }
    UNROLL
    for (int c = 0; c < COLORS; c++)
        after[c] = mixed(before[c], after[c], share);
    write_pixel(ROW(to, y), x, after);
}
