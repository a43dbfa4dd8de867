/* Seeded JPEG files of every kind that a device takes, and libjpeg's own results for them. */
#ifndef TESTS_SPECIMENS_H
#define TESTS_SPECIMENS_H

#include "base/bytes.h"
#include "base/image.h"
#include "base/jpeg_frame.h"

typedef enum {
    PHOTO_LIKE,
    NOISE,
    BLACK_AND_WHITE, /* the largest coefficients that pixels can give */
    FLAT,
    BLOWN_SKY,
    SKY_WITH_POLES,
    CONTENT_COUNT,
} specimen_content;

typedef enum {
    STANDARD_CODES,
    OPTIMISED_CODES,
    SHARED_CODES, /* optimised, and the same for every component */
    CODES_COUNT,
} specimen_codes;

typedef struct {
    int quality;
    int blocks_across;
    int blocks_down;
    specimen_codes codes;
    int restart_interval;
} specimen_coding;

/* The caller frees whatever these return. */
gf_image paint(specimen_content content, int width, int height, int channels, uint64_t *seed);
gf_bytes libjpeg_encode(const gf_image *image, specimen_coding coding);

/* With the frame's own tables. */
gf_bytes libjpeg_encode_frame(const gf_image *image, const gf_jpeg_frame *frame);

/* Only for a sound file. */
gf_image libjpeg_decode(const gf_bytes *file);

enum {
    QUANTISATION_TABLE = 0xDB
};

/* The offset of the first segment with this marker. */
size_t find_segment(const gf_bytes *file, int marker);
size_t find_scan(const gf_bytes *file);

#endif
