/* `premultiply` turns (colour, alpha) into (a * colour, a), or into (a * colour, 1 - a). */
#ifndef GF_PREMULTIPLY_H
#define GF_PREMULTIPLY_H

#include "plan/planner.h"

typedef struct {
    bool smoothing; /* the former */
} gf_premultiplication;

/* Returns `from` itself if it has no alpha. */
gf_value gf_plan_premultiply(gf_planner *planner, gf_value from, bool smoothing);

#endif
