#include "pipeline/self_test.h"

#include <math.h>

#include "base/integers.h"
#include "pipeline/devices.h"
#include "pipeline/differences.h"

typedef struct {
    const char *name;
    const char *filters[3];
    int iterations; /* of the first filter */
    gf_border border;
    gf_sample input;
    gf_sample output;
    int channels;
    bool linear;
    size_t top;
} check;

/* The first is the short form. It reaches fma, division, sqrt, denormals and the main kernels. */
static const check checks[] = {
    {"float arithmetic",
     {"laplace", "blur:0.6", "sobel"},
     3,
     GF_BORDER_MIRROR,
     GF_F32,
     GF_F32,
     2,
     false,
     0},
    {"8-bit sharpen", {"sharpen"}, 1, GF_BORDER_CLAMP, GF_U8, GF_U8, 3, false, 0},
    {"large dense kernel", {"disc:7"}, 1, GF_BORDER_REFLECT, GF_U16, GF_U16, 3, false, 0},
    {"wide blur", {"blur:20"}, 1, GF_BORDER_WRAP, GF_U8, GF_F32, 3, false, 0},
    {"wide box", {"box:40"}, 1, GF_BORDER_ZERO, GF_U8, GF_U8, 3, false, 0},
    {"fused iterations", {"emboss"}, 20, GF_BORDER_KEEP, GF_F32, GF_F32, 1, false, 0},
    {"alpha in linear light", {"unsharp:1"}, 1, GF_BORDER_ZERO, GF_U8, GF_U8, 4, true, 0},
    {"brightest pixels", {NULL}, 1, GF_BORDER_CLAMP, GF_U8, GF_U8, 3, false, 20},
    {"radix selection", {NULL}, 1, GF_BORDER_CLAMP, GF_U8, GF_U8, 3, false, 1500},
};

enum {
    WIDTH = 67,
    HEIGHT = 41,
};

/* Floats fade down the picture, through the denormals. */
static void draw_noise(const gf_image *image)
{
    const gf_layout *layout = &image->layout;
    uint32_t state = 1;
    for (int y = 0; y < layout->height; y++) {
        void *row = gf_image_row(image, y);
        for (int i = 0; i < layout->width * layout->channels; i++) {
            state = state * 1664525U + 1013904223U;
            const bool is_alpha = layout->has_alpha && i % layout->channels == layout->channels - 1;
            if (layout->sample == GF_U8)
                ((uint8_t *)row)[i] = (uint8_t)(state >> 24);
            else if (layout->sample == GF_U16)
                ((uint16_t *)row)[i] = (uint16_t)(state >> 16);
            else
                ((float *)row)[i] = ldexpf((float)(state >> 8), -24 - (is_alpha ? 0 : 4 * y));
        }
    }
}

static bool plan_check(const check *wanted, gf_plan *plan, gf_error *error)
{
    gf_chain *chain = gf_chain_create(wanted->border, wanted->linear, error);
    bool ok = chain != NULL;
    for (size_t i = 0; ok && i < GF_COUNT_OF(wanted->filters) && wanted->filters[i]; i++) {
        const gf_filter_options options = {.iterations = i == 0 ? wanted->iterations : 1};
        ok = gf_chain_add(chain, wanted->filters[i], &options, NULL, error);
    }
    ok = ok && gf_plan_create(plan, chain, wanted->input, wanted->output, GF_UPRIGHT, error);
    gf_chain_free(chain);
    return ok;
}

typedef struct {
    gf_image output;
    gf_hits hits;
} results;

static bool compute(gf_lane *lane, const check *wanted, const gf_plan *plan, const gf_image *input,
                    results *out, gf_error *error)
{
    gf_layout layout = input->layout;
    layout.sample = plan->output;
    const gf_top_request top = {.count = wanted->top};
    if (!gf_image_allocate(&out->output, &layout, error))
        return false;
    const gf_band band = {.plan = plan,
                          .window = *input,
                          .rows = HEIGHT,
                          .output = out->output,
                          .top = top.count ? &top : NULL,
                          .indices = gf_orientation_map(GF_UPRIGHT, WIDTH, HEIGHT),
                          .hits = &out->hits};
    if (!gf_execute(lane, &band, error))
        return false;
    gf_hits_trim(&out->hits, &top);
    return true;
}

static bool run_check(gf_lane *lane, const check *wanted, uint64_t *differences, gf_error *error)
{
    gf_plan plan;
    if (!plan_check(wanted, &plan, error))
        return false;
    const gf_layout layout = {WIDTH, HEIGHT, wanted->channels, wanted->channels % 2 == 0,
                              wanted->input};
    gf_image input = {0};
    results both[2] = {0};
    gf_lane *portable = gf_cpu_lane_create(GF_ISA_PORTABLE, error);
    bool ok = portable && gf_image_allocate(&input, &layout, error);
    if (ok)
        draw_noise(&input);
    ok = ok && compute(portable, wanted, &plan, &input, &both[0], error) &&
         compute(lane, wanted, &plan, &input, &both[1], error);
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
    gf_plan_free(&plan);
    return ok;
}

bool gf_quick_self_test(gf_lane *lane, gf_error *error)
{
    uint64_t differences = 0;
    if (!run_check(lane, &checks[0], &differences, error))
        return false;
    return differences == 0 ||
           gf_fail(error, GF_ERROR_DEVICE,
                   "it failed the self-test, so its pixels would differ from other devices'; "
                   "try another driver version, or -d cpu");
}

/* A device's own failure goes into the report. Returns false only if the report cannot grow. */
static bool report_checks(gf_lane *lane, bool *passed, gf_bytes *text, gf_error *error)
{
    for (size_t i = 0; i < GF_COUNT_OF(checks); i++) {
        uint64_t differences = 0;
        gf_error failure;
        const bool ran = run_check(lane, &checks[i], &differences, &failure);
        *passed = *passed && ran && differences == 0;
        const char *verdict = !ran          ? failure.message
                              : differences ? "DIFFERS from portable C"
                                            : "same as portable C";
        if (!gf_bytes_printf(text, error, "  %-22s %s\n", checks[i].name, verdict))
            return false;
    }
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
    const bool ok =
        lane ? report_checks(lane, &passed, text, error) && report_rates(lane, &passed, text, error)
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
