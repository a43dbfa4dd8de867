#include "top/engines.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/integers.h"
#include "pipeline/differences.h"

static gf_engine *engines[GF_ISA_AVX512 + 2];
static const char *engine_names[COUNT_OF(engines)];
static size_t engine_count;
static bool is_on_a_gpu;
static long unsuited_jobs;

/* A CPU is slow to build programs, so for peaks and statistics its OpenCL gets a few layouts. */
static size_t engines_for(const gf_job *job)
{
    const gf_layout *layout = &job->input.layout;
    const bool chosen = layout->sample == GF_U16  ? layout->channels == 4
                        : layout->sample == GF_U8 ? layout->channels == 3
                                                  : layout->channels != 3;
    return is_on_a_gpu || chosen || !(job->top.peaks || job->stats) ? engine_count
                                                                    : (size_t)gf_best_isa() + 1;
}

bool same_pixel(const gf_top_pixel *a, const gf_top_pixel *b)
{
    return a->x == b->x && a->y == b->y && a->brightness == b->brightness &&
           a->color[0] == b->color[0] && a->color[1] == b->color[1] && a->color[2] == b->color[2] &&
           fabsf(a->shift[0] - b->shift[0]) < 1e-4F && fabsf(a->shift[1] - b->shift[1]) < 1e-4F;
}

gf_top_pixel grey_hit(int x, int y, float level)
{
    return (gf_top_pixel){x, y, level, .color = {level, level, level}};
}

/* False, and counted, where a device that flushes denormals might meet one. */
static bool run_if_suited(gf_engine *engine, const gf_job *job, gf_outcome *outcome)
{
    gf_error error;
    if (gf_engine_run(engine, job, outcome, &error))
        return true;
    if (error.kind != GF_ERROR_UNSUITED || !strstr(error.message, "denormals"))
        fail_msg("%s", error.message);
    unsuited_jobs++;
    return false;
}

void expect_list(gf_job job, const gf_top_pixel *expected, size_t count)
{
    job.output_sample = job.input.layout.sample;
    for (size_t e = 0; e < engines_for(&job); e++) {
        gf_outcome outcome;
        if (!run_if_suited(engines[e], &job, &outcome))
            continue;
        size_t same = 0;
        while (same < gf_min_size(count, outcome.top_count) &&
               same_pixel(&outcome.top[same], &expected[same]))
            same++;
        const gf_layout *layout = &job.input.layout;
        if (same < count || outcome.top_count > count)
            fail_msg("%s, %d x %d x %d, sample %d, orientation %d, K %zu, darkest %d, distinct %d: "
                     "%zu hits for %zu, of which the first %zu are right",
                     engine_names[e], layout->width, layout->height, layout->channels,
                     layout->sample, job.orientation, job.top.count, job.top.darkest,
                     job.top.distinct, outcome.top_count, count, same);
        free(outcome.top);
    }
}

void expect_naive_list(const gf_job *job, const gf_image *ranked)
{
    size_t count = 0;
    gf_top_pixel *expected = naive_top(ranked, gf_sample_white(job->input.layout.sample),
                                       gf_max(job->orientation, 1), &job->top, &count);
    expect_list(*job, expected, count);
    free(expected);
}

static bool is_near(double found, double expected, double scale)
{
    return found == expected || (isnan(found) && isnan(expected)) ||
           fabs(found - expected) <= 1e-14 * scale;
}

void expect_naive_statistics(gf_job job, uint64_t *seed)
{
    const gf_statistics expected =
        naive_statistics(&job.input, gf_sample_white(job.input.layout.sample));
    gf_outcome first = {0};
    job.stats = true;
    for (size_t e = 0; e < engines_for(&job); e++) {
        gf_outcome outcome;
        job.band_rows = random_int(seed, 0, 20);
        job.threads = random_int(seed, 1, 3);
        if (!run_if_suited(engines[e], &job, &outcome))
            continue;
        first = e ? first : outcome;
        const gf_statistics *found = &outcome.stats;
        const double scale = fabs(expected.mean) + expected.stddev;
        if (found->count != expected.count || found->nans != expected.nans ||
            !is_near(found->min, expected.min, 0) || !is_near(found->max, expected.max, 0) ||
            !is_near(found->mean, expected.mean, scale) ||
            !is_near(found->stddev, expected.stddev, expected.stddev) ||
            gf_count_outcome_differences(&outcome, &first) > 0)
            fail_msg("%s, %d channels, sample %d: mean %.17g for %.17g, deviation %.17g for %.17g",
                     engine_names[e], job.input.layout.channels, job.input.layout.sample,
                     found->mean, expected.mean, found->stddev, expected.stddev);
    }
}

static bool add_engine(const gf_engine_options *options, gf_error *error)
{
    gf_engine *engine = gf_engine_create(options, error);
    if (!engine)
        return false;
    uint8_t pixel = 0;
    const gf_job job = {.input = {{1, 1, 1, false, GF_U8}, &pixel, 1}, .top.count = 1};
    gf_outcome outcome;
    engines[engine_count++] = engine;
    if (!gf_engine_run(engine, &job, &outcome, error))
        return false;
    free(outcome.top);
    engine_names[engine_count - 1] =
        options->limit_isa ? gf_isa_name(options->isa) : outcome.device;
    printf("Testing on %s\n", engine_names[engine_count - 1]);
    return true;
}

static bool add_engines(gf_error *error)
{
    gf_engine_options options = {.device.kind = GF_DEVICE_CPU, .limit_isa = true};
    for (options.isa = GF_ISA_PORTABLE; options.isa <= gf_best_isa(); options.isa++)
        if (!add_engine(&options, error))
            return false;
    const char *device = getenv("GFILTER_TEST_DEVICE");
    options = (gf_engine_options){0};
    if (!gf_device_parse(device ? device : "opencl", &options.device, error))
        return false;
    is_on_a_gpu = options.device.kind == GF_DEVICE_GPU;
    if (options.device.kind != GF_DEVICE_CPU)
        return add_engine(&options, error);
    printf("SKIPPED: OpenCL, because GFILTER_TEST_DEVICE is cpu\n");
    return true;
}

bool start_engines(int argc, char **argv)
{
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    gf_error error;
    if (add_engines(&error))
        return true;
    fprintf(stderr, "%s (GFILTER_TEST_DEVICE=cpu tests without OpenCL)\n", error.message);
    return false;
}

int finish_engines(int failures)
{
    if (unsuited_jobs > 0)
        printf("SKIPPED: %ld jobs on OpenCL, because the device flushes denormals\n",
               unsuited_jobs);
    for (size_t i = 0; i < engine_count; i++)
        gf_engine_free(engines[i]);
    return failures;
}
