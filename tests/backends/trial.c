#include "backends/trial.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "backends/inputs.h"
#include "base/integers.h"
#include "support/testing.h"

enum {
    MOST_THREADS = 4,
    PADDING = 12, /* bytes after each output row, which must stay as they are */
    UNTOUCHED = 0xA5,
};

static struct {
    gf_engine *native[GF_ISA_AVX512 + 1];
    gf_engine *opencl;
    bool named_device;
    int rounds;
    long trials;
    long on_opencl;
    long unsuited; /* of those, skipped because the device flushes denormals */
} suite;

static gf_engine *open_engine(gf_engine_options options)
{
    gf_error error;
    options.threads = MOST_THREADS;
    gf_engine *engine = gf_engine_create(&options, &error);
    if (!engine)
        fprintf(stderr, "%s (GFILTER_TEST_DEVICE=cpu tests without OpenCL)\n", error.message);
    return engine;
}

bool open_back_ends(void)
{
    const char *rounds = getenv("GFILTER_TEST_ROUNDS");
    const char *name = getenv("GFILTER_TEST_DEVICE");
    suite.rounds = gf_max(rounds ? (int)strtol(rounds, NULL, 10) : 1, 1);
    gf_device_choice device;
    gf_error error;
    if (!gf_device_parse(name ? name : "opencl", &device, &error)) {
        fprintf(stderr, "GFILTER_TEST_DEVICE: %s\n", error.message);
        return false;
    }
    for (gf_isa isa = GF_ISA_PORTABLE; isa <= gf_best_isa(); isa++) {
        printf("Testing native code: %s\n", gf_isa_name(isa));
        suite.native[isa] = open_engine(
            (gf_engine_options){.device = {GF_DEVICE_CPU, 0}, .limit_isa = true, .isa = isa});
        if (!suite.native[isa])
            return false;
    }
    if (device.kind == GF_DEVICE_CPU) {
        printf("SKIPPED: OpenCL, because GFILTER_TEST_DEVICE is cpu\n");
        return true;
    }
    suite.opencl = open_engine((gf_engine_options){.device = device});
    return suite.opencl != NULL;
}

bool close_back_ends(void)
{
    for (size_t i = 0; i < COUNT_OF(suite.native); i++)
        if (suite.native[i])
            gf_engine_free(suite.native[i]);
    if (suite.opencl)
        gf_engine_free(suite.opencl);
    printf("%ld trials, %ld of them also on OpenCL\n", suite.trials,
           suite.on_opencl - suite.unsuited);
    if (suite.unsuited > 0)
        printf("SKIPPED: %ld more on OpenCL, because the device flushes denormals\n",
               suite.unsuited);
    return suite.trials > 0;
}

int scaled_rounds(int rounds)
{
    return rounds * suite.rounds;
}

void describe_trial(const trial *job, const gf_image *input)
{
    static const char *const samples[] = {"8-bit", "16-bit", "float"};
    static const char *const borders[] = {"clamp", "reflect", "mirror", "wrap", "zero", "keep"};
    const gf_layout *layout = &input->layout;
    fprintf(stderr, "%d x %d, %d channels%s, %s to %s, orientation %d\n", layout->width,
            layout->height, layout->channels, layout->has_alpha ? " with alpha" : "",
            samples[layout->sample], samples[job->output], job->orientation);
    for (size_t i = 0; i < COUNT_OF(job->filters) && job->filters[i].spec; i++) {
        const gf_filter_options *options = &job->filters[i].options;
        fprintf(stderr, "  -k '%s' -i %d%s%s%s --offset %g", job->filters[i].spec,
                gf_max(options->iterations, 1), options->normalize ? " --normalize" : "",
                options->flip ? " --flip" : "", options->absolute ? " --abs" : "", options->offset);
        if (options->has_anchor)
            fprintf(stderr, " --anchor %d,%d", options->anchor_x, options->anchor_y);
        for (int r = 0; r < options->region_count; r++)
            fprintf(stderr, " --region %d,%d,%d,%d", options->regions[r].x, options->regions[r].y,
                    options->regions[r].width, options->regions[r].height);
        fprintf(stderr, options->mask ? " --mask\n" : "\n");
    }
    fprintf(stderr, "  -b %s%s, top %zu; bands of %d rows, %d threads, budget %zu%s\n",
            borders[job->border], job->linear ? " --linear" : "", job->top.count, job->band_rows,
            job->threads, job->memory_budget, job->streamed ? ", streamed" : "");
}

void assert_same_image(const trial *job, const gf_image *input, const char *who,
                       const gf_image *expected, const gf_image *actual)
{
    const gf_layout *layout = &expected->layout;
    for (int y = 0; y < layout->height; y++) {
        const uint8_t *wanted = gf_image_row(expected, y);
        const uint8_t *found = gf_image_row(actual, y);
        if (memcmp(wanted, found, gf_row_size(layout)) == 0)
            continue;
        size_t byte = 0;
        while (wanted[byte] == found[byte])
            byte++;
        const int index = (int)(byte / gf_sample_size(layout->sample));
        describe_trial(job, input);
        fail_msg("%s: channel %d of stored pixel (%d, %d) is %.9g, not %.9g", who,
                 index % layout->channels, index / layout->channels, y,
                 sample_at(actual, 0, y, index), sample_at(expected, 0, y, index));
    }
}

typedef struct {
    const gf_image *image;
    int next_row;
} cursor;

static bool read_rows(void *context, const gf_image *band, gf_error *error)
{
    cursor *source = context;
    if (source->next_row + band->layout.height > source->image->layout.height)
        return gf_fail(error, GF_ERROR_INPUT, "rows were read past the end");
    const gf_image rows = gf_image_rows(source->image, source->next_row, band->layout.height);
    gf_image_copy(&rows, band);
    source->next_row += band->layout.height;
    return true;
}

static bool write_rows(void *context, const gf_image *band, int first_row, const gf_bytes *packed,
                       gf_error *error)
{
    (void)packed;
    cursor *sink = context;
    if (first_row != sink->next_row)
        return gf_fail(error, GF_ERROR_IO, "row %d came instead of %d", first_row, sink->next_row);
    const gf_image rows = gf_image_rows(sink->image, first_row, band->layout.height);
    gf_image_copy(band, &rows);
    sink->next_row += band->layout.height;
    return true;
}

static gf_chain *make_chain(const trial *job)
{
    gf_error error;
    gf_chain *chain = gf_chain_create(job->border, job->linear, &error);
    assert_non_null(chain);
    for (size_t i = 0; i < COUNT_OF(job->filters) && job->filters[i].spec; i++)
        assert_succeeds(
            gf_chain_add(chain, job->filters[i].spec, &job->filters[i].options, NULL, &error),
            &error);
    return chain;
}

typedef struct {
    gf_image image;
    gf_outcome outcome;
    bool is_unsuited; /* and then there is no outcome */
} result;

static result run_on(gf_engine *engine, const trial *job, const gf_chain *chain,
                     const gf_image *input)
{
    gf_error error;
    gf_layout upright = gf_upright_layout(&input->layout, job->orientation);
    assert_succeeds(gf_chain_output_size(chain, &upright.width, &upright.height, &error), &error);
    result made = {.image.layout = gf_upright_layout(&upright, job->orientation)};
    gf_image *output = &made.image;
    output->layout.sample = job->output;
    output->stride = (ptrdiff_t)gf_row_size(&output->layout) + PADDING;
    const size_t size = (size_t)output->stride * (size_t)output->layout.height;
    output->pixels = gf_allocate_pixels(size, &error);
    assert_non_null(output->pixels);
    memset(output->pixels, UNTOUCHED, size);

    cursor source = {input, 0};
    cursor sink = {output, 0};
    gf_job work = {.chain = chain,
                   .orientation = job->orientation,
                   .input = *input,
                   .output_sample = job->output,
                   .top = job->top,
                   .keep_nan = job->keep_nan,
                   .count_losses = job->losses != NULL,
                   .threads = job->threads,
                   .memory_budget = job->memory_budget,
                   .band_rows = job->band_rows};
    if (job->streamed) {
        work.input.pixels = NULL;
        work.source = (gf_source){.read = read_rows, .context = &source};
        work.sink = (gf_sink){.write = write_rows, .context = &sink};
    } else {
        work.output = *output;
    }
    if (!gf_engine_run(engine, &work, &made.outcome, &error)) {
        /* A refused work-group is of the same kind, but is never excused. */
        made.is_unsuited = engine == suite.opencl && error.kind == GF_ERROR_UNSUITED &&
                           strstr(error.message, "denormals");
        if (made.is_unsuited)
            return made;
        describe_trial(job, input);
        fail_msg("%s", error.message);
    }
    const gf_sample_losses *counted = &made.outcome.losses;
    assert_true(!job->losses ||
                (counted->nans == job->losses->nans && counted->clipped == job->losses->clipped &&
                 counted->highest == job->losses->highest));
    assert_int_equal(source.next_row, job->streamed ? input->layout.height : 0);
    for (int y = 1; y <= output->layout.height; y++)
        for (int i = 1; i <= PADDING; i++)
            if (gf_image_row(output, y)[-i] != UNTOUCHED) {
                describe_trial(job, input);
                fail_msg("%s wrote past the end of row %d", made.outcome.device, y - 1);
            }
    return made;
}

static void assert_same_hits(const gf_outcome *expected, const gf_outcome *actual)
{
    assert_int_equal(actual->top_count, expected->top_count);
    for (size_t i = 0; i < expected->top_count; i++) {
        assert_int_equal(actual->top[i].x, expected->top[i].x);
        assert_int_equal(actual->top[i].y, expected->top[i].y);
        assert_true(actual->top[i].brightness == expected->top[i].brightness);
    }
}

static void compare_with(gf_engine *engine, const char *name, const trial *job,
                         const gf_chain *chain, const gf_image *input, const result *expected)
{
    result actual = run_on(engine, job, chain, input);
    suite.on_opencl += engine == suite.opencl;
    if (actual.is_unsuited) {
        suite.unsuited++;
        gf_image_free(&actual.image);
        return;
    }
    /* It must not fall back in silence. */
    if (engine == suite.opencl) {
        assert_string_not_equal(actual.outcome.device, "cpu");
        if (!suite.named_device)
            printf("Testing OpenCL on: %s\n", actual.outcome.device);
        suite.named_device = true;
    }
    assert_same_image(job, input, name, &expected->image, &actual.image);
    assert_same_hits(&expected->outcome, &actual.outcome);
    free(actual.outcome.top);
    gf_image_free(&actual.image);
}

gf_image run_trial(const trial *job, const gf_image *input)
{
    suite.trials++;
    gf_chain *chain = make_chain(job);
    trial whole = *job;
    whole.band_rows = GF_MAX_SIDE;
    whole.threads = 1;
    whole.memory_budget = 0;
    whole.streamed = false;
    const result expected = run_on(suite.native[GF_ISA_PORTABLE], &whole, chain, input);

    const bool is_cut = job->band_rows || job->threads || job->memory_budget || job->streamed;
    for (gf_isa isa = is_cut ? GF_ISA_PORTABLE : GF_ISA_AVX2; isa <= gf_best_isa(); isa++)
        compare_with(suite.native[isa], gf_isa_name(isa), job, chain, input, &expected);
    if (suite.opencl && (!job->spare_opencl || suite.rounds > 1))
        compare_with(suite.opencl, "OpenCL", job, chain, input, &expected);
    gf_chain_free(chain);
    free(expected.outcome.top);
    return expected.image;
}

void cut_at_random(uint64_t *seed, trial *job, int height)
{
    const int fewest_rows = height / 12 + 1;
    job->band_rows = random_int(seed, 0, 2) ? random_int(seed, fewest_rows, height + 1) : 0;
    job->threads = random_int(seed, 1, 4);
    /* A tall image in bands of one row, each with a wide blur's halo, would take too long. */
    const bool squeezed = random_int(seed, 0, 4) == 0 && height <= 50;
    job->memory_budget = squeezed ? (size_t)random_int(seed, 1, 200000) : 0;
    job->streamed = random_int(seed, 0, 1);
}
