#include "pipeline/self_test.h"

#include "base/integers.h"
#include "filter/example.h"
#include "opencl/jpeg/jpeg.h"
#include "ops/table.h"
#include "pipeline/devices.h"
#include "pipeline/differences.h"

enum {
    WIDTH = 67,
    HEIGHT = 41,
};

typedef struct {
    const gf_example *example;
    size_t top;
} check;

/* The search for the brightest pixels is no operation, and has a method for long lists. */
static const check searches[] = {
    {&(const gf_example){"brightest pixels", .channels = 3}, 20},
    {&(const gf_example){"radix selection", .channels = 3}, 1500},
};

typedef struct {
    gf_image output;
    gf_hits hits;
} results;

static bool compute(gf_lane *lane, const check *wanted, const gf_plan *plan, const gf_image *input,
                    results *out, gf_error *error)
{
    const gf_top_request top = {.count = wanted->top};
    if (!gf_image_allocate(&out->output, &plan->output, error))
        return false;
    const gf_band band = {.plan = plan,
                          .window = *input,
                          .rows = plan->output.height,
                          .output = out->output,
                          .top = top.count ? &top : NULL,
                          .hits = &out->hits};
    if (!gf_execute(lane, &band, error))
        return false;
    gf_hits_trim(&out->hits, &top);
    return true;
}

static bool run_check(gf_lane *lane, const check *wanted, uint64_t *differences, gf_error *error)
{
    const gf_example *example = wanted->example;
    const gf_plan_request request = {.input = gf_example_layout(example, WIDTH, HEIGHT),
                                     .has_output = true,
                                     .output = example->output,
                                     .unrounded = wanted->top > 0};
    gf_chain *chain = gf_example_chain(example, WIDTH, HEIGHT, error);
    gf_plan *plan = chain ? gf_chain_plan(chain, &request, error) : NULL;
    gf_lane *portable = plan ? gf_cpu_lane_create(GF_ISA_PORTABLE, error) : NULL;
    gf_image input = {0};
    results both[2] = {0};
    const bool ok = portable && gf_draw_noise(&input, &request.input, true, error) &&
                    compute(portable, wanted, plan, &input, &both[0], error) &&
                    compute(lane, wanted, plan, &input, &both[1], error);
    if (ok)
        *differences = gf_count_sample_differences(&both[0].output, &both[1].output) +
                       gf_count_hit_differences(&both[0].hits, &both[1].hits);
    for (int i = 0; i < 2; i++) {
        gf_image_free(&both[i].output);
        gf_hits_free(&both[i].hits);
    }
    gf_image_free(&input);
    if (portable)
        portable->operations->destroy(portable);
    gf_plan_free(plan);
    gf_chain_free(chain);
    return ok;
}

bool gf_quick_self_test(gf_lane *lane, gf_error *error)
{
    uint64_t differences = 0;
    if (!run_check(lane, &(check){gf_linear_operation.examples, 0}, &differences, error))
        return false;
    return differences == 0 ||
           gf_fail(error, GF_ERROR_DEVICE,
                   "it failed the self-test, so its pixels would differ from other devices'; "
                   "install another driver version, or %s",
                   gf_hint(GF_HINT_USE_CPU));
}

/* A device's own failure goes into the report. Returns false only if the report cannot grow. */
static bool report_check(gf_lane *lane, const check *wanted, bool *passed, gf_bytes *text,
                         gf_error *error)
{
    uint64_t differences = 0;
    gf_error failure;
    const bool ran = run_check(lane, wanted, &differences, &failure);
    *passed = *passed && ran && differences == 0;
    const char *verdict = !ran          ? failure.message
                          : differences ? "DIFFERS from portable C"
                                        : "same as portable C";
    return gf_bytes_printf(text, error, "  %-22s %s\n", wanted->example->title, verdict);
}

static bool report_checks(gf_lane *lane, bool *passed, gf_bytes *text, gf_error *error)
{
    for (const gf_operation *const *row = gf_operations; *row; row++)
        for (const gf_example *example = (*row)->examples; example->title; example++)
            if (!report_check(lane, &(check){example, 0}, passed, text, error))
                return false;
    for (size_t i = 0; i < GF_COUNT_OF(searches); i++)
        if (!report_check(lane, &searches[i], passed, text, error))
            return false;
    return true;
}

static bool report_rates(gf_lane *lane, bool *passed, gf_bytes *text, gf_error *error)
{
    gf_cl_rates rates;
    gf_error failure;
    if (!gf_cl_measure_rates(lane, &rates, &failure)) {
        *passed = false;
        return gf_bytes_printf(text, error, "  %-22s %s\n", "rates", failure.message);
    }
    return gf_bytes_printf(text, error, "  %-22s upload %.1f, download %.1f, copy %.1f GB/s\n",
                           "rates", rates.upload / 1e9, rates.download / 1e9, rates.copy / 1e9);
}

static bool report_codec(gf_cl_device *device, bool *passed, gf_bytes *text, gf_error *error)
{
    gf_error failure;
    gf_cl_jpeg *codec = gf_cl_jpeg_create(device, &failure);
    const bool same = codec && gf_cl_jpeg_self_test(codec, &failure);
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
    gf_lane *lane = device ? gf_cl_lane_create(device, &failure) : NULL;
    bool passed = lane != NULL;
    const bool ok = lane ? report_checks(lane, &passed, text, error) &&
                               report_codec(device, &passed, text, error) &&
                               report_rates(lane, &passed, text, error)
                         : gf_bytes_printf(text, error, "  %s\n", failure.message);
    if (lane)
        lane->operations->destroy(lane);
    gf_cl_close(device);
    gf_cl_set_trusted(info, ok && passed);
    *all_passed = *all_passed && passed;
    return ok;
}

static bool report_cpu(bool *passed, gf_bytes *text, gf_error *error)
{
    gf_lane *lane = gf_cpu_lane_create(gf_best_isa(), error);
    if (!lane)
        return false;
    const bool ok = gf_bytes_printf(text, error, "cpu (%s)\n", gf_isa_name(gf_best_isa())) &&
                    report_checks(lane, passed, text, error);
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
