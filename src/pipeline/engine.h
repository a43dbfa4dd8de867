/* Filters images: cuts them into bands, runs the bands on threads and chooses a device for each. */
#ifndef GF_ENGINE_H
#define GF_ENGINE_H

#include "backend/execute.h"
#include "base/stream.h"
#include "base/trace.h"
#include "cpu/cpu.h"
#include "filter/chain.h"

typedef enum {
    GF_DEVICE_AUTO,
    GF_DEVICE_CPU,
    GF_DEVICE_GPU,
    GF_DEVICE_OPENCL,
    GF_DEVICE_INDEX,
} gf_device_kind;

typedef struct {
    gf_device_kind kind;
    int index;
} gf_device_choice;

/* Reads the argument of --device. */
bool gf_device_parse(const char *text, gf_device_choice *choice, gf_error *error);

/* All zeros gives the defaults. The callbacks may be called from any thread. */
typedef struct {
    gf_device_choice device;
    int threads; /* over all jobs; 0 for gf_available_cpus */
    bool limit_isa;
    gf_isa isa;
    gf_tracer tracer;
    gf_warnings warnings; /* a device that failed and was given up */
    gf_warnings notes;    /* which device runs and why, for -v */
} gf_engine_options;

/* Many threads may run jobs on one engine at once. */
typedef struct gf_engine gf_engine;

/* Opens the device at once if it was asked for by name; `auto` waits until a GPU would pay. */
gf_engine *gf_engine_create(const gf_engine_options *options, gf_error *error);
void gf_engine_free(gf_engine *engine);

/* For a process whose jobs are done, before gf_engine_free, which would wait for a GPU's driver to
 * start or to compile. True if it is doing so. The engine must then not be freed, its tracer is not
 * called again, and the process must end without the destructors that `exit` runs. */
bool gf_engine_abandon(gf_engine *engine);

/* Says how many jobs are still to start, so that `auto` can weigh a GPU's start-up against all of
 * them. Each job that starts counts one off. */
void gf_engine_expect(gf_engine *engine, size_t jobs);

typedef struct {
    const gf_chain *chain; /* NULL copies */
    gf_orientation orientation;
    /* The layout as stored. If it has pixels they are the input, else `source` is read. */
    gf_image input;
    gf_source source;
    /* The result stays in stored orientation, and has the layout of the plan's output. It goes to
     * `output` if that has pixels (which must not overlap the input's), else to `sink` if that can
     * write, else nowhere. */
    gf_sample output_sample;
    gf_image output;
    gf_sink sink;
    gf_top_request top;
    bool stats;
    bool keep_nan; /* in float output */
    bool count_losses;
    const gf_plan *plan;  /* from gf_job_plan, or NULL to have the engine plan it */
    bool verify;          /* also compute on the portable C path, and count differences */
    int threads;          /* 0 for the engine's */
    size_t memory_budget; /* 0 for none; exceeded only by the least that the job must hold */
    int band_rows;        /* 0 lets the engine choose */
    gf_progress progress; /* calls never overlap, but may come from any thread */
} gf_job;

/* Whether it wants the brightness of its result. */
static inline bool gf_job_measures(const gf_job *job)
{
    return job->top.count > 0 || job->stats;
}

/* Needs the job's chain, orientation, input layout, output sample, `top`, `stats`, `keep_nan` and
 * `count_losses`. `has_output` says whether it will get an output or a sink. The caller frees the
 * plan, after the job has run. */
gf_plan *gf_job_plan(const gf_job *job, bool has_output, gf_error *error);

/* Samples that the output could not hold. */
typedef struct {
    uint64_t nans;    /* which became 0 */
    uint64_t clipped; /* colours of float input that were above the white of integer output */
    float highest;    /* of those */
} gf_sample_losses;

/* Which ends of a job's JPEG coding are a device's. */
typedef struct {
    bool decodes;
    bool encodes;
} gf_coding;

static inline bool gf_codes(gf_coding coding)
{
    return coding.decodes || coding.encodes;
}

typedef struct {
    const char *device; /* "cpu" or the OpenCL device's name; lasts as long as the engine */
    gf_coding coding;
    char declined[80]; /* why a device left that to the CPU after all, or empty */
    gf_top_pixel *top; /* the caller frees it */
    size_t top_count;
    gf_statistics stats;     /* if the job asks for them */
    uint64_t unverified;     /* samples, hits and statistics in which the portable path disagreed */
    gf_sample_losses losses; /* if the job counts them */
    gf_convergence convergence;
} gf_outcome;

/* Says so if a solver fell short. */
void gf_warn_of_convergence(const gf_warnings *warnings, const gf_convergence *convergence);

bool gf_engine_run(gf_engine *engine, const gf_job *job, gf_outcome *outcome, gf_error *error);

/* About the most host memory that running a planned job takes, without the source's and the
 * sink's. */
size_t gf_engine_memory(gf_engine *engine, const gf_job *job);

/* Appends the text of --list-devices. */
bool gf_list_devices(gf_bytes *text, gf_error *error);

/* Appends the report of --self-test, on the chosen device or, for `auto`, on all of them. */
bool gf_self_test(gf_device_choice choice, gf_bytes *text, bool *passed, gf_error *error);

#endif
