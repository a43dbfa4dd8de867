/* Rows with a plane for each channel, for operations that mix a pixel's channels: a vector then
 * holds one channel of many pixels. Planes lie `pitch` floats apart. */
#ifndef GF_SIMD_PLANES_H
#define GF_SIMD_PLANES_H

#include "cpu/source.h"
#include "vector.h"

/* Plain loops, which the compiler vectorises for each number of channels. */
INLINE void split(const float *restrict pixels, int channels, int width, float *restrict planes,
                  ptrdiff_t pitch)
{
    for (ptrdiff_t x = 0; x < width; x++)
        for (int c = 0; c < channels; c++)
            planes[c * pitch + x] = pixels[x * channels + c];
}

INLINE void merge(const float *restrict planes, ptrdiff_t pitch, int channels, int width,
                  float *restrict pixels)
{
    for (ptrdiff_t x = 0; x < width; x++)
        for (int c = 0; c < channels; c++)
            pixels[x * channels + c] = planes[c * pitch + x];
}

/* Both take a rectangle of one row, and go through `pixels`, which has room for it. */
INLINE void load_planes(const gf_bordered *source, gf_rectangle row, int channels, float *pixels,
                        float *planes, ptrdiff_t pitch)
{
    gf_bordered_load(source, row.x, row.y, row.width, GF_F32, pixels);
    split(pixels, channels, row.width, planes, pitch);
}

INLINE void store_planes(const gf_loops *loops, const gf_surface *to, gf_rectangle row,
                         int channels, float *pixels, const float *planes, ptrdiff_t pitch)
{
    merge(planes, pitch, channels, row.width, pixels);
    loops->store(pixels, 1, row.width * channels, to->sample, gf_surface_at(to, row.x, row.y));
}

/* Calls `function` with the pass's numbers of colours and channels as constants. */
#define FOR_LAYOUT(pass, function, ...)                                                            \
    ((pass)->channels == 1   ? function(1, 1, __VA_ARGS__)                                         \
     : (pass)->channels == 2 ? function(1, 2, __VA_ARGS__)                                         \
     : (pass)->channels == 3 ? function(3, 3, __VA_ARGS__)                                         \
     : (pass)->has_alpha     ? function(3, 4, __VA_ARGS__)                                         \
                             : function(4, 4, __VA_ARGS__))

#endif
