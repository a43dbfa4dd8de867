#include "pipeline/self_test.h"

#include <string.h>

#include "base/integers.h"
#include "filter/example.h"
#include "opencl/rates.h"
#include "ops/table.h"
#include "pipeline/devices.h"
#include "pipeline/differences.h"

enum {
    WIDTH = 67,
    HEIGHT = 41,
    /* That are moved to time transfers. */
    QUICK_BYTES = 16 << 20,
    FULL_BYTES = 64 << 20,
};

typedef struct {
    const gf_example *example;
    size_t top;
    bool measures; /* peaks and statistics too */
} check;

/* The search for the brightest pixels is no operation, and has a method for long lists. */
static const check searches[] = {
    {&(const gf_example){"brightest pixels", .channels = 3}, .top = 20},
    {&(const gf_example){"radix selection", .channels = 3}, .top = 1500},
    {&(const gf_example){"peaks, statistics", .channels = 3}, .top = 2, .measures = true},
};

/* The short form, which is the same however many operations there are. With few programs it
 * reaches fma, square roots and denormals, then division and a long kernel, which is also timed. */
static const gf_example edges = {"edges",       {"sobel"},       .border = GF_BORDER_MIRROR,
                                 .channels = 2, .input = GF_F32, .output = GF_F32};
static const gf_example long_blur = {
    "long blur", {"blur:10.5"}, .channels = 2, .input = GF_F32, .output = GF_F32};

typedef struct {
    gf_image output;
    gf_hits hits;
    gf_tally tally;
    gf_bytes peaks;
} results;

static bool compute(gf_lane *lane, const check *wanted, const gf_plan *plan, const gf_image *input,
                    results *out, gf_error *error)
{
    const gf_top_request top = {.count = wanted->top, .peak_distance = 3, .subpixel = true};
    gf_peak_search search = gf_peaks_begin(&top, plan);
    if (!gf_image_allocate(&out->output, &plan->output, error))
        return false;
    const gf_band band = {.plan = plan,
                          .window = *input,
                          .rows = plan->output.height,
                          .output = out->output,
                          .top = top.count ? &top : NULL,
                          .hits = &out->hits,
                          .peaks = wanted->measures ? &search : NULL,
                          .tally = wanted->measures ? &out->tally : NULL};
    const bool ok = gf_execute(lane, &band, error) && gf_peaks_list(&search, &out->peaks, error);
    gf_peaks_free(&search);
    gf_hits_trim(&out->hits, &top);
    return ok;
}

static gf_outcome outcome_of(const results *found, const gf_plan *plan)
{
    const gf_layout ranked = gf_plan_ranked_layout(plan);
    return (gf_outcome){.top = (gf_top_pixel *)found->peaks.data,
                        .top_count = found->peaks.size / sizeof(gf_top_pixel),
                        .stats = gf_tally_statistics(&found->tally, &ranked)};
}

static uint64_t count_differences(const results both[2], const gf_plan *plan)
{
    const gf_outcome outcomes[] = {outcome_of(&both[0], plan), outcome_of(&both[1], plan)};
    return gf_count_sample_differences(&both[0].output, &both[1].output) +
           gf_count_hit_differences(&both[0].hits, &both[1].hits) +
           gf_count_outcome_differences(&outcomes[0], &outcomes[1]);
}

typedef struct {
    gf_lane *lane;
    const gf_cl_info *info; /* NULL for the CPU */
} subject;

/* The error is GF_ERROR_UNSUITED for a check that the device is not meant to pass. */
static bool run_check(const subject *tested, const check *wanted, uint64_t *differences,
                      gf_error *error)
{
    const gf_example *example = wanted->example;
    const gf_plan_request request = {.input = gf_example_layout(example, WIDTH, HEIGHT),
                                     .has_output = true,
                                     .output = example->output,
                                     .unrounded = wanted->top > 0};
    gf_chain *chain = gf_example_chain(example, WIDTH, HEIGHT, error);
    gf_plan *plan = chain ? gf_chain_plan(chain, &request, error) : NULL;
    const bool applies = plan && (!tested->info || gf_cl_can_run(tested->info, plan, error));
    gf_lane *portable = applies ? gf_cpu_lane_create(GF_ISA_PORTABLE, error) : NULL;
    gf_image input = {0};
    results both[2] = {0};
    const bool ok = portable && gf_draw_noise(&input, &request.input, true, error) &&
                    compute(portable, wanted, plan, &input, &both[0], error) &&
                    compute(tested->lane, wanted, plan, &input, &both[1], error);
    if (ok)
        *differences = count_differences(both, plan);
    for (int i = 0; i < 2; i++) {
        gf_image_free(&both[i].output);
        gf_hits_free(&both[i].hits);
        gf_bytes_free(&both[i].peaks);
    }
    gf_image_free(&input);
    if (portable)
        portable->operations->destroy(portable);
    gf_plan_free(plan);
    gf_chain_free(chain);
    return ok;
}

/* A device that flushes denormals gets no picture of floats, so it is tested on bytes. */
static gf_example fit_example(const subject *tested, const gf_example *example)
{
    gf_example fitted = *example;
    if (tested->info && !tested->info->keeps_denormals && fitted.input == GF_F32)
        fitted.input = GF_U8;
    return fitted;
}

static bool passes(const subject *tested, const gf_example *example, gf_error *error)
{
    const gf_example fitted = fit_example(tested, example);
    uint64_t differences = 0;
    if (!run_check(tested, &(check){.example = &fitted}, &differences, error))
        return false;
    return differences == 0 ||
           gf_fail(error, GF_ERROR_DEVICE,
                   "it failed the self-test, so its pixels would differ from other devices'; "
                   "install another driver version, or %s",
                   gf_hint(GF_HINT_USE_CPU));
}

static bool measure_rates(const subject *tested, size_t bytes, gf_cl_rates *rates, gf_error *error)
{
    const gf_example timed = fit_example(tested, &long_blur);
    return gf_cl_measure_transfers(tested->lane, bytes, rates, error) &&
           (!tested->info->is_gpu || gf_cl_measure_arithmetic(tested->lane, &timed, rates, error));
}

bool gf_quick_self_test(gf_cl_device *device, const gf_cl_info *info, gf_cl_rates *rates,
                        gf_error *error)
{
    const subject tested = {gf_cl_lane_create(device, error), info};
    if (!tested.lane)
        return false;
    *rates = (gf_cl_rates){0};
    /* Only GPUs are ever chosen by their rates. */
    const bool ok = passes(&tested, &edges, error) && passes(&tested, &long_blur, error) &&
                    (!info->is_gpu || measure_rates(&tested, QUICK_BYTES, rates, error));
    tested.lane->operations->destroy(tested.lane);
    return ok;
}

/* A device's own failure goes into the report. Returns false only if the report cannot grow. */
static bool report_check(const subject *tested, const check *wanted, bool *passed, gf_bytes *text,
                         gf_error *error)
{
    const gf_example fitted = fit_example(tested, wanted->example);
    uint64_t differences = 0;
    gf_error failure;
    const bool ran =
        run_check(tested, &(check){&fitted, wanted->top, wanted->measures}, &differences, &failure);
    if (!ran && failure.kind == GF_ERROR_UNSUITED)
        return gf_bytes_printf(text, error, "  %-22s left out: %.*s\n", fitted.title,
                               (int)strcspn(failure.message, ";"), failure.message);
    *passed = *passed && ran && differences == 0;
    const char *verdict = !ran          ? failure.message
                          : differences ? "DIFFERS from portable C"
                                        : "same as portable C";
    const bool on_bytes = ran && fitted.input != wanted->example->input;
    return gf_bytes_printf(text, error, "  %-22s %s%s\n", fitted.title,
                           on_bytes ? "on bytes, not floats: " : "", verdict);
}

static bool report_checks(const subject *tested, bool *passed, gf_bytes *text, gf_error *error)
{
    for (const gf_operation *const *row = gf_operations; *row; row++)
        for (const gf_example *example = (*row)->examples; example->title; example++)
            if (!report_check(tested, &(check){.example = example}, passed, text, error))
                return false;
    for (size_t i = 0; i < GF_COUNT_OF(searches); i++)
        if (!report_check(tested, &searches[i], passed, text, error))
            return false;
    /* Passing earns the same trust, so it includes the short form. */
    return report_check(tested, &(check){.example = &edges}, passed, text, error) &&
           report_check(tested, &(check){.example = &long_blur}, passed, text, error);
}

static bool report_rates(const subject *tested, gf_cl_rates *rates, bool *passed, gf_bytes *text,
                         gf_error *error)
{
    gf_error failure;
    if (!measure_rates(tested, FULL_BYTES, rates, &failure)) {
        *passed = false;
        return gf_bytes_printf(text, error, "  %-22s %s\n", "rates", failure.message);
    }
    return gf_bytes_printf(text, error, "  %-22s upload %.1f, download %.1f, copy %.1f GB/s",
                           "rates", rates->upload / 1e9, rates->download / 1e9,
                           rates->copy / 1e9) &&
           (rates->fma == 0 ||
            (gf_bytes_printf(text, error, "; ") && gf_describe_speed(rates, text, error))) &&
           gf_bytes_printf(text, error, "\n");
}

static bool report_codec(gf_cl_device *device, const gf_cl_info *info, gf_cl_rates *rates,
                         bool *passed, gf_bytes *text, gf_error *error)
{
    gf_error failure;
    gf_cl_jpeg *codec = gf_cl_jpeg_create(device, &failure);
    const bool same = codec && gf_cl_jpeg_self_test(codec, &failure) &&
                      (!info->is_gpu || gf_cl_measure_encoding(device, codec, rates, &failure));
    gf_cl_jpeg_free(codec);
    *passed = *passed && same;
    return gf_bytes_printf(text, error, "  %-22s %s\n", "JPEG",
                           same ? "same as libjpeg-turbo" : failure.message);
}

static bool report_opencl(const gf_cl_info *info, bool *all_passed, gf_bytes *text, gf_error *error)
{
    if (!gf_bytes_printf(text, error, "%s (%s, driver %s)\n", info->name, info->platform,
                         info->driver))
        return false;
    if (info->unfit)
        return gf_bytes_printf(text, error, "  passed over: %s\n", info->unfit);

    gf_error failure;
    gf_cl_device *device = gf_cl_open(info, NULL, &failure);
    const subject tested = {device ? gf_cl_lane_create(device, &failure) : NULL, info};
    gf_cl_rates rates = {0};
    bool passed = tested.lane != NULL;
    const bool ok = tested.lane ? report_checks(&tested, &passed, text, error) &&
                                      report_codec(device, info, &rates, &passed, text, error) &&
                                      report_rates(&tested, &rates, &passed, text, error)
                                : gf_bytes_printf(text, error, "  %s\n", failure.message);
    if (tested.lane)
        tested.lane->operations->destroy(tested.lane);
    gf_cl_close(device);
    if (ok && passed)
        gf_cl_trust(info, &rates);
    else
        gf_cl_distrust(info);
    *all_passed = *all_passed && passed;
    return ok;
}

static bool report_cpu(bool *passed, gf_bytes *text, gf_error *error)
{
    gf_lane *lane = gf_cpu_lane_create(gf_best_isa(), error);
    if (!lane)
        return false;
    const bool ok = gf_bytes_printf(text, error, "cpu (%s)\n", gf_isa_name(gf_best_isa())) &&
                    report_checks(&(subject){lane, NULL}, passed, text, error);
    lane->operations->destroy(lane);
    return ok;
}

bool gf_self_test(gf_device_choice choice, gf_bytes *text, bool *passed, gf_error *error)
{
    *passed = true;
    if (choice.kind == GF_DEVICE_CPU)
        return report_cpu(passed, text, error);
    if (choice.kind != GF_DEVICE_AUTO) {
        gf_cl_info info;
        return gf_find_device(choice, NULL, &info, error) &&
               report_opencl(&info, passed, text, error);
    }
    gf_cl_inventory inventory;
    gf_cl_take_inventory(&inventory);
    bool ok = report_cpu(passed, text, error);
    for (int i = 0; ok && i < inventory.count; i++)
        ok = report_opencl(&inventory.devices[i], passed, text, error);
    return ok;
}
