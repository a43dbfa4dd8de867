/* From the numbers that files hold to gfilter's three kinds of sample. */
#ifndef GF_SAMPLES_H
#define GF_SAMPLES_H

#include "base/image.h"

typedef struct {
    char kind;    /* 'u'nsigned, 'i'nteger with a sign, or 'f'loat */
    size_t size;  /* 1, 2, 4 or 8 bytes */
    bool swapped; /* from this machine's byte order */
} gf_number_type;

/* Unsigned numbers of 8 and 16 bits stay what they are. Others become floats of the same value. */
gf_sample gf_sample_for(gf_number_type type);

/* The steps from one number to the next are in bytes. */
void gf_convert_numbers(gf_number_type type, const uint8_t *from, size_t from_step, uint8_t *to,
                        size_t to_step, size_t count);

/* From a range that ends at `largest` to that of an integer sample. */
static inline uint32_t gf_stretch(uint32_t level, uint32_t largest, gf_sample sample)
{
    return (level * (uint32_t)gf_sample_white(sample) + largest / 2) / largest;
}

/* The value must be in the sample's range. Integers are rounded. */
static inline void gf_store_sample(void *row, gf_sample sample, size_t index, double value)
{
    if (sample == GF_U8)
        ((uint8_t *)row)[index] = (uint8_t)(int)(value + 0.5);
    else if (sample == GF_U16)
        ((uint16_t *)row)[index] = (uint16_t)(int)(value + 0.5);
    else
        ((float *)row)[index] = (float)value;
}

/* Divides the colours by their alpha. */
void gf_unpremultiply(const gf_image *image);

#endif
