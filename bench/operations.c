/* Times every example in the table of operations on 12 megapixels of noise, from host memory to
 * host memory, beside a plain copy of that picture on the same device.
 *
 *     operations [DEVICE] */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "filter/example.h"
#include "ops/table.h"
#include "pipeline/engine.h"

enum {
    WIDTH = 4000,
    HEIGHT = 3000,
    ROUNDS = 3,
};

static gf_error error;

static void require(bool ok)
{
    if (!ok) {
        fprintf(stderr, "operations: %s\n", error.message);
        exit(2);
    }
}

static double least_seconds(gf_engine *engine, const gf_job *job)
{
    double least = INFINITY;
    for (int round = 0; round < ROUNDS; round++) {
        const double start = gf_now();
        require(gf_engine_run(engine, job, &(gf_outcome){0}, &error));
        least = fmin(least, gf_now() - start);
    }
    return least;
}

static void time_example(gf_engine *engine, const char *name, const gf_example *example)
{
    const gf_layout layout = gf_example_layout(example, WIDTH, HEIGHT);
    gf_chain *chain = gf_example_chain(example, WIDTH, HEIGHT, &error);
    gf_job job = {.chain = chain, .output_sample = example->output};
    require(chain && gf_draw_noise(&job.input, &layout, false, &error));
    gf_plan *plan = gf_job_plan(&job, true, &error);
    job.plan = plan;
    gf_job plain = {.input = job.input, .output_sample = layout.sample};
    require(plan && gf_image_allocate(&job.output, &plan->output, &error) &&
            gf_image_allocate(&plain.output, &layout, &error));

    const double seconds = least_seconds(engine, &job);
    const double plain_seconds = least_seconds(engine, &plain);
    printf("| `%s` | %s | %.1f ms | %.1f ms |\n", name, example->title, seconds * 1000,
           plain_seconds * 1000);
    gf_image_free(&job.input);
    gf_image_free(&job.output);
    gf_image_free(&plain.output);
    gf_plan_free(plan);
    gf_chain_free(chain);
}

int main(int argc, char **argv)
{
    gf_engine_options options = {0};
    require(gf_device_parse(argc > 1 ? argv[1] : "cpu", &options.device, &error));
    gf_engine *engine = gf_engine_create(&options, &error);
    require(engine != NULL);
    printf("| Operation | Example | Time | A copy |\n|---|---|---|---|\n");
    for (const gf_operation *const *row = gf_operations; *row; row++)
        for (const gf_example *example = (*row)->examples; example->title; example++)
            time_example(engine, (*row)->name, example);
    gf_engine_free(engine);
    return 0;
}
