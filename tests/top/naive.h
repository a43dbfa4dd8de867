/* The brightest pixels and the peaks, the slow and obvious way. */
#ifndef TESTS_NAIVE_H
#define TESTS_NAIVE_H

#include "pipeline/engine.h"

/* Lists what `request` asks of `ranked`, which is as stored; `white` is the input's. The caller
 * frees the list. */
gf_top_pixel *naive_top(const gf_image *ranked, float white, gf_orientation orientation,
                        const gf_top_request *request, size_t *count);

/* In two passes, with long doubles. */
gf_statistics naive_statistics(const gf_image *ranked, float white);

#endif
