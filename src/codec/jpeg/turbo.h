/* Turns libjpeg's fatal errors, which must not return, into ours. */
#ifndef GF_JPEG_TURBO_H
#define GF_JPEG_TURBO_H

#include <setjmp.h>
#include <stdio.h>

#include <jpeglib.h>

#include "base/image.h"

/* As many rows as libjpeg works on at once, at the most. */
#define GF_TURBO_ROWS 32

/* Every function that calls libjpeg first sets `error` and does a setjmp on `escape`. */
typedef struct {
    struct jpeg_error_mgr manager;
    jmp_buf escape;
    gf_error *error;
} gf_turbo_guard;

/* Messages that are not fatal are ignored. */
struct jpeg_error_mgr *gf_turbo_guard_init(gf_turbo_guard *guard);

/* Leaves libjpeg, with the error already set. */
_Noreturn void gf_turbo_escape(gf_turbo_guard *guard);

/* Points to the band's rows from `first` on, and returns how many. */
JDIMENSION gf_turbo_rows(const gf_image *band, int first, JSAMPROW rows[GF_TURBO_ROWS]);

#endif
