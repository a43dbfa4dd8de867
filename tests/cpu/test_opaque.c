/* The shortcut for opaque pixels. */
#include <stdlib.h>

#include "backend/execute.h"
#include "cpu/trial.h"
#include "filter/chain.h"

static void one_translucent_pixel_anywhere_is_noticed(void **state)
{
    trial *self = *state;
    gf_lane *lane = self->lanes[gf_best_isa()];
    for (int number = 0; number < 100; number++) {
        trial_begin(self, number);
        const gf_pass *pass = &self->pass;
        self->pass.channels = 2 * pick(self, 1, 2);
        make_source(self, any_sample(self), pick(self, 1, 20), pick(self, 1, 3));
        const gf_surface *rows = &self->from.surface;
        float *expected = model_read(pass, rows);
        for (int i = 1; i <= pass->width * rows->rows; i++)
            expected[i * pass->channels - 1] = pass->white;
        lane->operations->make_opaque(lane, pass, rows);
        trial_compare(self, gf_best_isa(), rows, expected);
        assert_true(lane->operations->is_opaque(lane, pass, rows));

        const int x = pick(self, 0, pass->width - 1);
        uint8_t *next_pixel = gf_surface_at(rows, x + 1, pick(self, 0, rows->rows - 1));
        next_pixel[-pick(self, 1, (int)gf_sample_size(rows->sample))] ^= 1;
        assert_false(lane->operations->is_opaque(lane, pass, rows));
        guarded_free(&self->from);
        free(expected);
    }
}

static void execute(trial *self, gf_lane *lane, const gf_plan *plan, const gf_surface *to)
{
    const gf_surface *from = &self->from.surface;
    gf_layout layout = {self->pass.width, from->rows, self->pass.channels, true, from->sample};
    gf_band band = {.plan = plan, .rows = from->rows};
    band.window = (gf_image){layout, gf_surface_at(from, 0, 0), from->pitch};
    layout.sample = to->sample;
    band.output = (gf_image){layout, gf_surface_at(to, 0, 0), to->pitch};
    assert_succeeds(gf_execute(lane, &band, &self->error), &self->error);
}

static gf_plan *random_plan(trial *self)
{
    static const char *const filters[] = {"sharpen", "blur:1",  "box:9",   "laplace",  "unsharp",
                                          "sobel",   "dog:1,2", "sobel-x", "identity", "disc:2"};
    gf_chain *chain = gf_chain_create(self->pass.border, one_in(self, 10), &self->error);
    assert_non_null(chain);
    for (int count = pick(self, 1, 2); count > 0; count--) {
        const gf_filter_options options = {.iterations = pick(self, 1, 2),
                                           .offset = one_in(self, 4)};
        const char *spec = filters[pick(self, 0, COUNT_OF(filters) - 1)];
        assert_succeeds(gf_chain_add(chain, spec, &options, NULL, &self->error), &self->error);
    }
    const gf_surface *from = &self->from.surface;
    const gf_plan_request request = {
        .input = {from->width, from->rows, from->channels, true, from->sample},
        .has_output = true,
        .output = self->output};
    gf_plan *plan = gf_chain_plan(chain, &request, &self->error);
    assert_non_null(plan);
    gf_chain_free(chain);
    return plan;
}

static void the_shortcut_equals_premultiplying_by_alpha(void **state)
{
    trial *self = *state;
    gf_lane *lane = self->lanes[gf_best_isa()];
    const gf_lane_operations *with_shortcut = lane->operations;
    gf_lane_operations without = *with_shortcut;
    without.is_opaque = NULL;
    for (int number = 0; number < 300; number++) {
        trial_begin(self, number);
        self->pass.channels = 2 * pick(self, 1, 2);
        make_source(self, one_in(self, 2) ? self->output : any_sample(self), pick(self, 1, 60),
                    pick(self, 1, 12));
        lane->operations->make_opaque(lane, &self->pass, &self->from.surface);
        gf_plan *plan = random_plan(self);
        const guarded to =
            guarded_create(&self->seed, &self->pass, self->output, self->area.height);
        lane->operations = &without;
        execute(self, lane, plan, &to.surface);
        lane->operations = with_shortcut;
        float *expected = model_read(&self->pass, &to.surface);
        const guarded again = random_rows(self, self->output, self->area.height);
        execute(self, lane, plan, &again.surface);
        trial_compare(self, gf_best_isa(), &again.surface, expected);
        free(expected);
        gf_plan_free(plan);
        guarded_free(&again);
        guarded_free(&to);
        guarded_free(&self->from);
    }
}

int run_opaque_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_translucent_pixel_anywhere_is_noticed),
        cmocka_unit_test(the_shortcut_equals_premultiplying_by_alpha),
    };
    return cmocka_run_group_tests_name("opaque", tests, create_lanes, destroy_lanes);
}
