/* MD5, because extended XMP is named by it. */
#ifndef GF_MD5_H
#define GF_MD5_H

#include "codec/span.h"

/* Upper-case hexadecimal, without a NUL. */
void gf_md5(gf_span message, uint8_t digits[32]);

#endif
