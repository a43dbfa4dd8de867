/* Runs a job as one band whose pixels stay on the device: it decodes the source's scan there, or
 * encodes the sink's, or both. */
#ifndef GF_RESIDENT_H
#define GF_RESIDENT_H

#include "pipeline/worker.h"

/* What a device could take over from a planned job: nothing, unless the whole of it fits the job's
 * memory budget. */
gf_coding gf_resident_coding(const gf_job *job);

/* The host memory that it then takes. */
size_t gf_resident_memory(const gf_job *job, gf_coding coding);

typedef struct {
    /* If only the sink's scan is coded on the device, the input is in memory. */
    const gf_job *job;
    gf_coding coding;
    gf_accelerator *accelerator;
    const gf_tracer *tracer;
    gf_image output; /* if the result is not encoded */
    gf_image ranked;
    gf_hits *hits;

    /* Set by a failure that left the source and the sink untouched, so that bands can take over. */
    bool declined;
} gf_resident_job;

bool gf_resident_run(gf_resident_job *resident, gf_error *error);

#endif
