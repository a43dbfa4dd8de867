/* Every instruction set that this processor runs, against the model, one operation at a time and
 * between guard pages. Sizes and weights are drawn so as to reach each fast path and its edges. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/integers.h"
#include "cpu/guarded.h"
#include "cpu/model.h"
#include "cpu/tiles.h"
#include "support/testing.h"

enum {
    MOST_WEIGHTS = 1024
};

/* Lanes serve all tests, as they serve many bands, so their scratch memory is never fresh. */
static gf_lane *lanes[GF_ISA_AVX512 + 1];

typedef struct trial trial;

struct trial {
    int number;
    uint64_t seed;
    gf_error error;
    gf_pass pass;
    guarded from;
    gf_tile area; /* of the image, that is computed */
    gf_sample output;
    bool (*operate)(const trial *self, gf_lane *lane, const gf_surface *to);

    gf_stage stage;
    int steps;
    gf_surface terms[2];
    gf_conversion conversion;
    float weights[2][MOST_WEIGHTS];
};

static int pick(trial *self, int low, int high)
{
    return random_int(&self->seed, low, high);
}

static bool one_in(trial *self, int chances)
{
    return pick(self, 1, chances) == 1;
}

static void begin(trial *self, int number)
{
    *self = (trial){.number = number, .seed = (uint64_t)number * 0x9E3779B97F4A7C15U};
    gf_pass *pass = &self->pass;
    pass->channels = pick(self, 1, 4);
    pass->has_alpha = pass->channels == 2 || (pass->channels == 4 && !one_in(self, 3));
    pass->border = (gf_border)pick(self, GF_BORDER_CLAMP, GF_BORDER_KEEP);
    pass->error = &self->error;
    self->output = (gf_sample)pick(self, GF_U8, GF_F32);
}

/* Extremes come in stretches, so that sums reach their limits too. */
static guarded random_rows(trial *self, gf_sample sample, int rows)
{
    static const float oddities[] = {NAN, INFINITY, -INFINITY, 1e-40F, -0.0F, 3e38F, 0.5F, 254.5F};
    const guarded made = guarded_create(&self->seed, &self->pass, sample, rows);
    const int style = pick(self, 0, 5);
    for (int y = 0; y < rows; y++) {
        uint8_t *row = gf_surface_at(&made.surface, &self->pass, 0, y);
        for (int i = 0; i < self->pass.width * self->pass.channels; i++) {
            int level = pick(self, 0, 65535);
            if (style <= 1)
                level = one_in(self, style ? 2 : 50) ? 0 : 65535;
            if (sample == GF_U8)
                row[i] = (uint8_t)level;
            else if (sample == GF_U16)
                ((uint16_t *)row)[i] = (uint16_t)level;
            else if (style == 2 && one_in(self, 200))
                ((float *)row)[i] = oddities[pick(self, 0, COUNT_OF(oddities) - 1)];
            else
                ((float *)row)[i] = level ? (float)level / 219 - 20 : 0;
        }
    }
    return made;
}

static void make_source(trial *self, gf_sample sample, int width, int rows)
{
    self->pass.width = width;
    self->pass.white = gf_sample_white(sample);
    self->from = random_rows(self, sample, rows);
    self->area = (gf_tile){0, 0, width, rows};
}

/* Tiny, middling, or several strips wide, within about `samples`. */
static void make_random_source(trial *self, gf_sample sample, int samples)
{
    static const int widest[] = {4, 40, 300, 4000};
    const int row = gf_min(widest[pick(self, 0, COUNT_OF(widest) - 1)], samples);
    const int width = pick(self, 1, gf_max(row / self->pass.channels, 2));
    const int rows = gf_min(samples / (width * self->pass.channels), one_in(self, 4) ? 3 : 80);
    make_source(self, sample, width, pick(self, 1, gf_max(rows, 1)));
}

static void maybe_pick_band(trial *self)
{
    if (one_in(self, 2))
        return;
    self->area.y = pick(self, 0, self->area.height - 1);
    self->area.height = pick(self, 1, self->area.height - self->area.y);
}

static void compare(const trial *self, gf_isa isa, const gf_surface *to, const float *expected)
{
    const int channels = self->pass.channels;
    const int row_length = self->pass.width * channels;
    const int end = (self->area.x + self->area.width) * channels;
    for (int y = 0; y < to->rows; y++)
        for (int i = self->area.x * channels; i < end; i++) {
            const float got =
                gf_sample_at(gf_surface_at(to, &self->pass, 0, y), to->sample, (size_t)i);
            const float wanted =
                model_written(expected[(self->area.y + y) * row_length + i], to->sample);
            const bool stray_sign = self->conversion.canonical && got == 0 && signbit(got);
            if ((got != wanted && !(isnan(got) && isnan(wanted))) || stray_sign)
                fail_msg("trial %d, %s, %d x %d x %d, border %d: sample %d of row %d is %a, not %a",
                         self->number, gf_isa_name(isa), self->pass.width, self->from.surface.rows,
                         channels, self->pass.border, i, self->area.y + y, got, wanted);
        }
}

/* Runs the operation on every lane, and ends the trial. */
static void check(trial *self, float *expected)
{
    for (gf_isa isa = GF_ISA_PORTABLE; isa <= gf_best_isa(); isa++) {
        const guarded to =
            guarded_create(&self->seed, &self->pass, self->output, self->area.height);
        gf_cpu_lane_set_threads(lanes[isa], 1 + self->number % 3);
        assert_succeeds(self->operate(self, lanes[isa], &to.surface), &self->error);
        compare(self, isa, &to.surface, expected);
        guarded_free(&to);
    }
    guarded_free(&self->from);
    free(expected);
}

typedef enum {
    REAL,
    SPARSE,
    DYADIC,
    ONES,
} weight_style;

static gf_taps random_taps(trial *self, int slot, int width, int height, weight_style style)
{
    const int count = width * height;
    gf_taps taps = {width,
                    height,
                    pick(self, 0, width - 1),
                    pick(self, 0, height - 1),
                    count,
                    self->weights[slot]};
    const int largest = pick(self, 1, 1 + 400 / count);
    const float unit = 1.0F / (float)(1 << (one_in(self, 2) ? 0 : pick(self, 1, 8)));
    int nonzero = 0;
    for (int i = 0; i < count; i++) {
        taps.weights[i] = style == ONES     ? 1
                          : style == DYADIC ? (float)pick(self, -largest / 2, largest) * unit
                                            : (float)random_real(&self->seed, -1, 3) / (float)count;
        if (style == SPARSE && one_in(self, 2 + self->number % 8))
            taps.weights[i] = 0;
        nonzero += taps.weights[i] != 0;
    }
    if (nonzero > 121)
        taps.run_length = width == 1 || height == 1 ? 64 : width;
    return taps;
}

static gf_term dense_term(trial *self, int width, int height, weight_style style)
{
    return (gf_term){.dense = random_taps(self, 0, width, height, style), .gain = 1};
}

static gf_term separable_term(trial *self, int width, int height, weight_style style)
{
    gf_term term = {.separable = true, .is_box = style == ONES};
    term.column = random_taps(self, 0, 1, height, style);
    term.row = random_taps(self, 1, width, 1, style);
    term.gain = term.is_box ? 1.0F / (float)(width * height) : 1;
    return term;
}

static bool correlate(const trial *self, gf_lane *lane, const gf_surface *to)
{
    return lane->operations->correlate(lane, &self->pass, &self->stage.terms[0],
                                       &self->from.surface, self->area.y, to);
}

static void check_term(trial *self, gf_term term)
{
    self->stage.terms[0] = term;
    self->operate = correlate;
    maybe_pick_band(self);
    check(self, model_correlate(&self->pass, &term, &self->from.surface));
}

static gf_sample any_sample(trial *self)
{
    return (gf_sample)pick(self, GF_U8, GF_F32);
}

static void dense_kernels(void **state)
{
    trial *self = *state;
    for (int number = 0; number < 400; number++) {
        begin(self, number);
        const int longest = one_in(self, 3) ? 19 : 7;
        int sides[2] = {pick(self, 1, longest), pick(self, 1, longest)};
        if (one_in(self, 8)) {
            sides[number % 2] = 1;
            sides[1 - number % 2] = pick(self, 100, 300);
        }
        make_random_source(self, any_sample(self), gf_min(600000 / sides[0] / sides[1], 20000));
        check_term(self, dense_term(self, sides[0], sides[1], one_in(self, 2) ? REAL : SPARSE));
    }
}

static void separable_kernels(void **state)
{
    trial *self = *state;
    for (int number = 0; number < 300; number++) {
        begin(self, number);
        const int width = pick(self, 1, one_in(self, 4) ? 200 : 20);
        const int height = pick(self, 1, one_in(self, 4) ? 200 : 20);
        make_random_source(self, any_sample(self), gf_min(1000000 / (width + height), 20000));
        check_term(self, separable_term(self, width, height, one_in(self, 4) ? SPARSE : REAL));
    }
}

static void kernels_on_either_side_of_what_fits_integers(void **state)
{
    trial *self = *state;
    for (int number = 0; number < 600; number++) {
        begin(self, number);
        self->output = GF_U8;
        make_source(self, GF_U8, pick(self, 14, 150), pick(self, 1, 9));
        check_term(self, (one_in(self, 3) ? separable_term : dense_term)(self, pick(self, 1, 6),
                                                                         pick(self, 1, 5), DYADIC));
    }
}

static void boxes_on_either_side_of_what_is_exact(void **state)
{
    static const int sizes[] = {2, 3, 6, 7, 16, 17, 40, 129, 255, 256, 257, 300};
    trial *self = *state;
    for (int number = 0; number < 200; number++) {
        begin(self, number);
        const int size = sizes[number % (int)COUNT_OF(sizes)];
        make_random_source(self, any_sample(self), gf_min(500000 / size, 20000));
        check_term(self, separable_term(self, size, size, ONES));
    }
}

static bool iterate(const trial *self, gf_lane *lane, const gf_surface *to)
{
    return lane->operations->iterate(lane, &self->pass, &self->stage, self->steps,
                                     &self->from.surface, self->area.y, to);
}

static void check_steps(trial *self, bool diffusion)
{
    self->stage.terms[0] = dense_term(self, 3, 3, one_in(self, 2) ? REAL : SPARSE);
    self->stage.terms[0].dense.anchor_x = self->stage.terms[0].dense.anchor_y = 1;
    self->stage.diffusion_rate = diffusion ? (float)random_real(&self->seed, 0.05, 0.25) : 0;
    self->operate = iterate;
    maybe_pick_band(self);
    check(self, model_iterate(&self->pass, &self->stage, self->steps, &self->from.surface));
}

static void many_steps_equal_single_ones(void **state)
{
    trial *self = *state;
    for (int number = 0; number < 400; number++) {
        begin(self, number);
        self->steps = pick(self, 1, one_in(self, 2) ? 6 : 80);
        self->output = one_in(self, 4) ? self->output : GF_F32;
        make_random_source(self, any_sample(self), gf_min(200000 / self->steps, 20000));
        check_steps(self, !one_in(self, 3));
    }
}

/* Enough work for threads, and for tiles to meet both above and beside each other. */
static void large_images_in_many_tiles(void **state)
{
    trial *self = *state;
    for (int number = 0; number < 6; number++) {
        begin(self, 1 + 3 * number);
        self->pass.border = (gf_border)number;
        self->output = GF_F32;
        self->steps = 27;
        make_source(self, any_sample(self), 900 / self->pass.channels, 150);
        check_steps(self, true);

        begin(self, 2 + 3 * number);
        make_source(self, GF_U8, 1300 / self->pass.channels, 110);
        check_term(self, number % 2 ? dense_term(self, 7, 7, REAL)
                                    : separable_term(self, 5, 90, number ? REAL : ONES));
    }
}

static bool weigh(const trial *self, gf_lane *lane, const gf_surface *to)
{
    return lane->operations->weigh(lane, &self->pass, self->stage.smoothing, &self->from.surface,
                                   to);
}

static void weighing_by_alpha(void **state)
{
    trial *self = *state;
    for (int number = 0; number < 100; number++) {
        begin(self, number);
        self->pass.channels = 2 * pick(self, 1, 2);
        self->pass.has_alpha = true;
        self->output = GF_F32;
        self->stage.smoothing = one_in(self, 2);
        self->operate = weigh;
        make_random_source(self, any_sample(self), 5000);
        check(self, model_weigh(&self->pass, self->stage.smoothing, &self->from.surface));
    }
}

/* In place where the types allow it, as plans run it. */
static bool finish(const trial *self, gf_lane *lane, const gf_surface *to)
{
    gf_surface terms[2] = {self->terms[0], self->terms[1]};
    if (to->sample == GF_F32) {
        assert_true(lane->operations->convert(lane, &self->pass, &(gf_conversion){0}, &terms[0], 0,
                                              self->pass.width, to));
        terms[0] = *to;
    }
    return lane->operations->finish(lane, &self->pass, &self->stage, &self->from.surface, terms,
                                    to);
}

static void finishing_terms(void **state)
{
    trial *self = *state;
    for (int number = 0; number < 250; number++) {
        begin(self, number);
        gf_stage *stage = &self->stage;
        *stage = (gf_stage){.amount = 1.7F, .threshold = 40, .flat_gain = 0.9995F};
        stage->combine = (gf_combine)pick(self, GF_COMBINE_NONE, GF_COMBINE_UNSHARP);
        stage->smoothing = stage->combine == GF_COMBINE_NONE && one_in(self, 2);
        stage->term_count =
            stage->combine == GF_COMBINE_SUM || stage->combine == GF_COMBINE_MAGNITUDE ? 2 : 1;
        self->operate = finish;
        make_random_source(self, any_sample(self), 5000);
        const guarded first = random_rows(self, GF_F32, self->area.height);
        const guarded second = random_rows(self, GF_F32, self->area.height);
        self->terms[0] = first.surface;
        self->terms[1] = second.surface;
        check(self, model_finish(&self->pass, stage, &self->from.surface, self->terms));
        guarded_free(&first);
        guarded_free(&second);
    }
}

static bool convert(const trial *self, gf_lane *lane, const gf_surface *to)
{
    return lane->operations->convert(lane, &self->pass, &self->conversion, &self->from.surface,
                                     self->area.x, self->area.width, to);
}

static void check_conversion(trial *self)
{
    self->operate = convert;
    check(self, model_convert(&self->pass, &self->conversion, &self->from.surface, self->output));
}

/* `white` times the sRGB decoding of (i + shift) / `levels`, for i up to `levels`. */
static const float *curve(float *table, float white, float levels, double shift)
{
    for (int i = 0; i <= (int)levels; i++) {
        const double coded = (i + shift) / levels;
        table[i] =
            (float)(white * (coded <= 0.04045 ? coded / 12.92 : pow((coded + 0.055) / 1.055, 2.4)));
    }
    return table;
}

static void conversions(void **state)
{
    static float tables[2][UINT16_MAX + 1];
    trial *self = *state;
    for (int number = 0; number < 300; number++) {
        begin(self, number);
        make_random_source(self, any_sample(self), 5000);
        const float white = self->pass.white;
        gf_conversion *conversion = &self->conversion;
        if (white > 1 && one_in(self, 4))
            conversion->to_linear = curve(tables[0], white, white, 0);
        if (self->output != GF_F32 && one_in(self, 4))
            conversion->level_thresholds =
                curve(tables[1], white, gf_sample_white(self->output), 0.5);
        conversion->absolute = one_in(self, 4);
        conversion->offset = one_in(self, 4) ? -3.5F : 0;
        if (one_in(self, 3))
            *(one_in(self, 2) ? &conversion->multiplier : &conversion->divisor) = 257;
        conversion->canonical = self->output == GF_F32 && one_in(self, 2);
        self->area.x = one_in(self, 2) ? 0 : pick(self, 0, self->pass.width - 1);
        self->area.width = pick(self, 1, self->pass.width - self->area.x);
        check_conversion(self);
    }
}

static void every_threshold_of_linear_light_is_sharp(void **state)
{
    static float thresholds[UINT16_MAX + 1];
    trial *self = *state;
    for (int number = 0; number < 6; number++) {
        begin(self, number);
        self->pass.channels = 3;
        self->pass.has_alpha = false;
        self->output = (gf_sample)(number % 2);
        const float levels = gf_sample_white(self->output);
        make_source(self, GF_F32, (int)levels, 1);
        self->pass.white = gf_sample_white((gf_sample)(number / 2));
        self->conversion.level_thresholds = curve(thresholds, self->pass.white, levels, 0.5);
        float *pixel = (float *)gf_surface_at(&self->from.surface, &self->pass, 0, 0);
        for (int i = 0; i < (int)levels; i++) {
            *pixel++ = nextafterf(thresholds[i], 0);
            *pixel++ = thresholds[i];
            *pixel++ = nextafterf(thresholds[i], INFINITY);
        }
        check_conversion(self);
    }
}

static bool stop_at_third_report(void *context, double done)
{
    double *reports = context;
    assert_true(done > reports[1] && done < 1);
    reports[1] = done;
    return ++reports[0] < 3;
}

static void long_runs_report_progress_and_stop(void **state)
{
    trial *self = *state;
    for (int width = 2; width <= 2000; width *= 1000) {
        begin(self, width);
        double reports[2] = {0, 0};
        self->pass.proceed = stop_at_third_report;
        self->pass.context = reports;
        self->stage.diffusion_rate = 0.25F;
        self->steps = 10000000;
        make_source(self, GF_U8, width, 20);
        const guarded to = guarded_create(&self->seed, &self->pass, GF_U8, 20);
        gf_cpu_lane_set_threads(lanes[gf_best_isa()], 2);
        assert_false(iterate(self, lanes[gf_best_isa()], &to.surface));
        assert_int_equal((int)reports[0], 3);
        guarded_free(&to);
        guarded_free(&self->from);
    }
}

static int create_lanes(void **state)
{
    static trial shared;
    *state = &shared;
    for (gf_isa isa = GF_ISA_PORTABLE; isa <= GF_ISA_AVX512; isa++) {
        printf("%s: %s\n", gf_isa_name(isa),
               isa <= gf_best_isa() ? "tested" : "skipped, as this processor lacks it");
        lanes[isa] = gf_cpu_lane_create(isa, &shared.error);
        assert_non_null(lanes[isa]);
    }
    return 0;
}

static int destroy_lanes(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(lanes); i++)
        lanes[i]->operations->destroy(lanes[i]);
    return 0;
}

int main(int argc, char **argv)
{
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(dense_kernels),
        cmocka_unit_test(separable_kernels),
        cmocka_unit_test(kernels_on_either_side_of_what_fits_integers),
        cmocka_unit_test(boxes_on_either_side_of_what_is_exact),
        cmocka_unit_test(many_steps_equal_single_ones),
        cmocka_unit_test(large_images_in_many_tiles),
        cmocka_unit_test(weighing_by_alpha),
        cmocka_unit_test(finishing_terms),
        cmocka_unit_test(conversions),
        cmocka_unit_test(every_threshold_of_linear_light_is_sharp),
        cmocka_unit_test(long_runs_report_progress_and_stop),
    };
    return cmocka_run_group_tests(tests, create_lanes, destroy_lanes);
}
