/* Threads that each have a context of their own on one device, and run the same kernel at once. */
#include <pthread.h>
#include <stdatomic.h>

#include "filter/example.h"
#include "pipeline/differences.h"
#include "support/testing.h"
#include "test_device.h"

enum {
    THREADS = 4,
    PICTURES = 400,
    WIDTH_STEP = 32,
    HEIGHT = 16,
};

static const gf_example sharpen = {"sharpen", {"sharpen"}, .channels = 3};
static atomic_int pictures_taken;

typedef struct {
    pthread_t thread;
    gf_cl_device *device;
    gf_lane *lane;
    gf_lane *cpu;
    gf_error error;
    bool failed;
    int matches; /* pictures with the bits of portable C */
} worker;

static bool filter_on(gf_lane *lane, const gf_plan *plan, const gf_image *input, gf_image *output,
                      gf_error *error)
{
    return gf_image_allocate(output, &plan->output, error) &&
           gf_execute(lane,
                      &(gf_band){.plan = plan, .rows = HEIGHT, .window = *input, .output = *output},
                      error);
}

static bool compare_one(worker *self, int width)
{
    gf_error *error = &self->error;
    const gf_plan_request request = {gf_example_layout(&sharpen, width, HEIGHT),
                                     .has_output = true};
    gf_chain *chain = gf_example_chain(&sharpen, width, HEIGHT, error);
    gf_plan *plan = chain ? gf_chain_plan(chain, &request, error) : NULL;
    gf_image input = {0};
    gf_image expected = {0};
    gf_image found = {0};
    const bool ok = plan && gf_draw_noise(&input, &request.input, false, error) &&
                    filter_on(self->cpu, plan, &input, &expected, error) &&
                    filter_on(self->lane, plan, &input, &found, error);
    self->matches += ok && gf_count_sample_differences(&expected, &found) == 0;
    gf_image_free(&input);
    gf_image_free(&expected);
    gf_image_free(&found);
    gf_plan_free(plan);
    gf_chain_free(chain);
    return ok;
}

static void *work(void *context)
{
    worker *self = context;
    for (int taken = ++pictures_taken; taken <= PICTURES && !self->failed; taken = ++pictures_taken)
        self->failed = !compare_one(self, taken * WIDTH_STEP);
    return NULL;
}

/* PoCL can abort when a kernel starts on its widest grid yet while it still runs on a narrower. */
static void test_ever_wider_pictures_at_once_give_the_bits_of_portable_c(void **state)
{
    (void)state;
    worker workers[THREADS] = {0};
    for (worker *self = workers; self < workers + THREADS; self++) {
        self->device = open_test_device();
        assert_succeeds((self->lane = gf_cl_lane_create(self->device, &self->error)) &&
                            (self->cpu = gf_cpu_lane_create(GF_ISA_PORTABLE, &self->error)),
                        &self->error);
    }
    for (worker *self = workers; self < workers + THREADS; self++)
        assert_int_equal(pthread_create(&self->thread, NULL, work, self), 0);
    for (worker *self = workers; self < workers + THREADS; self++)
        assert_int_equal(pthread_join(self->thread, NULL), 0);

    int matches = 0;
    for (worker *self = workers; self < workers + THREADS; self++) {
        assert_succeeds(!self->failed, &self->error);
        matches += self->matches;
        self->lane->operations->destroy(self->lane);
        self->cpu->operations->destroy(self->cpu);
        gf_cl_close(self->device);
    }
    assert_int_equal(matches, PICTURES);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_ever_wider_pictures_at_once_give_the_bits_of_portable_c),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
