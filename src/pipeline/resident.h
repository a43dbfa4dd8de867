/* Runs a job as one band whose pixels stay on the device: it decodes the source's scan there, or
 * encodes the sink's, or both. */
#ifndef GF_RESIDENT_H
#define GF_RESIDENT_H

#include "pipeline/worker.h"

/* What the device could take over from a planned job: nothing, unless the whole picture fits both
 * it and the job's memory budget. `device` is NULL while it is not known. */
gf_coding gf_resident_coding(const gf_job *job, const gf_cl_info *device);

/* About the host memory that the job then takes. */
size_t gf_resident_memory(const gf_job *job, gf_coding coding, const gf_cl_info *device);

/* What the budget of such a job leaves for its scans. */
size_t gf_resident_scan_budget(const gf_job *job, gf_coding coding, const gf_cl_info *device);

typedef struct {
    /* If only the sink's scan is coded on the device, the input is in memory. */
    const gf_job *job;
    gf_coding coding;
    size_t scan_budget;
    gf_accelerator *accelerator;
    const gf_tracer *tracer;
    gf_image output; /* if the result is not encoded */
    gf_image ranked;
    gf_worker *worker; /* is left holding what was found */

    /* Set by a failure that left the source and the sink untouched, so that bands can take over. */
    bool declined;
} gf_resident_job;

bool gf_resident_run(gf_resident_job *resident, gf_error *error);

#endif
