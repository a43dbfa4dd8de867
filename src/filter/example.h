/* Makes a job of an operation's example, for the self-test, the tests and the benchmark. */
#ifndef GF_EXAMPLE_H
#define GF_EXAMPLE_H

#include "filter/chain.h"

static inline gf_layout gf_example_layout(const gf_example *example, int width, int height)
{
    return (gf_layout){width, height, example->channels, example->channels % 2 == 0,
                       example->input};
}

/* For an input of that size. */
gf_chain *gf_example_chain(const gf_example *example, int width, int height, gf_error *error);

/* Allocates the image. Floats that `fade` shrink from row to row, through the denormals. */
bool gf_draw_noise(gf_image *image, const gf_layout *layout, bool fade, gf_error *error);

#endif
