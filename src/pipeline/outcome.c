#include "pipeline/outcome.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "pipeline/differences.h"

static bool append_hits(gf_hits *all, const gf_hits *more, gf_error *error)
{
    if (more->count == 0)
        return true;
    if (!gf_hits_reserve(all, more->count, error))
        return false;
    memcpy(all->items + all->count, more->items, more->count * sizeof *more->items);
    all->count += more->count;
    return true;
}

/* Leaves the best hits of all workers with the first. */
static bool merge_hits(const gf_flow *flow, gf_outcome *outcome, gf_error *error)
{
    gf_worker *first = flow->workers[0];
    for (int i = 1; i < flow->cut.workers; i++)
        if (!append_hits(&first->hits, &flow->workers[i]->hits, error) ||
            !append_hits(&first->verified_hits, &flow->workers[i]->verified_hits, error))
            return false;
    gf_hits_trim(&first->hits, &flow->job->top);
    if (flow->job->verify) {
        gf_hits_trim(&first->verified_hits, &flow->job->top);
        outcome->unverified += gf_count_hit_differences(&first->hits, &first->verified_hits);
    }
    return true;
}

static bool describe_hits(const gf_flow *flow, const gf_hits *hits, gf_outcome *outcome,
                          gf_error *error)
{
    if (hits->count == 0)
        return true;
    outcome->top = malloc(hits->count * sizeof *outcome->top);
    if (!outcome->top)
        return gf_fail_memory(error);
    outcome->top_count = hits->count;

    const gf_job *job = flow->job;
    const gf_layout stored = gf_plan_ranked_layout(job->plan);
    const gf_layout ranked = gf_upright_layout(&stored, job->orientation);
    for (size_t i = 0; i < hits->count; i++) {
        const gf_hit *hit = &hits->items[i];
        gf_top_pixel *pixel = &outcome->top[i];
        pixel->x = (int)(hit->index % (uint32_t)ranked.width);
        pixel->y = (int)(hit->index / (uint32_t)ranked.width);
        pixel->brightness = gf_key_brightness(hit->key, &ranked, job->top.darkest);
        /* Devices may differ in the sign of a zero. */
        for (int c = 0; c < 3; c++)
            pixel->color[c] = hit->color[c] + 0.0F;
    }
    return true;
}

void gf_warn_of_convergence(const gf_warnings *warnings, const gf_convergence *convergence)
{
    if (convergence->fell_short)
        gf_warn(warnings,
                "inpaint stopped after %d cycles, an estimated %.3g levels from the solution",
                convergence->cycles, convergence->error);
}

bool gf_gather_outcome(const gf_flow *flow, gf_outcome *outcome, gf_error *error)
{
    for (int i = 0; i < flow->cut.workers; i++) {
        outcome->unverified += flow->workers[i]->unverified;
        const gf_sample_losses *losses = &flow->workers[i]->losses;
        outcome->losses.nans += losses->nans;
        outcome->losses.clipped += losses->clipped;
        outcome->losses.highest = fmaxf(outcome->losses.highest, losses->highest);
        gf_convergence_merge(&outcome->convergence, &flow->workers[i]->convergence);
        if (flow->workers[i]->opencl_device)
            outcome->device = flow->workers[i]->opencl_device;
    }
    const gf_job *job = flow->job;
    if (job->top.count == 0)
        return true;

    const double start = gf_now();
    gf_hits *hits = &flow->workers[0]->hits;
    const bool found = job->top.peaks
                           ? gf_find_peaks(&flow->ranked, gf_sample_white(job->input.layout.sample),
                                           job->orientation, &job->top,
                                           flow->cut.workers * flow->cut.lane_threads, hits, error)
                           : merge_hits(flow, outcome, error);
    gf_trace_since(flow->tracer, "rank", start);
    return found && describe_hits(flow, hits, outcome, error);
}
