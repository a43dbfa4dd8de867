/* Pictures to measure, and requests to make of them. */
#ifndef TESTS_TOP_PICTURES_H
#define TESTS_TOP_PICTURES_H

#include "support/testing.h"
#include "top/naive.h"

typedef enum {
    RANDOM,
    FEW_LEVELS,
    FLAT,
    ASCENDING,
    DESCENDING,
    BLOWN_OUT,
    TERRACES,
    PATTERN_COUNT,
} pattern;

extern const gf_layout layouts[10];

gf_image black_image(int width, int height, int channels, gf_sample sample);
gf_image patterned_image(const gf_layout *kind_of, int width, int height, pattern kind,
                         uint64_t *seed);
gf_image random_image(int number, int widest, uint64_t *seed);
gf_image starry_sky(void);
gf_job random_job(gf_image input, uint64_t *seed);

#endif
