/* The pictures that the codec's self-test encodes and decodes again. The library has no other JPEG
 * codec at this level, so it knows the results by their digests, which a test holds to libjpeg. */
#ifndef GF_CL_JPEG_SELF_TEST_H
#define GF_CL_JPEG_SELF_TEST_H

#include "base/image.h"
#include "base/jpeg_frame.h"

enum {
    GF_JPEG_TRIALS = 2
};

typedef struct {
    gf_jpeg_frame frame;
    gf_image image;
    /* XXH3's 64 bits, of the stuffed scan and of the pixels that it decodes to. */
    uint64_t scan_digest;
    uint64_t pixels_digest;
} gf_jpeg_trial;

/* The caller frees the image. */
bool gf_jpeg_trial_create(int number, gf_jpeg_trial *trial, gf_error *error);

#endif
