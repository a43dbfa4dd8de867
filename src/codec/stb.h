/* stb with the checks that it lacks: it reads on past the end of a file, and ignores write errors.
 */
#ifndef GF_STB_H
#define GF_STB_H

#include "codec/codec.h"
#include "codec/span.h"

/* Refuses an image that stb's arithmetic in ints could not address. `what` names the kind. */
bool gf_stb_check_size(const gf_layout *layout, const char *what, gf_error *error);

/* Decodes a file that is `head` followed by `body`. The caller frees the pixels. */
bool gf_stb_decode(gf_span head, gf_span body, const gf_layout *layout, uint8_t **pixels,
                   gf_error *error);

/* Appends a whole file. */
bool gf_stb_encode(const gf_image *image, gf_format format, int quality, gf_bytes *file,
                   gf_error *error);

#endif
