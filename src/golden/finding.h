/* What came of checking one image, and that in words. */
#ifndef GF_FINDING_H
#define GF_FINDING_H

#include <stdio.h>

#include "golden/report_pictures.h"

/* It owns all that it points to. */
typedef struct {
    char *name;
    char *golden;  /* the file compared with, or the one that an update wrote */
    char *trouble; /* the message of an error, or NULL */
    bool accepted; /* by an update, so no failure */
    gf_judgement judgement;
    gf_report_pictures *pictures; /* or NULL */
} gf_finding;

void gf_finding_free(gf_finding *finding);

typedef enum {
    GF_PASSED,
    GF_UPDATED,
    GF_FAILED,
    GF_IN_ERROR,
    GF_PASSED_OVER,
} gf_standing;

gf_standing gf_standing_of(const gf_finding *finding);
const char *gf_verdict_name(const gf_finding *finding);

/* Words to follow the name. File names go through `print`. */
void gf_print_finding(FILE *stream, const gf_finding *finding, void (*print)(FILE *, const char *));

/* As bytes, for another process that runs this very version on the same kind of machine. The
 * finding that is unpacked starts as zeros, and must be freed even after a failure. */
bool gf_finding_pack(const gf_finding *finding, gf_bytes *packed, gf_error *error);
bool gf_finding_unpack(const void *packed, size_t size, gf_finding *finding, gf_error *error);

#endif
