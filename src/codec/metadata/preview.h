/* Finds pictures inside data whose structure is a camera maker's secret. */
#ifndef GF_PREVIEW_H
#define GF_PREVIEW_H

#include "codec/span.h"

bool gf_holds_picture(gf_span bytes);

/* Zeroes each, up to the end if it is cut short. */
void gf_blank_pictures(gf_bytes *bytes);

/* Whether the text is a picture in Base64. */
bool gf_is_encoded_picture(gf_span text);

typedef struct {
    size_t size; /* up to the first scan; 0 if that is not among the bytes */
    int width;
    int height;
    int components;
    bool has_exif;
} gf_jpeg_outline;

/* Of bytes that may be the start of a JPEG. */
gf_jpeg_outline gf_outline_jpeg(gf_span bytes);

#endif
