/* correlate and iterate. Sizes and weights are drawn so as to reach each fast path and its edges.
 */
#include "base/integers.h"
#include "cpu/estimate/estimate.h"
#include "cpu/trial.h"

static void maybe_pick_band(trial *self)
{
    if (one_in(self, 2))
        return;
    self->area.y = pick(self, 0, self->area.height - 1);
    self->area.height = pick(self, 1, self->area.height - self->area.y);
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
    if (term.is_box && width > 81 && width <= 256)
        term.row.run_length = 16;
    term.gain = term.is_box ? 1.0F / (float)(width * height) : 1;
    return term;
}

static bool correlate(const trial *self, gf_lane *lane, const gf_surface *to)
{
    return run_operation(self, lane, &gf_correlate_operation, &self->term, &self->from.surface, to);
}

/* By the trial's operation. */
static void check_operation_on_term(trial *self, gf_term term)
{
    self->term = term;
    maybe_pick_band(self);
    trial_check(self, model_correlate(&self->pass, &term, &self->from.surface));
}

static void check_term(trial *self, gf_term term)
{
    self->operate = correlate;
    check_operation_on_term(self, term);
}

static void dense_kernels(void **state)
{
    trial *self = *state;
    for (int number = 0; number < 400; number++) {
        trial_begin(self, number);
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
        trial_begin(self, number);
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
        trial_begin(self, number);
        self->output = GF_U8;
        make_source(self, GF_U8, pick(self, 14, 150), pick(self, 1, 9));
        check_term(self, (one_in(self, 3) ? separable_term : dense_term)(self, pick(self, 1, 6),
                                                                         pick(self, 1, 5), DYADIC));
    }
}

/* Every lane that can estimates, whether or not that is quicker on so small an image. */
static bool estimate(const trial *self, gf_lane *lane, const gf_surface *to)
{
    gf_cpu_lane *cpu = gf_cpu_lane_of(lane);
    if (!cpu->loops->estimators)
        return correlate(self, lane, to);
    const gf_taps *taps = &self->term.dense;
    const gf_weight_sizes sizes = gf_measure_weights(taps);
    int length = GF_SHORTEST_TRANSFORM << self->number % 5 / 2;
    while (length < taps->height)
        length *= 2;
    const gf_estimate_plan plan = {
        taps,        length, length - taps->height + 1, gf_bound_estimate(&sizes, length),
        sizes.total, 1e3};
    const gf_bordered source = {cpu->loops, &self->pass, &self->from.surface};
    return gf_estimate(cpu, &plan, &source, self->area.y, to);
}

static void check_estimate(trial *self, gf_term term)
{
    self->output = GF_U8;
    self->pass.has_alpha &= self->pass.border != GF_BORDER_ZERO;
    self->operate = estimate;
    check_operation_on_term(self, term);
}

static void estimates_of_every_shape(void **state)
{
    trial *self = *state;
    for (int number = 0; number < 120; number++) {
        trial_begin(self, number);
        int sides[2] = {pick(self, 2, 20), pick(self, 2, 20)};
        if (one_in(self, 4)) {
            /* A single column has runs of several rows, and a shorter last one. */
            sides[number % 2] = pick(self, 1 + number % 2, 3);
            sides[1 - number % 2] = pick(self, 60, 255);
        }
        make_random_source(self, GF_U8, 2000000 / sides[0] / sides[1]);
        check_estimate(self, dense_term(self, sides[0], sides[1], one_in(self, 2) ? REAL : SPARSE));
    }
}

/* Tenths put a tenth of all sums within a rounding error of a tie. Only the direct sum's own
 * roundings decide those, so an estimate that is trusted there gives the wrong level. */
static void estimates_never_decide_a_near_tie(void **state)
{
    trial *self = *state;
    for (int number = 0; number < 30; number++) {
        trial_begin(self, number);
        const int width = pick(self, 2, 13), height = pick(self, 2, 13), largest = pick(self, 1, 5);
        const gf_term term = dense_term(self, width, height, REAL);
        int total = 0;
        for (int i = 1; i < width * height; i++) {
            const int tenths = pick(self, -largest, largest);
            term.dense.weights[i] = (float)tenths / 10;
            total += tenths;
        }
        term.dense.weights[0] = (float)(pick(self, 1, 10) - total) / 10;
        /* Some are large enough to be read where they lie. */
        const bool large = number % 5 == 0;
        make_source(self, GF_U8, (large ? 1700 : 200) / self->pass.channels, large ? 125 : 70);
        check_estimate(self, term);
    }
}

static void estimating_is_chosen_where_it_saves_work(void **state)
{
    trial *self = *state;
    trial_begin(self, 1);
    gf_estimate_plan plan;
    const gf_term small = dense_term(self, 5, 5, REAL);
    assert_false(gf_plan_estimate(&plan, &small, 8, 12000, 0));
    const gf_term large = dense_term(self, 15, 15, REAL);
    assert_true(gf_plan_estimate(&plan, &large, 8, 12000, 0));
    assert_false(gf_plan_estimate(&plan, &large, 8, 12000, 2));
    assert_false(gf_plan_estimate(&plan, &large, 8, 10, 0));
    for (int i = 0; i < 15 * 15; i++)
        large.dense.weights[i] = i % 2 ? 0.25F : -0.25F;
    assert_false(gf_plan_estimate(&plan, &large, 8, 12000, 0));
}

static void boxes_on_either_side_of_what_is_exact(void **state)
{
    static const int sizes[] = {2, 3, 6, 7, 16, 17, 40, 82, 96, 129, 255, 256, 257, 300};
    trial *self = *state;
    for (int number = 0; number < 200; number++) {
        trial_begin(self, number);
        const int size = sizes[number % (int)COUNT_OF(sizes)];
        make_random_source(self, any_sample(self), gf_min(500000 / size, 20000));
        check_term(self, separable_term(self, size, size, ONES));
    }
}

static bool iterate(const trial *self, gf_lane *lane, const gf_surface *to)
{
    return run_operation(self, lane, &gf_iterate_operation, &self->iteration, &self->from.surface,
                         to);
}

static void check_steps(trial *self, bool diffusion)
{
    self->iteration.taps = dense_term(self, 3, 3, one_in(self, 2) ? REAL : SPARSE).dense;
    self->iteration.taps.anchor_x = self->iteration.taps.anchor_y = 1;
    self->iteration.diffusion_rate = diffusion ? (float)random_real(&self->seed, 0.05, 0.25) : 0;
    self->operate = iterate;
    maybe_pick_band(self);
    trial_check(self, model_iterate(&self->pass, &self->iteration, &self->from.surface));
}

static void many_steps_equal_single_ones(void **state)
{
    trial *self = *state;
    for (int number = 0; number < 400; number++) {
        trial_begin(self, number);
        self->iteration.steps = pick(self, 1, one_in(self, 2) ? 6 : 80);
        self->output = one_in(self, 4) ? self->output : GF_F32;
        make_random_source(self, any_sample(self), gf_min(200000 / self->iteration.steps, 20000));
        check_steps(self, !one_in(self, 3));
    }
}

/* Enough work for threads, and for tiles to meet both above and beside each other. */
static void large_images_in_many_tiles(void **state)
{
    trial *self = *state;
    for (int number = 0; number < 6; number++) {
        trial_begin(self, 1 + 3 * number);
        self->pass.border = (gf_border)number;
        self->output = GF_F32;
        self->iteration.steps = 27;
        make_source(self, any_sample(self), 900 / self->pass.channels, 150);
        check_steps(self, true);

        trial_begin(self, 2 + 3 * number);
        make_source(self, GF_U8, 1300 / self->pass.channels, 110);
        check_term(self, number % 2 ? dense_term(self, 7, 7, REAL)
                                    : separable_term(self, 5, 90, number ? REAL : ONES));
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
        trial_begin(self, width);
        double reports[2] = {0, 0};
        self->pass.proceed = stop_at_third_report;
        self->pass.context = reports;
        self->iteration.diffusion_rate = 0.25F;
        self->iteration.steps = 10000000;
        make_source(self, GF_U8, width, 20);
        const guarded to = guarded_create(&self->seed, &self->pass, GF_U8, 20);
        gf_cpu_lane_set_threads(self->lanes[gf_best_isa()], 2);
        assert_false(iterate(self, self->lanes[gf_best_isa()], &to.surface));
        assert_int_equal((int)reports[0], 3);
        guarded_free(&to);
        guarded_free(&self->from);
    }
}

int run_filter_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(dense_kernels),
        cmocka_unit_test(separable_kernels),
        cmocka_unit_test(kernels_on_either_side_of_what_fits_integers),
        cmocka_unit_test(estimates_of_every_shape),
        cmocka_unit_test(estimates_never_decide_a_near_tie),
        cmocka_unit_test(estimating_is_chosen_where_it_saves_work),
        cmocka_unit_test(boxes_on_either_side_of_what_is_exact),
        cmocka_unit_test(many_steps_equal_single_ones),
        cmocka_unit_test(large_images_in_many_tiles),
        cmocka_unit_test(long_runs_report_progress_and_stop),
    };
    return cmocka_run_group_tests_name("filter", tests, create_lanes, destroy_lanes);
}
