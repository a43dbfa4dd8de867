/* Contexts, and filtering pixels in memory. */
#include "api/contexts.h"

#include <stdlib.h>

#include "api/buffer.h"
#include "api/call.h"
#include "base/integers.h"
#include "base/parallel.h"

enum {
    MOST_THREADS = 1024
};

static bool create_context(const gfilter_context_options *options, gfilter_context **context,
                           gf_error *error)
{
    *context = NULL;
    gfilter_context_options given;
    if (!gf_read_structure(options, &given, gfilter_context_options, error))
        return false;
    const int threads =
        given.threads ? (int)gf_min_size(given.threads, MOST_THREADS) : gf_available_cpus();
    gf_engine_options settings = {.threads = threads, .warnings = {given.warn, given.user}};
    if (given.device && !gf_device_parse(given.device, &settings.device, error))
        return false;
    gfilter_context *made = malloc(sizeof *made);
    if (!made)
        return gf_fail_memory(error);
    *made = (gfilter_context){gf_engine_create(&settings, error), threads, given.max_memory,
                              settings.warnings};
    if (!made->engine) {
        free(made);
        return false;
    }
    *context = made;
    return true;
}

gfilter_status gfilter_context_create(const gfilter_context_options *options,
                                      gfilter_context **context, gfilter_error *error)
{
    gf_call call;
    gf_call_begin(&call);
    const bool made =
        gf_require(context, &call.error) && create_context(options, context, &call.error);
    return gf_call_end(&call, made, error);
}

void gfilter_context_free(gfilter_context *context)
{
    if (context)
        gf_engine_free(context->engine);
    free(context);
}

static bool report_progress(void *context, double done)
{
    const gfilter_run_options *options = context;
    return options->progress(options->user, done) == 0;
}

bool gf_read_run_options(const gfilter_run_options *options, gf_run *run, gf_error *error)
{
    if (!gf_read_structure_grown_at(convergence, options, &run->given, gfilter_run_options, error))
        return false;
    const gfilter_convergence *wanted = run->given.convergence;
    if (wanted &&
        !gf_check_structure_size(wanted->size, sizeof *wanted, "gfilter_convergence", error))
        return false;
    run->progress = (gf_progress){run->given.progress ? report_progress : NULL, &run->given};
    return true;
}

void gf_report_run(const gf_run *run, const gf_outcome *outcome)
{
    gfilter_convergence *wanted = run->given.convergence;
    const gf_convergence *reached = &outcome->convergence;
    if (wanted)
        *wanted = (gfilter_convergence){wanted->size, reached->cycles, !reached->fell_short,
                                        reached->residual, reached->error};
}

bool gf_run_on(gfilter_context *context, gf_job job, const gfilter_run_options *options,
               gf_outcome *outcome, gf_error *error)
{
    gf_run settings;
    if (!gf_require(context, error) || !gf_read_run_options(options, &settings, error))
        return false;
    job.memory_budget = context->max_memory;
    job.progress = settings.progress;
    if (!gf_engine_run(context->engine, &job, outcome, error))
        return false;
    gf_warn_of_convergence(&context->warnings, &outcome->convergence);
    gf_report_run(&settings, outcome);
    return true;
}

static bool check_output(const gfilter_chain *chain, const gf_layout *from, const gf_layout *to,
                         gf_error *error)
{
    int width = from->width;
    int height = from->height;
    if (!gf_chain_output_size(gf_filters_of(chain), &width, &height, error))
        return false;
    const bool resized = width != from->width || height != from->height;
    return (to->width == width && to->height == height && to->channels == from->channels) ||
           gf_fail(error, GF_ERROR_ARGUMENT,
                   "the output is %d x %d with %d channels, but the %s is %d x %d with %d",
                   to->width, to->height, to->channels, resized ? "result" : "input", width, height,
                   from->channels);
}

gfilter_status gfilter_apply(gfilter_context *context, const gfilter_chain *chain,
                             const gfilter_image *input, const gfilter_image *output,
                             const gfilter_run_options *options, gfilter_error *error)
{
    gf_call call;
    gf_call_begin(&call);
    gf_buffer from = {0};
    gf_buffer to = {0};
    bool applied = gf_buffer_for_reading(&from, input, "input", &call.error) &&
                   gf_buffer_for_writing(&to, output, &from, &call.error) &&
                   check_output(chain, &from.usable.layout, &to.usable.layout, &call.error);
    const gf_job job = {.chain = gf_filters_of(chain),
                        .input = from.usable,
                        .output_sample = to.usable.layout.sample,
                        .output = to.usable,
                        .keep_nan = chain && chain->keep_nan};
    applied = applied && gf_run_on(context, job, options, &(gf_outcome){0}, &call.error);
    if (applied)
        gf_buffer_commit(&to);
    gf_buffer_release(&from);
    gf_buffer_release(&to);
    return gf_call_end(&call, applied, error);
}
