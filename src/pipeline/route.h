/* The choice of device for each band of a job. */
#ifndef GF_ROUTE_H
#define GF_ROUTE_H

#include <stdatomic.h>

#include "pipeline/accelerator.h"

/* Whether the device can run a job, which under `auto` may only turn out in the middle of it. */
typedef enum {
    GF_UNDECIDED,
    GF_SUITED,
    GF_UNSUITED,
} gf_suitability;

typedef struct {
    gf_accelerator *accelerator; /* NULL for the CPU alone */
    bool required;               /* else the CPU stands in until it is ready, or if it fails */
    _Atomic gf_suitability *suitability; /* shared by the job's threads */
    gf_cost cost;                        /* of the whole image */
    gf_layout largest;                   /* of the rows that a band holds */
    int bands;
    int lane_threads;
    int engine_threads;
} gf_route;

/* Of a device that is opening or ready. The plan is examined once. */
bool gf_route_suits_device(const gf_route *route, const gf_plan *plan);

/* `device` receives the OpenCL device's name if that computed the band. */
bool gf_route_compute(const gf_route *route, gf_lane *cpu, const gf_band *band, const char **device,
                      gf_error *error);

#endif
