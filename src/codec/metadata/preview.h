/* Finds JPEG pictures inside metadata whose structure is a camera maker's secret. */
#ifndef GF_PREVIEW_H
#define GF_PREVIEW_H

#include "codec/span.h"

/* The first one, which runs to the end if it is cut short. Empty if there is none. */
gf_span gf_find_preview(gf_span bytes);

#endif
