/* The digest behind --hash. Images that gf_compare finds equal have equal digests. Users store
 * them, so the format, which docs/golden-tests.md defines, is frozen: a change needs a new prefix.
 */
#ifndef GF_DIGEST_H
#define GF_DIGEST_H

#include "base/image.h"

typedef struct {
    char text[sizeof "gf1:" + 32];
} gf_digest;

/* Takes an upright image band by band. */
typedef struct gf_digester gf_digester;

gf_digester *gf_digester_create(const gf_layout *layout, gf_error *error);
/* Bands come in row order, in the layout given above; their heights do not affect the digest. */
void gf_digester_add(gf_digester *digester, const gf_image *band);
gf_digest gf_digester_result(const gf_digester *digester);
void gf_digester_free(gf_digester *digester);

#endif
