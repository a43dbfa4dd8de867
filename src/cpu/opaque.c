/* Most pictures with alpha are opaque, and can be filtered without premultiplying by it. */
#include <string.h>

#include "cpu/lane.h"

/* A whole number of pixels, whichever layout with alpha they have. */
typedef uint64_t chunk __attribute__((vector_size(16)));

typedef struct {
    chunk is_alpha;
    chunk opaque;
    size_t row_size;
} alpha_pattern;

static alpha_pattern pattern_of(const gf_cpu_lane *lane, const gf_pass *pass,
                                const gf_surface *surface)
{
    const gf_sample sample = surface->sample;
    const size_t size = gf_sample_size(sample);
    const size_t pixel_size = (size_t)surface->channels * size;
    alpha_pattern pattern = {.row_size = (size_t)surface->width * pixel_size};
    float white = 0; /* holds a sample of any type */
    lane->loops->store(&pass->white, 1, 1, sample, &white);
    for (size_t at = pixel_size - size; at < sizeof(chunk); at += pixel_size) {
        memset((uint8_t *)&pattern.is_alpha + at, UINT8_MAX, size);
        memcpy((uint8_t *)&pattern.opaque + at, &white, size);
    }
    return pattern;
}

/* Of `size` bytes, the bits that an opaque alpha would have otherwise. */
static inline chunk flaws(const alpha_pattern *pattern, const uint8_t *pixels, size_t size)
{
    chunk bytes = pattern->opaque;
    memcpy(&bytes, pixels, size);
    return (bytes ^ pattern->opaque) & pattern->is_alpha;
}

bool gf_cpu_is_opaque(gf_lane *lane, const gf_pass *pass, const gf_surface *surface)
{
    const alpha_pattern pattern = pattern_of(gf_cpu_lane_of(lane), pass, surface);
    const size_t rest = pattern.row_size % sizeof(chunk);
    const size_t whole = pattern.row_size - rest;
    for (int y = 0; y < surface->rows; y++) {
        const uint8_t *row = gf_surface_at(surface, 0, y);
        chunk found = flaws(&pattern, row + whole, rest);
        for (size_t at = 0; at < whole; at += sizeof(chunk))
            found |= flaws(&pattern, row + at, sizeof(chunk));
        if (found[0] | found[1])
            return false;
    }
    return true;
}

static inline void fill_alpha(const alpha_pattern *pattern, uint8_t *pixels, size_t size)
{
    chunk bytes = {0};
    memcpy(&bytes, pixels, size);
    bytes = (bytes & ~pattern->is_alpha) | pattern->opaque;
    memcpy(pixels, &bytes, size);
}

void gf_cpu_make_opaque(gf_lane *lane, const gf_pass *pass, const gf_surface *surface)
{
    const alpha_pattern pattern = pattern_of(gf_cpu_lane_of(lane), pass, surface);
    const size_t rest = pattern.row_size % sizeof(chunk);
    const size_t whole = pattern.row_size - rest;
    for (int y = 0; y < surface->rows; y++) {
        uint8_t *row = gf_surface_at(surface, 0, y);
        for (size_t at = 0; at < whole; at += sizeof(chunk))
            fill_alpha(&pattern, row + at, sizeof(chunk));
        fill_alpha(&pattern, row + whole, rest);
    }
}
