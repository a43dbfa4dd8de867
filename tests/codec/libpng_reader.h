/* What libpng makes of a file. Any warning from it fails the test. */
#ifndef TESTS_LIBPNG_READER_H
#define TESTS_LIBPNG_READER_H

#include "memory_files.h"

gf_image read_with_libpng(const gf_bytes *file);

/* Writes a PNG at that level, holds what libpng reads to the image, and returns the file's size. */
size_t check_written(const gf_image *image, int level);

#endif
