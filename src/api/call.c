#include "api/call.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/integers.h"

const char *gfilter_version(void)
{
    return GF_LIBRARY_VERSION;
}

void gf_call_begin(gf_call *call)
{
    call->reads_images = false;
    fegetenv(&call->callers_environment);
    fesetenv(FE_DFL_ENV);
}

gfilter_status gf_call_end(gf_call *call, bool succeeded, gfilter_error *error)
{
    static const gfilter_status statuses[] = {
        [GF_ERROR_ARGUMENT] = GFILTER_ERROR_ARGUMENT,
        [GF_ERROR_INPUT] = GFILTER_ERROR_ARGUMENT,
        [GF_ERROR_IO] = GFILTER_ERROR_IO,
        [GF_ERROR_LIMIT] = GFILTER_ERROR_LIMIT,
        [GF_ERROR_MEMORY] = GFILTER_ERROR_MEMORY,
        [GF_ERROR_DEVICE] = GFILTER_ERROR_DEVICE,
        [GF_ERROR_UNSUITED] = GFILTER_ERROR_DEVICE,
        [GF_ERROR_PENDING] = GFILTER_ERROR_DEVICE,
        [GF_ERROR_CANCELLED] = GFILTER_CANCELLED,
    };
    fesetenv(&call->callers_environment);
    if (succeeded)
        return GFILTER_OK;
    if (error)
        snprintf(error->message, sizeof error->message, "%s", call->error.message);
    if (call->reads_images && call->error.kind == GF_ERROR_INPUT)
        return GFILTER_ERROR_FORMAT;
    return statuses[call->error.kind];
}

bool gf_check_structure_size(size_t size, size_t first_size, const char *type, gf_error *error)
{
    enum {
        LARGEST_EVER = 1024 /* anything more is an uninitialised field */
    };
    return (size >= first_size && size <= LARGEST_EVER) ||
           gf_fail(error, GF_ERROR_ARGUMENT, "%s.size is %zu; set it to sizeof(%s)", type, size,
                   type);
}

bool gf_read_grown_structure(const void *theirs, size_t first_size, void *ours, size_t our_size,
                             const char *type, gf_error *error)
{
    memset(ours, 0, our_size);
    if (!theirs)
        return true;
    const size_t size = *(const size_t *)theirs;
    if (!gf_check_structure_size(size, first_size, type, error))
        return false;
    for (size_t i = our_size; i < size; i++)
        if (((const uint8_t *)theirs)[i] != 0)
            return gf_fail(error, GF_ERROR_ARGUMENT, "%s has a field set that libgfilter %s lacks",
                           type, gfilter_version());
    memcpy(ours, theirs, gf_min_size(size, our_size));
    return true;
}

bool gf_check_flags(uint64_t flags, uint64_t known, gf_error *error)
{
    return (flags & ~known) == 0 ||
           gf_fail(error, GF_ERROR_ARGUMENT, "libgfilter %s does not know the flags 0x%" PRIx64,
                   gfilter_version(), flags & ~known);
}
