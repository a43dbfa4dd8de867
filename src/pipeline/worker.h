/* One thread's tools for computing bands. */
#ifndef GF_WORKER_H
#define GF_WORKER_H

#include "pipeline/route.h"

/* Memory that is reused from band to band and from job to job. */
typedef struct {
    uint8_t *pixels;
    size_t size;
} gf_pixel_store;

/* Makes `image` a packed image in the store, which grows only if it must and then loses its
 * contents. */
bool gf_pixel_store_hold(gf_pixel_store *store, const gf_layout *layout, gf_image *image,
                         gf_error *error);

/* What a job's bands measure. */
typedef struct {
    gf_hits hits;
    gf_peak_search peaks;
    gf_tally tally;
} gf_findings;

typedef struct gf_worker {
    struct gf_worker *next_idle;
    gf_lane *cpu;
    gf_lane *portable; /* made when a job first verifies */
    gf_pixel_store window;
    gf_pixel_store output;
    gf_pixel_store ranked;
    gf_pixel_store verified_output;
    gf_pixel_store verified_ranked;
    gf_bytes packed;

    /* Of the current job. */
    gf_findings found;
    gf_findings verified; /* on the portable path */
    uint64_t unverified;
    gf_sample_losses losses;
    gf_convergence convergence;
    const char *opencl_device; /* if it computed a band */
} gf_worker;

gf_worker *gf_worker_create(gf_isa isa, gf_error *error);
void gf_worker_free(gf_worker *worker);

/* Forgets what it found in its last job. */
void gf_worker_reset(gf_worker *worker);

/* A band of a planned job, as yet without rows, which leaves what it finds with the worker. */
gf_band gf_worker_band(gf_worker *worker, const gf_job *job);

bool gf_worker_compute(gf_worker *worker, const gf_route *route, const gf_band *band,
                       gf_error *error);

/* Computes the band again on the portable path, and adds the differences to `unverified`. */
bool gf_worker_verify(gf_worker *worker, const gf_route *route, const gf_band *band,
                      gf_error *error);

#endif
