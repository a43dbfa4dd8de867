/* Every example in the table of operations, from rows between guard pages to others. */
#include <stdlib.h>

#include "backend/execute.h"
#include "cpu/trial.h"
#include "filter/example.h"

static void check_example(trial *self, const gf_example *example)
{
    self->pass.channels = example->channels;
    make_source(self, example->input, pick(self, 8, one_in(self, 3) ? 700 : 70), pick(self, 8, 20));
    const gf_surface *from = &self->from.surface;
    const gf_plan_request request = {gf_example_layout(example, from->width, from->rows),
                                     .has_output = true, .output = example->output};
    gf_chain *chain = gf_example_chain(example, from->width, from->rows, &self->error);
    gf_plan *plan = gf_chain_plan(chain, &request, &self->error);
    assert_succeeds(chain && plan, &self->error);

    self->pass.width = self->area.width = plan->output.width;
    float *expected = NULL;
    for (gf_isa isa = GF_ISA_PORTABLE; isa <= gf_best_isa(); isa++) {
        const guarded to =
            guarded_create(&self->seed, &self->pass, example->output, plan->output.height);
        const gf_band band = {plan, .rows = to.surface.rows, .device_input = from,
                              .device_output = &to.surface};
        assert_succeeds(gf_execute(self->lanes[isa], &band, &self->error), &self->error);
        if (expected)
            trial_compare(self, isa, &to.surface, expected);
        else
            expected = model_read(&self->pass, &to.surface);
        guarded_free(&to);
    }
    free(expected);
    gf_plan_free(plan);
    gf_chain_free(chain);
    guarded_free(&self->from);
}

static void no_example_strays_from_its_rows(void **state)
{
    int number = 0;
    for (const gf_operation *const *row = gf_operations; *row; row++) {
        for (const gf_example *example = (*row)->examples; example->title; example++) {
            for (int round = 0; round < 8; round++) {
                trial_begin(*state, number++);
                check_example(*state, example);
            }
        }
    }
}

int run_example_tests(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(no_example_strays_from_its_rows)};
    return cmocka_run_group_tests_name("examples", tests, create_lanes, destroy_lanes);
}
