/* What `auto` makes of GPUs that are slow, small, flush denormals or take for ever to compile. */
#include <dlfcn.h>
#include <ftw.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "filter/example.h"
#include "opencl/device.h"
#include "opencl/pace.h"
#include "pipeline/differences.h"
#include "pipeline/self_test.h"

enum {
    WIDTH = 67,
    HEIGHT = 41,
};

/* The real device, presented as a GPU. */
static struct {
    atomic_bool flushes;
    atomic_bool shares_memory;
    atomic_int gate;            /* while it is odd, a compilation waits for the very next number */
    atomic_bool holds_contexts; /* at the gate too */
    atomic_int held;
    atomic_int writes;
} mock;

static char cache[32];
static gf_error error;
static atomic_int warnings;
static atomic_bool is_ready;
static atomic_bool was_passed_over;

#define REAL(function) ((__typeof__(function) *)dlsym(RTLD_NEXT, #function))
#define AWAIT(condition)                                                                           \
    while (!(condition))                                                                           \
    usleep(1000)

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the headers' names are long.
cl_int clGetDeviceInfo(cl_device_id id, cl_device_info what, size_t size, void *value,
                       size_t *needed)
{
    const cl_int code = REAL(clGetDeviceInfo)(id, what, size, value, needed);
    if (what == CL_DEVICE_TYPE)
        *(cl_device_type *)value = CL_DEVICE_TYPE_GPU;
    if (what == CL_DEVICE_HOST_UNIFIED_MEMORY)
        *(cl_bool *)value = mock.shares_memory;
    if (what == CL_DEVICE_SINGLE_FP_CONFIG && mock.flushes)
        *(cl_device_fp_config *)value &= ~(cl_device_fp_config)CL_FP_DENORM;
    return code;
}

static void pass_gate(void)
{
    const int gate = mock.gate;
    if (gate % 2) {
        mock.held++;
        AWAIT(mock.gate == gate + 1);
    }
}

cl_context clCreateContext(const cl_context_properties *properties, cl_uint count,
                           const cl_device_id *ids,
                           void (*notify)(const char *, const void *, size_t, void *), void *user,
                           cl_int *code)
{
    if (mock.holds_contexts)
        pass_gate();
    return REAL(clCreateContext)(properties, count, ids, notify, user, code);
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char **texts,
                                     const size_t *sizes, cl_int *code)
{
    pass_gate();
    return REAL(clCreateProgramWithSource)(context, count, texts, sizes, code);
}

cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem memory, cl_bool blocks, size_t at,
                            size_t size, const void *host, cl_uint waits, const cl_event *list,
                            cl_event *event)
{
    mock.writes++;
    return REAL(clEnqueueWriteBuffer)(queue, memory, blocks, at, size, host, waits, list, event);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

static void on_warning(void *context, const char *message)
{
    (void)context;
    print_message("warning: %s\n", message);
    warnings++;
}

static void on_note(void *context, const char *message)
{
    (void)context;
    if (strstr(message, "OpenCL device:"))
        is_ready = true;
    if (strstr(message, "flushes denormals"))
        was_passed_over = true;
}

static gf_engine *open_engine(gf_device_kind kind)
{
    const gf_engine_options options = {
        .device.kind = kind, .threads = 1, .warnings.warn = on_warning, .notes.warn = on_note};
    is_ready = false;
    gf_engine *engine = gf_engine_create(&options, &error);
    assert_succeeds(engine != NULL, &error);
    /* Enough to repay any start. */
    gf_engine_expect(engine, 1000000000);
    return engine;
}

typedef enum {
    REFUSED,
    ON_CPU,
    ON_GPU,
} place;

/* Holds the pixels to the CPU's. */
static place run_watched(gf_engine *engine, const gf_example *example, gf_progress progress)
{
    const gf_layout layout = gf_example_layout(example, WIDTH, HEIGHT);
    gf_chain *chain = gf_example_chain(example, WIDTH, HEIGHT, &error);
    gf_engine *cpu = gf_engine_create(&(gf_engine_options){.device.kind = GF_DEVICE_CPU}, &error);
    gf_job job = {.chain = chain, .output_sample = layout.sample, .band_rows = HEIGHT};
    gf_outcome outcome = {.device = "cpu"};
    assert_succeeds(chain && cpu && gf_draw_noise(&job.input, &layout, true, &error) &&
                        gf_image_allocate(&job.output, &layout, &error) &&
                        gf_engine_run(cpu, &job, &outcome, &error),
                    &error);
    gf_image expected = job.output;
    job.progress = progress;
    assert_succeeds(gf_draw_noise(&job.output, &layout, false, &error), &error);
    const bool ran = gf_engine_run(engine, &job, &outcome, &error);
    assert_true(!ran || gf_count_sample_differences(&expected, &job.output) == 0);
    gf_image_free(&expected);
    gf_image_free(&job.input);
    gf_image_free(&job.output);
    gf_engine_free(cpu);
    gf_chain_free(chain);
    return !ran ? REFUSED : strcmp(outcome.device, "cpu") == 0 ? ON_CPU : ON_GPU;
}

static place run(gf_engine *engine, const gf_example *example)
{
    return run_watched(engine, example, (gf_progress){0});
}

static void run_until_on_gpu(gf_engine *engine, const gf_example *example)
{
    AWAIT(run(engine, example) == ON_GPU || warnings > 0);
}

static void assert_listed(const char *words)
{
    gf_bytes list = {0};
    assert_succeeds(gf_list_devices(&list, &error), &error);
    assert_non_null(strstr((const char *)list.data, words));
    gf_bytes_free(&list);
}

/* The short self-test's filter, so that a driver with a cache of its own has little to compile. */
static const gf_example bytes = {.filters = {"blur:10.5"}, .channels = 2};
static const gf_example floats = {.filters = {"blur:10.5"}, .channels = 2, .input = GF_F32};

static void test_a_gpu_is_measured_and_used_only_where_it_wins(void **state)
{
    (void)state;
    gf_engine *engine = open_engine(GF_DEVICE_GPU);
    assert_int_equal(run(engine, &bytes), ON_GPU);
    gf_engine_free(engine);
    gf_cl_info info;
    gf_cl_rates measured;
    assert_succeeds(gf_find_device((gf_device_choice){GF_DEVICE_GPU, 0}, NULL, &info, &error),
                    &error);
    assert_true(gf_cl_is_trusted(&info, &measured));
    assert_true(measured.fma > 0 && measured.upload > 0 && measured.download > 0);
    assert_listed("measured: filters ");

    gf_cl_rates rates[] = {fast_gpu, fast_gpu, fast_gpu};
    rates[1].fma = 1e9;
    rates[2].download = 1e6;
    for (size_t i = 0; i < COUNT_OF(rates); i++) {
        trust_gpu_at(&rates[i]);
        engine = open_engine(GF_DEVICE_AUTO);
        run(engine, &bytes);
        AWAIT(is_ready || warnings > 0);
        assert_int_equal(run(engine, &bytes), i == 0 ? ON_GPU : ON_CPU);
        gf_engine_free(engine);
    }
}

static void test_what_may_meet_a_denormal_stays_on_the_cpu(void **state)
{
    (void)state;
    mock.flushes = true;
    assert_listed("no floats");
    trust_gpu_at(&fast_gpu);
    gf_engine *engine = open_engine(GF_DEVICE_AUTO);
    run_until_on_gpu(engine, &bytes);
    assert_false(was_passed_over);
    assert_int_equal(run(engine, &floats), ON_CPU);
    assert_true(was_passed_over);
    assert_int_equal(run(engine, &bytes), ON_GPU);
    gf_engine_free(engine);

    engine = open_engine(GF_DEVICE_GPU);
    assert_int_equal(run(engine, &floats), REFUSED);
    assert_non_null(strstr(error.message, "denormals"));
    assert_int_equal(run(engine, &bytes), ON_GPU);
    gf_engine_free(engine);
}

static void test_the_cpu_works_while_a_filter_is_compiled(void **state)
{
    (void)state;
    trust_gpu_at(&fast_gpu);
    mock.gate++;
    gf_engine *engine = open_engine(GF_DEVICE_AUTO);
    AWAIT(run(engine, &bytes) != ON_CPU || mock.held > 0);
    for (int i = 0; i < 3; i++)
        assert_int_equal(run(engine, &bytes), ON_CPU);
    assert_int_equal(mock.held, 1);
    mock.gate++;
    run_until_on_gpu(engine, &bytes);
    gf_engine_free(engine);
}

typedef struct {
    double done;
    int standstills; /* reports of no progress, as from a band that has begun again */
} course;

static bool await_device(void *context, double done)
{
    course *seen = context;
    AWAIT(is_ready || warnings > 0);
    seen->standstills += done <= seen->done && done < 1;
    seen->done = done;
    return true;
}

static void test_a_band_keeps_its_progress_until_the_programs_are_there(void **state)
{
    (void)state;
    const gf_example repeated = {.filters = {"blur:10.5"}, .options.iterations = 4, .channels = 2};
    course undisturbed = {0};
    gf_engine *engine = open_engine(GF_DEVICE_CPU);
    is_ready = true;
    run_watched(engine, &repeated, (gf_progress){await_device, &undisturbed});
    gf_engine_free(engine);

    trust_gpu_at(&fast_gpu);
    mock.gate++;
    engine = open_engine(GF_DEVICE_AUTO);
    course seen = {0};
    assert_int_equal(run_watched(engine, &repeated, (gf_progress){await_device, &seen}), ON_CPU);
    assert_int_equal(seen.standstills, undisturbed.standstills);
    AWAIT(mock.held > 0);
    mock.gate++;
    gf_engine_free(engine);
}

/* `abandoned` receives two engines that are never freed. */
static void leave_twice_and_wait(gf_engine **abandoned)
{
    mock.gate++;
    for (int i = 0; i < 2; i++) {
        abandoned[i] = open_engine(GF_DEVICE_AUTO);
        assert_int_equal(run(abandoned[i], &bytes), ON_CPU);
        AWAIT(mock.held > i);
        assert_int_equal(run(abandoned[i], &bytes), ON_CPU);
        assert_true(gf_engine_abandon(abandoned[i]));
        mock.gate += 2;
    }
    gf_engine *engine = open_engine(GF_DEVICE_AUTO);
    assert_int_equal(run(engine, &bytes), ON_CPU);
    AWAIT(mock.held > 2);
    assert_false(gf_engine_abandon(engine));
    mock.gate++;
    gf_engine_free(engine);
}

static void test_a_process_leaves_the_compiler_twice_and_then_waits(void **state)
{
    (void)state;
    static gf_engine *abandoned[2];
    leave_twice_and_wait(abandoned);
    assert_true(is_ready);
}

static void test_a_process_leaves_a_starting_driver_too(void **state)
{
    (void)state;
    static gf_engine *abandoned[2];
    mock.holds_contexts = true;
    leave_twice_and_wait(abandoned);
    assert_false(is_ready);
}

static void test_a_stopped_compiler_cancels_the_self_test(void **state)
{
    (void)state;
    gf_cl_info info;
    assert_succeeds(gf_find_device((gf_device_choice){GF_DEVICE_GPU, 0}, NULL, &info, &error),
                    &error);
    gf_cl_device *device = gf_cl_open(&info, NULL, &error);
    assert_succeeds(device != NULL, &error);
    gf_cl_stop_compiling(device);
    gf_cl_rates rates;
    assert_false(gf_quick_self_test(device, &info, &rates, &error));
    assert_int_equal(error.kind, GF_ERROR_CANCELLED);
    gf_cl_close(device);
}

static void test_shared_memory_is_mapped_rather_than_staged(void **state)
{
    (void)state;
    trust_gpu_at(&fast_gpu);
    for (int shares = 0; shares < 2; shares++) {
        mock.shares_memory = shares;
        mock.writes = 0;
        gf_engine *engine = open_engine(GF_DEVICE_GPU);
        assert_int_equal(run(engine, &bytes), ON_GPU);
        assert_int_equal(mock.writes == 0, shares);
        gf_engine_free(engine);
    }
}

static gf_job plan_photo(const char *filter)
{
    gf_job job = {.chain = gf_example_chain(&(gf_example){.filters = {filter}}, 6000, 4000, &error),
                  .input.layout = {6000, 4000, 3, false, GF_U8},
                  .output_sample = GF_U8};
    job.plan = gf_job_plan(&job, true, &error);
    assert_succeeds(job.chain && job.plan, &error);
    return job;
}

static void free_photo(const gf_job *job)
{
    gf_plan_free((gf_plan *)job->plan);
    gf_chain_free((gf_chain *)job->chain);
}

static void test_a_small_gpu_holds_a_large_photo(void **state)
{
    (void)state;
    const gf_cl_info small = {.memory = 1 << 30, .max_allocation = 256 << 20};
    const gf_job light = plan_photo("sharpen");
    const gf_job heavy = plan_photo("blur:30");
    /* Input, output and the codec's planes take 72 MB each, and floats between two passes 288. */
    assert_int_equal(gf_cl_lanes_fitting(&small, light.plan, 4000), 2);
    assert_in_range(gf_cl_max_rows(&small, heavy.plan), 3000, (256 << 20) / (6000 * 12));
    free_photo(&light);
    free_photo(&heavy);
}

static void test_memory_is_reserved_only_for_a_gpu_that_will_start(void **state)
{
    (void)state;
    const gf_job job = plan_photo("sharpen");
    gf_engine *cpu = open_engine(GF_DEVICE_CPU);
    gf_engine *engine = open_engine(GF_DEVICE_AUTO);
    assert_true(gf_engine_memory(engine, &job) >= 2 * gf_image_size(&job.input.layout));
    gf_engine_expect(engine, 1);
    assert_int_equal(gf_engine_memory(engine, &job), gf_engine_memory(cpu, &job));
    gf_engine_free(engine);
    gf_engine_free(cpu);
    free_photo(&job);
}

static int begin(void **state)
{
    (void)state;
    mock.flushes = mock.shares_memory = mock.holds_contexts = was_passed_over = false;
    mock.held = warnings = 0;
    snprintf(cache, sizeof cache, "/tmp/gfilter-cache-XXXXXX");
    return !mkdtemp(cache) || setenv("GFILTER_CACHE", cache, 1);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status;
    (void)kind;
    (void)walk;
    return remove(path);
}

static int end(void **state)
{
    (void)state;
    return nftw(cache, remove_entry, 2, FTW_DEPTH | FTW_PHYS) || warnings > 0;
}

#define AUTO_TEST(test) cmocka_unit_test_setup_teardown(test, begin, end)

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        AUTO_TEST(test_a_gpu_is_measured_and_used_only_where_it_wins),
        AUTO_TEST(test_what_may_meet_a_denormal_stays_on_the_cpu),
        AUTO_TEST(test_the_cpu_works_while_a_filter_is_compiled),
        AUTO_TEST(test_a_band_keeps_its_progress_until_the_programs_are_there),
        AUTO_TEST(test_a_stopped_compiler_cancels_the_self_test),
        AUTO_TEST(test_shared_memory_is_mapped_rather_than_staged),
        AUTO_TEST(test_a_small_gpu_holds_a_large_photo),
        AUTO_TEST(test_memory_is_reserved_only_for_a_gpu_that_will_start),
        AUTO_TEST(test_a_process_leaves_a_starting_driver_too),
        AUTO_TEST(test_a_process_leaves_the_compiler_twice_and_then_waits),
    };
    cmocka_set_test_filter(argc > 1 ? argv[1] : "*");
    return cmocka_run_group_tests(tests, NULL, NULL);
}
