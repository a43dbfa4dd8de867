/* A PNG's image data, from its chunks to inflated steps of a fixed size.
 *
 * Inflating is the one thing that cannot be shared among threads. So it can get a thread of its own
 * that does nothing else, while whoever asks for the steps reads the file. Summing and unfiltering
 * a step, which finish it, must also go in order, and can get another thread. */
#ifndef GF_PNG_IMAGE_DATA_H
#define GF_PNG_IMAGE_DATA_H

#include "codec/png/png.h"

typedef struct gf_png_image_data gf_png_image_data;

typedef struct {
    size_t size; /* of all that is wanted */
    size_t step;
    bool inflates_ahead; /* on a thread of its own */
    bool finishes_ahead; /* likewise, if that is so */
} gf_png_inflation;

/* Is given each step in order, on any thread. */
typedef struct {
    bool (*finish)(void *context, gf_bytes *step, gf_error *error);
    void *context;
} gf_png_finisher;

size_t gf_png_image_data_memory(gf_png_inflation plan);

/* `chunk` is the first IDAT, and is left as the one after the last. */
gf_png_image_data *gf_png_image_data_open(gf_input *input, gf_png_chunk *chunk,
                                          gf_png_inflation plan, gf_png_finisher finisher,
                                          gf_error *error);

/* The next step, which lasts until the caller asks for another. The last one may be
 * shorter, and comes only if all the data is intact. */
gf_bytes *gf_png_image_data_next(gf_png_image_data *data, gf_error *error);
void gf_png_image_data_close(gf_png_image_data *data);

#endif
