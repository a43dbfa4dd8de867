/* A plan on an OpenCL lane: with operations that the lane lacks, and between device surfaces. */
#include "filter/example.h"
#include "opencl/queue.h"
#include "ops/table.h"
#include "pipeline/differences.h"
#include "support/testing.h"
#include "test_device.h"

/* Those of the self-test, whose programs are compiled anyway. */
enum {
    WIDTH = 67,
    HEIGHT = 41,
};

static gf_error error;
static gf_cl_device *device;
static gf_lane *lane;
static gf_lane *cpu;

typedef struct {
    gf_chain *chain;
    gf_plan *plan;
    gf_image input;
    gf_image expected;
    gf_image found;
    gf_top_request top;
    gf_hits expected_hits;
    gf_hits hits;
    gf_band band; /* from `input` to `found` */
} job;

static void begin(job *self, const gf_example *example, size_t top)
{
    *self = (job){.chain = gf_example_chain(example, WIDTH, HEIGHT, &error), .top.count = top};
    const gf_plan_request request = {gf_example_layout(example, WIDTH, HEIGHT), .has_output = true,
                                     .output = example->output, .unrounded = top > 0};
    self->plan = gf_chain_plan(self->chain, &request, &error);
    assert_succeeds(self->chain && self->plan &&
                        gf_draw_noise(&self->input, &request.input, false, &error) &&
                        gf_image_allocate(&self->expected, &self->plan->output, &error) &&
                        gf_draw_noise(&self->found, &self->plan->output, false, &error),
                    &error);
    self->band = (gf_band){.plan = self->plan,
                           .rows = self->plan->output.height,
                           .window = self->input,
                           .output = self->expected,
                           .top = top ? &self->top : NULL,
                           .hits = &self->expected_hits};
    assert_succeeds(gf_execute(cpu, &self->band, &error), &error);
    self->band.output = self->found;
    self->band.hits = &self->hits;
}

static void compare_and_end(job *self)
{
    gf_hits_trim(&self->hits, &self->top);
    gf_hits_trim(&self->expected_hits, &self->top);
    assert_int_equal(self->hits.count, self->top.count);
    assert_int_equal(gf_count_hit_differences(&self->expected_hits, &self->hits), 0);
    assert_int_equal(gf_count_sample_differences(&self->expected, &self->found), 0);
    gf_hits_free(&self->hits);
    gf_hits_free(&self->expected_hits);
    gf_image_free(&self->input);
    gf_image_free(&self->expected);
    gf_image_free(&self->found);
    gf_plan_free(self->plan);
    gf_chain_free(self->chain);
}

static const gf_lane_operations *real;
static const gf_operation *lacking;
static int refusals;
static int transfers;

static gf_implementation *find_all_but_one(const gf_lane *asked, const gf_operation *operation)
{
    refusals += operation == lacking;
    return operation == lacking ? NULL : real->find(asked, operation);
}

/* It also shows that each operation's examples use it. */
static void test_an_operation_that_the_device_lacks_runs_on_the_cpu(void **state)
{
    (void)state;
    gf_lane_operations fewer = *real;
    fewer.find = find_all_but_one;
    lane->operations = &fewer;
    for (const gf_operation *const *row = gf_operations; *row; row++) {
        lacking = *row;
        assert_non_null(lacking->examples->title);
        if (!cpu->operations->find(cpu, lacking))
            continue;
        for (const gf_example *example = lacking->examples; example->title; example++) {
            job self;
            begin(&self, example, 0);
            refusals = 0;
            assert_succeeds(gf_execute(lane, &self.band, &error), &error);
            assert_true(refusals > 0);
            compare_and_end(&self);
        }
    }
    lane->operations = real;
}

static bool count_download(gf_lane *asked, const gf_pass *pass, const gf_surface *surface,
                           const gf_image *host)
{
    transfers++;
    return real->download(asked, pass, surface, host);
}

/* Both lie in one buffer, as those of several photos may. */
static void run_between_surfaces(const gf_example *example, size_t top)
{
    job self;
    begin(&self, example, top);
    gf_cl_queue *queue = gf_cl_queue_of(lane);
    gf_surface from;
    gf_surface to;
    const size_t first_size = gf_cl_measure(gf_cl_input_shape(self.plan), &from);
    const size_t second_size = gf_cl_measure(gf_cl_output_shape(self.plan), &to);
    gf_cl_buffer buffer = {0};
    assert_succeeds(gf_cl_reserve(queue, &buffer, first_size + second_size, &error), &error);
    from.memory = to.memory = buffer.memory;
    to.offset += (ptrdiff_t)first_size;
    self.band.window = self.band.output = (gf_image){0};
    self.band.device_input = &from;
    self.band.device_output = &to;

    gf_image input_after = {0};
    transfers = 0;
    assert_succeeds(gf_cl_write_rows(queue, &self.input, &from, &error) &&
                        gf_execute(lane, &self.band, &error) &&
                        gf_cl_read_rows(queue, &to, &self.found, &error) &&
                        gf_image_allocate(&input_after, &self.input.layout, &error) &&
                        gf_cl_read_rows(queue, &from, &input_after, &error),
                    &error);
    assert_int_equal(transfers, 0);
    assert_int_equal(gf_count_sample_differences(&self.input, &input_after), 0);
    gf_image_free(&input_after);
    gf_cl_release(&buffer);
    compare_and_end(&self);
}

static void test_a_plan_runs_between_device_surfaces(void **state)
{
    (void)state;
    gf_lane_operations counting = *real;
    counting.download = count_download;
    lane->operations = &counting;
    for (const gf_operation *const *row = gf_operations; *row; row++)
        for (const gf_example *example = (*row)->examples; example->title; example++)
            run_between_surfaces(example, 0);
    run_between_surfaces(&(gf_example){"as it is", .channels = 3}, 7);
    run_between_surfaces(gf_crop_operation.examples, 7);
    lane->operations = real;
}

static int set_up(void **state)
{
    (void)state;
    device = open_test_device();
    assert_succeeds((lane = gf_cl_lane_create(device, &error)) &&
                        (cpu = gf_cpu_lane_create(GF_ISA_PORTABLE, &error)),
                    &error);
    real = lane->operations;
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    real->destroy(lane);
    cpu->operations->destroy(cpu);
    gf_cl_close(device);
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_an_operation_that_the_device_lacks_runs_on_the_cpu),
        cmocka_unit_test(test_a_plan_runs_between_device_surfaces),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
