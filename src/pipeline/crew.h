/* An engine's workers, which keep their memory from one job to the next. Many threads may hire. */
#ifndef GF_CREW_H
#define GF_CREW_H

#include <pthread.h>

#include "pipeline/flow.h"

typedef struct {
    gf_isa isa;
    pthread_mutex_t lock;
    gf_worker *idle;
} gf_crew;

void gf_crew_free(gf_crew *crew);

gf_worker *gf_crew_hire(gf_crew *crew, gf_error *error);
void gf_crew_dismiss(gf_crew *crew, const gf_flow *flow, gf_worker *worker);

/* Runs a flow on as many workers as its cut asks for. `outcome` may be NULL. */
bool gf_crew_run(gf_crew *crew, gf_flow *flow, gf_outcome *outcome, gf_error *error);

/* Hands the finished picture of a flow of one band to its sink, in bands on that flow's threads. */
bool gf_crew_pack(gf_crew *crew, const gf_flow *whole, const gf_image *picture, gf_error *error);

#endif
