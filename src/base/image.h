/* Pixels in host memory: interleaved channels, native byte order, alpha not premultiplied. */
#ifndef GF_IMAGE_H
#define GF_IMAGE_H

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

/* No option raises these: they keep sample offsets within an int and pixel indices in 32 bits. */
#define GF_MAX_SIDE (1 << 27)
#define GF_MAX_PIXELS 4000000000U

typedef enum {
    GF_U8,
    GF_U16,
    GF_F32,
} gf_sample;

typedef struct {
    int width;
    int height;
    int channels;   /* 1 to 4; four without alpha are CMYK */
    bool has_alpha; /* in the last channel */
    gf_sample sample;
} gf_layout;

typedef struct {
    int x;
    int y;
    int width;
    int height;
} gf_rectangle;

/* A whole image or a band of one. Whoever called gf_image_allocate owns the pixels. */
typedef struct {
    gf_layout layout;
    uint8_t *pixels;
    ptrdiff_t stride; /* bytes from one row to the next: a multiple of the sample's size */
} gf_image;

static inline size_t gf_sample_size(gf_sample sample)
{
    return (size_t)1 << sample;
}

static inline float gf_sample_white(gf_sample sample)
{
    return sample == GF_U8 ? 255.0F : sample == GF_U16 ? 65535.0F : 1.0F;
}

static inline size_t gf_pixel_size(const gf_layout *layout)
{
    return (size_t)layout->channels * gf_sample_size(layout->sample);
}

static inline size_t gf_row_size(const gf_layout *layout)
{
    return (size_t)layout->width * gf_pixel_size(layout);
}

/* Without any gap between rows. */
static inline size_t gf_image_size(const gf_layout *layout)
{
    return gf_row_size(layout) * (size_t)layout->height;
}

static inline uint8_t *gf_image_row(const gf_image *image, int y)
{
    return image->pixels + y * image->stride;
}

/* A view of `count` rows from `first` on. */
static inline gf_image gf_image_rows(const gf_image *image, int first, int count)
{
    gf_image view = {image->layout, gf_image_row(image, first), image->stride};
    view.layout.height = count;
    return view;
}

/* Sample `index` of a row, in its own range. */
static inline float gf_sample_at(const void *row, gf_sample sample, size_t index)
{
    if (sample == GF_U8)
        return ((const uint8_t *)row)[index];
    if (sample == GF_U16)
        return ((const uint16_t *)row)[index];
    return ((const float *)row)[index];
}

/* Fails unless it has pixels, and is within GF_MAX_SIDE and GF_MAX_PIXELS. */
bool gf_check_image_size(double width, double height, gf_error *error);

/* Cuts it to a picture of that size. False if nothing is left. */
bool gf_cut_rectangle(gf_rectangle *area, int width, int height);

/* Memory for pixels, aligned to a cache line and not cleared. Release it with free(). */
void *gf_allocate_pixels(size_t size, gf_error *error);

/* Rows are packed, without padding. */
bool gf_image_allocate(gf_image *image, const gf_layout *layout, gf_error *error);
void gf_image_free(gf_image *image);

/* Both have the same layout, and do not overlap. */
void gf_image_copy(const gf_image *from, const gf_image *to);

#endif
