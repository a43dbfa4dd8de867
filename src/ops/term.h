/* One term of a linear filter, made ready for a picture and for the method that sums it. */
#ifndef GF_TERM_H
#define GF_TERM_H

#include "ops/filter.h"
#include "ops/fourier.h"

typedef struct {
    gf_term term;
    bool by_fft;
    gf_fourier fourier;
} gf_planned_term;

/* For pictures of the size of `like`. Check the planner for failure before looking inside. */
gf_planned_term gf_prepare_term(gf_planner *planner, const gf_linear *linear, bool by_fft,
                                bool flipped, gf_value like);

/* Adds the stage that applies it once. */
gf_value gf_plan_term(gf_planner *planner, const gf_planned_term *planned, gf_value from);

#endif
