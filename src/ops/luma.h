/* `luma` takes a filter to a picture's brightness, and brings its change back. */
#ifndef GF_LUMA_H
#define GF_LUMA_H

#include "plan/planner.h"

typedef struct {
    bool adds_change; /* of the second input to the first, whose brightness it otherwise takes */
} gf_luma_direction;

/* The picture's brightness, as grey. */
gf_value gf_plan_luma(gf_planner *planner, gf_value picture, bool with_alpha);

/* Adds to each colour what filtering has added to the brightness. Alpha stays the picture's. */
gf_value gf_plan_luma_change(gf_planner *planner, gf_value picture, gf_value filtered);

#endif
