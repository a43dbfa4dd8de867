/* Stands between gfilter and the real OpenCL driver, and misbehaves on request. Linked into the
 * test, its functions take the place of the loader's. Every device is presented as a large GPU. */
#ifndef TESTS_DRIVER_H
#define TESTS_DRIVER_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    /* What to do. */
    atomic_int failing_call; /* counted from 1; 0 for none */
    atomic_bool fails_launches;
    atomic_bool refuses_groups; /* of any size, when they are enqueued */
    atomic_bool corrupts_uploads;
    atomic_bool corrupts_next_upload;
    const char *version;     /* or NULL for the driver's own */
    uint64_t max_allocation; /* or 0 */
    bool lacks_denormals;
    bool shares_memory; /* with the host */

    /* What happened. */
    atomic_int calls;
    const char *_Atomic failed_function;
    atomic_int live_objects;
    atomic_int compilations;
    atomic_int launches;
} driver_state;

extern driver_state driver;

#endif
