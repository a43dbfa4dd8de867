/* premultiply, combine and convert. */
#include <math.h>

#include "cpu/trial.h"

static bool premultiply(const trial *self, gf_lane *lane, const gf_surface *to)
{
    return run_operation(self, lane, &gf_premultiply_operation, &self->premultiplication,
                         &self->from.surface, to);
}

static void premultiplying_by_alpha(void **state)
{
    trial *self = *state;
    for (int number = 0; number < 100; number++) {
        trial_begin(self, number);
        self->pass.channels = 2 * pick(self, 1, 2);
        self->pass.has_alpha = true;
        self->output = GF_F32;
        self->premultiplication.smoothing = one_in(self, 2);
        self->operate = premultiply;
        make_random_source(self, any_sample(self), 5000);
        trial_check(self, model_premultiply(&self->pass, self->premultiplication.smoothing,
                                            &self->from.surface));
    }
}

/* In place where the types allow it, as plans run it. */
static bool combine(const trial *self, gf_lane *lane, const gf_surface *to)
{
    gf_surface inputs[] = {self->terms[0], self->terms[1], self->from.surface};
    if (to->sample == GF_F32) {
        assert_true(
            run_operation(self, lane, &gf_convert_operation, &(gf_conversion){0}, inputs, to));
        inputs[0] = *to;
    }
    return run_operation(self, lane, &gf_combine_operation, &self->combination, inputs, to);
}

static void combining_terms(void **state)
{
    trial *self = *state;
    for (int number = 0; number < 250; number++) {
        trial_begin(self, number);
        gf_combination *how = &self->combination;
        *how = (gf_combination){.amount = 1.7F, .threshold = 40, .flat_gain = 0.9995F};
        how->combine = (gf_combine)pick(self, GF_COMBINE_NONE, GF_COMBINE_UNSHARP);
        how->smoothing = how->combine == GF_COMBINE_NONE && one_in(self, 2);
        self->operate = combine;
        make_random_source(self, any_sample(self), 5000);
        const guarded first = random_rows(self, GF_F32, self->area.height);
        const guarded second = random_rows(self, GF_F32, self->area.height);
        self->terms[0] = first.surface;
        self->terms[1] = second.surface;
        trial_check(self, model_combine(&self->pass, how, &self->from.surface, self->terms));
        guarded_free(&first);
        guarded_free(&second);
    }
}

static bool convert(const trial *self, gf_lane *lane, const gf_surface *to)
{
    const gf_surface from = gf_surface_part(&self->from.surface, self->area);
    const gf_surface part = gf_surface_part(to, self->area);
    return run_operation(self, lane, &gf_convert_operation, &self->conversion, &from, &part);
}

static void check_conversion(trial *self)
{
    self->operate = convert;
    trial_check(self,
                model_convert(&self->pass, &self->conversion, &self->from.surface, self->output));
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
        trial_begin(self, number);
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
        conversion->nan = one_in(self, 2) ? NAN : 0;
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
        trial_begin(self, number);
        self->pass.channels = 3;
        self->pass.has_alpha = false;
        self->output = (gf_sample)(number % 2);
        const float levels = gf_sample_white(self->output);
        make_source(self, GF_F32, (int)levels, 1);
        self->pass.white = gf_sample_white((gf_sample)(number / 2));
        self->conversion.level_thresholds = curve(thresholds, self->pass.white, levels, 0.5);
        float *pixel = (float *)gf_surface_at(&self->from.surface, 0, 0);
        for (int i = 0; i < (int)levels; i++) {
            *pixel++ = nextafterf(thresholds[i], 0);
            *pixel++ = thresholds[i];
            *pixel++ = nextafterf(thresholds[i], INFINITY);
        }
        check_conversion(self);
    }
}

int run_pixel_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(premultiplying_by_alpha),
        cmocka_unit_test(combining_terms),
        cmocka_unit_test(conversions),
        cmocka_unit_test(every_threshold_of_linear_light_is_sharp),
    };
    return cmocka_run_group_tests_name("pixel", tests, create_lanes, destroy_lanes);
}
