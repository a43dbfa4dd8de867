/* Runs a job as one band whose pixels stay on the device: it decodes the source's scan there, or
 * encodes the sink's, or both. */
#ifndef GF_RESIDENT_H
#define GF_RESIDENT_H

#include "pipeline/banded.h"

typedef struct {
    gf_coding coding;
    gf_layout largest;  /* of its surfaces */
    size_t scan_budget; /* what its pixels leave of the job's */
} gf_residence;

/* What the device could take over from a planned job: nothing, unless the whole picture fits both
 * it and the job's memory budget. `device` is NULL while it is not known. */
gf_residence gf_find_residence(const gf_job *job, const gf_cl_info *device);

/* About the host memory that a job takes with that coding. */
size_t gf_resident_memory(const gf_job *job, gf_coding coding, const gf_cl_info *device);

/* For a flow as gf_run_in_bands takes it. What the device declines goes there, so the CPU's codecs
 * have the last word. */
bool gf_run_resident(gf_scheduler *scheduler, gf_crew *crew, const gf_flow *planned,
                     const gf_residence *residence, gf_outcome *outcome, gf_error *error);

#endif
