/* In a scan, a zero follows each FF byte of data, so that it cannot be taken for a marker. */
#ifndef GF_JPEG_STUFFING_H
#define GF_JPEG_STUFFING_H

#include <stddef.h>
#include <stdint.h>

/* Copies data without those zeros, and returns its size. Leaves `*from` at `end`, or at the first
 * FF that no zero follows. `to` may overlap the source if it does not lie after it. */
size_t gf_jpeg_unstuff(const uint8_t **from, const uint8_t *end, uint8_t *to);

/* Copies data with those zeros, and returns the new size. `to` has room for twice `size`. */
size_t gf_jpeg_stuff(const uint8_t *from, size_t size, uint8_t *to);

#endif
