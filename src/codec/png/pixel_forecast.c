#include "codec/png/pixel_forecast.h"

#include <math.h>

#include "base/inline.h"
#include "base/integers.h"

#define BITS_FOR(counts) gf_huffman_bits(counts, GF_COUNT_OF(counts))

enum {
    FIRST_LENGTH_SYMBOL = 257
};

/* These are fitted to photos and screenshots. The share of the size that matches must save: */
#define WORTH_MATCHING 0.02
/* Where a greater share of the pixels could go on with a match, a search finds much longer ones.
 * Faint grain reaches the first share by chance, and there literals may still be best. */
#define MOST_JOINED 0.3
#define MOST_JOINED_BY_CHANCE 0.5
/* A sample that was stretched from 8 bits is one byte twice. Where a greater share of the pixels
 * are unmatched ones of that kind, a search wins by matching parts of them. */
#define MOST_DOUBLED 0.35
/* Where a smaller share are unmatched, as in black and white, so few differ that pairs repeat. */
#define MOST_UNMATCHED_FOR_PAIRS 0.05
/* A search takes time by the bits that it writes. Under so many a byte, it is the quicker. */
#define QUICKLY_SEARCHED_BITS 2.0
/* Literals cannot take under one, however little the bytes hold. */
#define LEAST_LITERAL_BITS 1.15

typedef struct {
    gf_pixel_forecast *symbols;
    uint32_t bytes[256];
    size_t extra_bits, pixels, unmatched, joined, doubled;
} tally;

GF_ALWAYS_INLINE void count_match(tally *counts, unsigned length, unsigned distance)
{
    const unsigned longer = length - GF_SHORTEST_MATCH, further = distance - 1;
    const unsigned for_length = gf_extra_bits(longer, 2), for_distance = gf_extra_bits(further, 1);
    const unsigned symbol = FIRST_LENGTH_SYMBOL + 4 * for_length + (longer >> for_length);
    counts->symbols->literals_and_lengths[symbol]++;
    counts->symbols->distances[2 * for_distance + (further >> for_distance)]++;
    counts->extra_bits += for_length + for_distance;
}

GF_ALWAYS_INLINE void count_unmatched(tally *counts, const uint8_t *bytes, size_t pixel)
{
    const bool deep = pixel == GF_DEEP_BYTES;
    const bool grey = deep && memcmp(bytes, bytes + GF_GREY_DISTANCE, GF_GREY_LENGTH) == 0;
    counts->unmatched++;
    if (grey)
        count_match(counts, GF_GREY_LENGTH, GF_GREY_DISTANCE);
    else if (deep)
        counts->doubled +=
            ((bytes[0] ^ bytes[1]) | (bytes[2] ^ bytes[3]) | (bytes[4] ^ bytes[5])) == 0;
    for (size_t k = 0; k < (grey ? GF_GREY_DISTANCE : pixel); k++)
        counts->symbols->literals_and_lengths[bytes[k]]++;
}

GF_ALWAYS_INLINE bool are_equal(const uint8_t *a, const uint8_t *b, size_t pixel)
{
    return (gf_load_le64(a) ^ gf_load_le64(b)) << (64 - 8 * pixel) == 0;
}

GF_ALWAYS_INLINE void count_group(tally *counts, const uint8_t *bytes, const uint16_t *distances,
                                  size_t count, size_t pixel)
{
    counts->pixels += count;
    for (size_t i = 0; i < count;) {
        const unsigned distance = distances[i];
        unsigned run = 1;
        while (distance && i + run < count && distances[i + run] == distance)
            run++;
        for (size_t k = 0; k < pixel; k++)
            counts->bytes[bytes[k]] += run;
        if (distance)
            count_match(counts, run * (unsigned)pixel, distance);
        else
            count_unmatched(counts, bytes, pixel);
        i += run;
        bytes += run * pixel;
        if (distance && i < count)
            counts->joined += are_equal(bytes, bytes - distance, pixel);
        counts->joined += run - 1;
    }
}

GF_ALWAYS_INLINE void count_sample(tally *counts, const gf_pixel_matches *matches, size_t step,
                                   size_t pixel)
{
    const size_t width = matches->width, group = gf_group_size(pixel);
    const size_t across = gf_divide_up(width, group);
    /* From the end, since the first pixels have nothing to match. */
    for (size_t left = matches->height * across; left > 0; left -= gf_min_size(step, left)) {
        /* Moving along by the row keeps the sample from falling into columns. */
        const size_t y = (left - 1) / across, x = (left - 1 + y * y) % across * group;
        count_group(counts, gf_filtered_pixel(&matches->rows, y, x),
                    matches->distances + y * width + x, gf_min_size(group, width - x), pixel);
    }
}

/* Their entropy. But no code is shorter than a bit, so a symbol that outnumbers the rest leaves
 * them half of all codes, which is more than their share. */
double gf_huffman_bits(const uint32_t *counts, size_t symbols)
{
    uint32_t total = 0, most = 0;
    for (size_t i = 0; i < symbols; i++) {
        total += counts[i];
        most = counts[i] > most ? counts[i] : most;
    }
    const float whole = (float)(2 * most > total ? 2 * (total - most) : total);
    float bits = 0;
    for (size_t i = 0; i < symbols; i++)
        if (counts[i])
            bits +=
                (float)counts[i] * (2 * counts[i] > total ? 1 : log2f(whole / (float)counts[i]));
    return bits;
}

static void judge(const tally *counts, size_t pixel, gf_pixel_forecast *forecast)
{
    const double pixels = (double)counts->pixels, size = pixels * (double)pixel;
    const double literal = BITS_FOR(counts->bytes) / size;
    const double matched = (BITS_FOR(forecast->literals_and_lengths) +
                            BITS_FOR(forecast->distances) + (double)counts->extra_bits) /
                           size;
    forecast->bits = fmin(literal, (1 + WORTH_MATCHING) * matched);
    forecast->suits_pairs = (double)counts->unmatched < MOST_UNMATCHED_FOR_PAIRS * pixels;
    const double joined = (double)counts->joined / pixels;
    /* At 16 bits a search takes far longer for as many bits. */
    const bool quickly_searched = pixel != GF_DEEP_BYTES && matched < QUICKLY_SEARCHED_BITS;
    if (joined > MOST_JOINED_BY_CHANCE || literal < LEAST_LITERAL_BITS ||
        (double)counts->doubled > MOST_DOUBLED * pixels)
        forecast->best = GF_BY_SEARCH;
    else if (literal <= forecast->bits)
        forecast->best = GF_BY_LITERALS;
    else
        forecast->best = joined > MOST_JOINED || quickly_searched ? GF_BY_SEARCH : GF_BY_PIXELS;
}

void gf_forecast_pixels(const gf_pixel_matches *matches, size_t step, gf_pixel_forecast *forecast)
{
    *forecast = (gf_pixel_forecast){0};
    tally counts = {.symbols = forecast};
    /* A copy of the loops for each size. */
    if (matches->rows.pixel == GF_RGB_BYTES)
        count_sample(&counts, matches, step, GF_RGB_BYTES);
    else if (matches->rows.pixel == GF_RGBA_BYTES)
        count_sample(&counts, matches, step, GF_RGBA_BYTES);
    else
        count_sample(&counts, matches, step, GF_DEEP_BYTES);
    judge(&counts, matches->rows.pixel, forecast);
}
