/* Compiled once for each instruction set, whose header and table the build names. */
#include VECTOR_HEADER

#include "pixels.h"
#include "samples.h"
#include "scores.h"
#include "stencils.h"
#include "taps.h"

#ifdef VECTOR_ESTIMATES
#include "estimates.h"
#endif

const gf_kernels KERNEL_TABLE = {
    .lanes = LANES,
    .load = load_samples,
    .store = store_samples,
    .correlate_row = correlate_row,
    .correlate_block = correlate_block,
    .correlate_stretch = correlate_stretch,
    .correlate_bytes = correlate_bytes,
#ifdef VECTOR_ESTIMATES
    .estimators = &estimators,
#endif
    .slide_columns = slide_columns,
    .slide_row = slide_row,
    .diffuse = diffuse,
    .weigh = weigh,
    .finish = finish,
    .convert = convert,
    .score = score,
};
