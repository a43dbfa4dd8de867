/* The lane's operations, a sample at a time, as docs/arithmetic.md words them. Each returns the
 * whole image as packed floats, before rounding, for the caller to free. */
#ifndef TESTS_MODEL_H
#define TESTS_MODEL_H

#include "cpu/lane.h"
#include "ops/convert.h"
#include "ops/iterate.h"
#include "ops/premultiply.h"
#include "ops/table.h"

float *model_read(const gf_pass *pass, const gf_surface *from);
float *model_correlate(const gf_pass *pass, const gf_term *term, const gf_surface *from);
float *model_iterate(const gf_pass *pass, const gf_iteration *iteration, const gf_surface *from);
float *model_premultiply(const gf_pass *pass, bool smoothing, const gf_surface *from);
float *model_combine(const gf_pass *pass, const gf_combination *how, const gf_surface *input,
                     const gf_surface terms[2]);
float *model_convert(const gf_pass *pass, const gf_conversion *conversion, const gf_surface *from,
                     gf_sample output);

/* What writing `value` leaves in a surface. */
float model_written(float value, gf_sample sample);

#endif
