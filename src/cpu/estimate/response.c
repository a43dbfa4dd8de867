#include "cpu/estimate/response.h"

#include "base/kernel.h"
#include "ops/portable_math.h"

/* Each halving puts the even frequencies first, and the two last passes swap two digits. */
static int frequency_of(int bin, int length)
{
    int low_bits = 0, unit = 1;
    for (int half = length / 2; half >= GF_SHORTEST_TRANSFORM; half /= 2, unit *= 2)
        low_bits += bin & half ? unit : 0;
    return low_bits + unit * (bin / GF_RADIX % GF_RADIX + bin % GF_RADIX * GF_RADIX);
}

static gf_complex clockwise(gf_phase by)
{
    return (gf_complex){(float)by.cosine, (float)-by.sine};
}

/* In doubles, so that each number is rounded once. Turning anticlockwise makes it a correlation. */
static void transform_columns(const gf_taps *taps, const gf_phase *twiddles, int length,
                              int frequency, gf_complex *row)
{
    gf_phase sums[GF_MAX_DIRECT_SIDE];
    for (int x = 0; x < taps->width; x++)
        sums[x] = (gf_phase){0, 0};
    const float *weights = taps->weights;
    for (int y = 0; y < taps->height; y++, weights += taps->width) {
        /* The length is a power of two, so the mask is a remainder. */
        const gf_phase by = twiddles[frequency * y & (length - 1)];
        for (int x = 0; x < taps->width; x++) {
            sums[x].cosine += weights[x] * by.cosine;
            sums[x].sine += weights[x] * by.sine;
        }
    }
    const double scale = (double)(1 << GF_ESTIMATE_BITS) / length;
    for (int x = 0; x < taps->width; x++)
        row[x] = (gf_complex){(float)(sums[x].cosine * scale), (float)(sums[x].sine * scale)};
}

bool gf_transform_prepare(gf_transform *transform, const gf_taps *taps, int length,
                          gf_buffer *buffer, gf_error *error)
{
    const size_t width = (size_t)taps->width;
    if (!gf_buffer_reserve(buffer, (size_t)length * width * sizeof(gf_complex), error))
        return false;
    *transform = (gf_transform){.taps = taps, .length = length, .response = buffer->memory};
    gf_phase twiddles[GF_LONGEST_TRANSFORM] = {{0}};
    for (int i = 0; i < length; i++)
        twiddles[i] = gf_root_of_unity(i, length);
    for (int i = 0; i < length / 2; i++)
        transform->halves[i] = clockwise(twiddles[i]);
    for (int i = 0; i < GF_RADIX; i++)
        for (int j = 0; j < GF_RADIX; j++)
            transform->eighths[i][j] = clockwise(twiddles[i * j * length / GF_SHORTEST_TRANSFORM]);
    for (int bin = 0; bin < length; bin++)
        transform_columns(taps, twiddles, length, frequency_of(bin, length),
                          transform->response + (size_t)bin * width);
    return true;
}
