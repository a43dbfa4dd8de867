/* Surfaces whose every row touches a page that cannot be read or written. */
#ifndef TESTS_GUARDED_H
#define TESTS_GUARDED_H

#include "cpu/lane.h"

typedef struct {
    gf_surface surface;
    size_t mapped;
    ptrdiff_t watched; /* from the start of a row to the bytes beside its other end */
} guarded;

/* Picks at random which end of the rows is guarded, and the sign of the pitch. */
guarded guarded_create(uint64_t *seed, const gf_pass *pass, gf_sample sample, int rows);

/* Fails the test if anything was written beside the rows. */
void guarded_free(const guarded *rows);

#endif
