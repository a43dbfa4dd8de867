/* Counts what an output cannot hold of a result, for warnings. */
#ifndef GF_PIPELINE_LOSSES_H
#define GF_PIPELINE_LOSSES_H

#include "pipeline/engine.h"

/* Whether the job wants them counted, and could have any. */
bool gf_job_counts_losses(const gf_job *job, bool has_output);

/* Adds those of some rows of the job's unrounded result. */
void gf_count_losses(const gf_job *job, const gf_image *unrounded, gf_sample_losses *losses);

#endif
