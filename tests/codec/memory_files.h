/* Reading and writing images in memory, through descriptors. */
#ifndef TESTS_MEMORY_FILES_H
#define TESTS_MEMORY_FILES_H

#include "codec/codec.h"
#include "codec/span.h"
#include "support/testing.h"

/* A file that holds these bytes, at its start. */
int file_holding(gf_span bytes);

/* Closes the file too. */
gf_bytes content_of(int file);

/* A slope with some noise on it, so that every filter and kind of block has a use. */
gf_image make_image(int width, int height, int channels, gf_sample sample);

gf_bytes encode(const gf_image *image, gf_write_options options);
bool decode(gf_span file, gf_image *image, gf_error *error);

void assert_same_image(const gf_image *found, const gf_image *expected);

#endif
