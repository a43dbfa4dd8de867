/* The caller's images, checked and made fit for the back ends. */
#ifndef GF_BUFFER_H
#define GF_BUFFER_H

#include "base/image.h"
#include "gfilter.h"

bool gf_check_given_size(int width, int height, gf_error *error);

const gf_rectangle *gf_rectangles(const gfilter_rectangle *rectangles);

/* All zeros may be released. */
typedef struct {
    gf_image callers;
    gf_image usable; /* the same pixels, or a stand-in with aligned rows that run downwards */
} gf_buffer;

/* `name` is for messages. */
bool gf_buffer_for_reading(gf_buffer *buffer, const gfilter_image *image, const char *name,
                           gf_error *error);

/* Where it overlaps `input`, it takes a stand-in. */
bool gf_buffer_for_writing(gf_buffer *buffer, const gfilter_image *image, const gf_buffer *input,
                           gf_error *error);

/* Copies a stand-in's pixels to the caller's. */
void gf_buffer_commit(const gf_buffer *buffer);
void gf_buffer_release(gf_buffer *buffer);

#endif
