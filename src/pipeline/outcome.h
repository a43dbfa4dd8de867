/* Gathers what a job's workers found. */
#ifndef GF_OUTCOME_H
#define GF_OUTCOME_H

#include "pipeline/flow.h"

/* After gf_flow_run has succeeded. */
bool gf_gather_outcome(const gf_flow *flow, gf_outcome *outcome, gf_error *error);

#endif
