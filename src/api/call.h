/* What every public function does on its way in and out. */
#ifndef GF_CALL_H
#define GF_CALL_H

#include <fenv.h>

#include "base/error.h"
#include "gfilter.h"

typedef struct {
    gf_error error;
    fenv_t callers_environment;
    bool reads_images; /* so bad input is a file's fault, not that of a filter's text */
} gf_call;

/* Until the call ends, floats round and underflow as IEEE's defaults say, whatever the caller has
 * set: weights would otherwise depend on it. */
void gf_call_begin(gf_call *call);
gfilter_status gf_call_end(gf_call *call, bool succeeded, gfilter_error *error);

/* Copies a structure that starts with its size, as whichever version the caller was built against
 * has it. NULL gives all zeros. `type` is for messages. */
bool gf_read_grown_structure(const void *theirs, size_t first_size, void *ours, size_t our_size,
                             const char *type, gf_error *error);

/* For a structure that is as it was in its first release. */
#define gf_read_structure(theirs, ours, type, error)                                               \
    gf_read_grown_structure(theirs, sizeof(type), ours, sizeof(type), #type, error)

/* For one whose first release ended before `field`. */
#define gf_read_structure_grown_at(field, theirs, ours, type, error)                               \
    gf_read_grown_structure(theirs, offsetof(type, field), ours, sizeof(type), #type, error)

/* For a structure that the library is to fill. */
bool gf_check_structure_size(size_t size, size_t first_size, const char *type, gf_error *error);

/* Fails, naming the argument, if it is NULL. */
#define gf_require(pointer, error)                                                                 \
    ((pointer) != NULL || gf_fail(error, GF_ERROR_ARGUMENT, "%s is NULL", #pointer))

bool gf_check_flags(uint64_t flags, uint64_t known, gf_error *error);

#endif
