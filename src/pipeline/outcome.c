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

static gf_findings *findings_of(const gf_flow *flow, int worker, bool verified)
{
    return verified ? &flow->workers[worker]->verified : &flow->workers[worker]->found;
}

static bool list_hits(const gf_job *job, gf_hits *hits, gf_bytes *list, gf_error *error)
{
    const gf_layout stored = gf_plan_ranked_layout(job->plan);
    const gf_layout upright = gf_upright_layout(&stored, job->orientation);
    gf_hits_trim(hits, &job->top);
    if (!gf_bytes_reserve(list, hits->count * sizeof(gf_top_pixel), error))
        return false;
    for (size_t i = 0; i < hits->count; i++)
        ((gf_top_pixel *)list->data)[i] =
            gf_describe_hit(&hits->items[i], &upright, job->top.darkest);
    list->size = hits->count * sizeof(gf_top_pixel);
    return true;
}

/* Sets the outcome's hits and statistics. What the workers found is used up. */
static bool sum_up(const gf_flow *flow, bool verified, gf_outcome *outcome, gf_error *error)
{
    const gf_job *job = flow->job;
    gf_findings *all = findings_of(flow, 0, verified);
    for (int i = 1; i < flow->cut.workers; i++) {
        gf_findings *more = findings_of(flow, i, verified);
        gf_tally_merge(&all->tally, &more->tally);
        if (!append_hits(&all->hits, &more->hits, error) ||
            !gf_peaks_merge(&all->peaks, &more->peaks, error))
            return false;
    }
    const gf_layout ranked = gf_plan_ranked_layout(job->plan);
    if (job->stats)
        outcome->stats = gf_tally_statistics(&all->tally, &ranked);
    if (job->top.count == 0)
        return true;

    gf_bytes list = {0};
    const bool ok = job->top.peaks ? gf_peaks_list(&all->peaks, &list, error)
                                   : list_hits(job, &all->hits, &list, error);
    outcome->top = (gf_top_pixel *)list.data;
    outcome->top_count = list.size / sizeof(gf_top_pixel);
    while (outcome->top_count > 0 &&
           !gf_within_threshold(&job->top, &ranked, job->input.layout.sample,
                                outcome->top[outcome->top_count - 1].brightness))
        outcome->top_count--;
    return ok;
}

static bool verify(const gf_flow *flow, gf_outcome *outcome, gf_error *error)
{
    gf_outcome portable = {0};
    const bool ok = sum_up(flow, true, &portable, error);
    outcome->unverified += gf_count_outcome_differences(outcome, &portable);
    free(portable.top);
    return ok;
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
    if (!gf_job_measures(flow->job))
        return true;

    const double start = gf_now();
    const bool ok =
        sum_up(flow, false, outcome, error) && (!flow->job->verify || verify(flow, outcome, error));
    gf_trace_since(flow->tracer, "rank", start);
    return ok;
}
