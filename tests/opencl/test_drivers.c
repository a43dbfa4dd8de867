/* Whatever the driver does, the result is the right pixels or a clear error, and nothing leaks.
 *
 * A real GPU takes a while over each of the many starts. Every run has a cache of its own, so the
 * cases can go side by side: test_drivers --list | xargs -P 16 -n 1 test_drivers */
#include <glob.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/parallel.h"
#include "driver.h"
#include "pace.h"
#include "pipeline/engine.h"
#include "support/testing.h"

enum {
    WIDTH = 40,
    HEIGHT = 120,
    TOP = 5,
    SHARES = 8, /* of the calls that fail in turn */
};

static char cache[] = "/tmp/gfilter-cache-XXXXXX";
static uint8_t noise[HEIGHT][WIDTH];
static gf_chain *chain;

typedef struct {
    uint8_t pixels[HEIGHT][WIDTH];
    gf_top_pixel top[TOP];
    bool on_cpu;
    gf_error error;
} result;

static result expected;
static atomic_int warnings;
static atomic_bool start_is_over;

static void on_warning(void *context, const char *message)
{
    (void)context;
    (void)message;
    warnings++;
    start_is_over = true;
}

static void on_note(void *context, const char *message)
{
    (void)context;
    if (strstr(message, "OpenCL device:"))
        start_is_over = true;
}

static void on_span(void *context, int queue, const char *name, double start, double end)
{
    (void)context;
    (void)queue;
    assert_true(name[0] && start <= end);
}

static gf_engine *open_engine(gf_device_kind kind, gf_error *error)
{
    const gf_engine_options options = {.device = {kind, 0},
                                       .threads = 1,
                                       .tracer = {on_span, NULL},
                                       .warnings = {on_warning, NULL},
                                       .notes = {on_note, NULL}};
    return gf_engine_create(&options, error);
}

static bool filter_on(gf_engine *engine, result *out)
{
    const gf_layout layout = {WIDTH, HEIGHT, 1, false, GF_U8};
    const gf_job job = {.chain = chain,
                        .input = {layout, &noise[0][0], WIDTH},
                        .output = {layout, &out->pixels[0][0], WIDTH},
                        .top = {.count = TOP}};
    gf_outcome outcome;
    if (!gf_engine_run(engine, &job, &outcome, &out->error))
        return false;
    out->on_cpu = strcmp(outcome.device, "cpu") == 0;
    if (outcome.top_count == TOP)
        memcpy(out->top, outcome.top, sizeof out->top);
    free(outcome.top);
    return true;
}

static bool filter_once(gf_device_kind kind, result *out)
{
    *out = (result){0};
    gf_engine *engine = open_engine(kind, &out->error);
    const bool ok = engine && filter_on(engine, out);
    gf_engine_free(engine);
    return ok;
}

static void assert_right(const result *found)
{
    assert_memory_equal(found->pixels, expected.pixels, sizeof expected.pixels);
    for (int i = 0; i < TOP; i++)
        assert_true(found->top[i].x == expected.top[i].x && found->top[i].y == expected.top[i].y &&
                    found->top[i].brightness == expected.top[i].brightness);
}

static void assert_right_on_gpu(void)
{
    result found;
    assert_succeeds(filter_once(GF_DEVICE_GPU, &found), &found.error);
    assert_false(found.on_cpu);
    assert_right(&found);
}

static void assert_gpu_refused(const char *reason)
{
    result found;
    assert_false(filter_once(GF_DEVICE_GPU, &found));
    assert_int_equal(found.error.kind, GF_ERROR_DEVICE);
    if (!strstr(found.error.message, reason))
        fail_msg("'%s' is not in '%s'", reason, found.error.message);
}

/* An `auto` engine that expects enough work to start its GPU, once that start has ended. */
static gf_engine *warm_auto_engine(void)
{
    result found = {0};
    gf_engine *engine = open_engine(GF_DEVICE_AUTO, &found.error);
    assert_non_null(engine);
    gf_engine_expect(engine, 100000000);
    assert_succeeds(filter_on(engine, &found), &found.error);
    assert_right(&found);
    while (!start_is_over)
        sched_yield();
    return engine;
}

static gf_engine *engine_with_a_fast_gpu(void)
{
    assert_right_on_gpu();
    trust_gpu_at(&fast_gpu);
    start_is_over = false;
    return warm_auto_engine();
}

static void assert_auto_runs(gf_engine *engine, bool on_cpu)
{
    result found = {0};
    assert_succeeds(filter_on(engine, &found), &found.error);
    assert_int_equal(found.on_cpu, on_cpu);
    assert_right(&found);
}

static void for_each_cached_file(int (*act)(const char *path))
{
    char pattern[sizeof cache + 2];
    snprintf(pattern, sizeof pattern, "%s/*", cache);
    glob_t files;
    assert_int_equal(glob(pattern, 0, NULL, &files), 0);
    for (size_t i = 0; i < files.gl_pathc; i++)
        assert_int_equal(act(files.gl_pathv[i]), 0);
    globfree(&files);
}

static void test_each_call_fails_in_turn(void **state)
{
    assert_right_on_gpu();
    int refusals = 0;
    int tries = 0;
    do {
        const int call = *(const int *)*state + SHARES * tries++;
        driver = (driver_state){.failing_call = call};
        result found;
        if (filter_once(GF_DEVICE_GPU, &found)) {
            assert_right(&found);
        } else {
            assert_int_equal(found.error.kind, GF_ERROR_DEVICE);
            assert_null(strchr(found.error.message, '\n'));
            refusals++;
        }
        if (driver.live_objects != 0)
            fail_msg("%d objects leak when call %d, %s, fails", driver.live_objects, call,
                     driver.failed_function);
    } while (driver.failed_function);
    print_message("%d calls, of which %d end the job\n", tries - 1, refusals);
    assert_true(refusals > tries / 2);
}

static void test_auto_leaves_opencl_alone_for_a_small_job(void **state)
{
    (void)state;
    result found;
    assert_succeeds(filter_once(GF_DEVICE_AUTO, &found), &found.error);
    assert_true(found.on_cpu);
    assert_int_equal(driver.calls, 0);
}

static void test_a_device_fails_in_mid_job(void **state)
{
    (void)state;
    gf_engine *engine = engine_with_a_fast_gpu();
    assert_auto_runs(engine, false);
    driver.fails_launches = true;
    assert_auto_runs(engine, true);
    assert_auto_runs(engine, true);
    assert_int_equal(warnings, 1);
    gf_engine_free(engine);
    assert_gpu_refused("clEnqueueNDRangeKernel");
}

static void test_a_refused_work_group_costs_one_job(void **state)
{
    (void)state;
    gf_engine *engine = engine_with_a_fast_gpu();
    assert_auto_runs(engine, false);
    driver.refuses_groups = true;
    assert_auto_runs(engine, true);
    result found;
    assert_false(filter_once(GF_DEVICE_GPU, &found));
    assert_int_equal(found.error.kind, GF_ERROR_UNSUITED);
    assert_non_null(strstr(found.error.message, "work-groups"));
    driver.refuses_groups = false;
    assert_auto_runs(engine, false);
    gf_engine_free(engine);
}

static void test_a_driver_update_that_changes_pixels_is_caught(void **state)
{
    (void)state;
    driver.version = "updated";
    driver.corrupts_uploads = true;
    assert_gpu_refused("self-test");
    gf_engine *engine = warm_auto_engine();
    assert_int_equal(warnings, 1);
    assert_auto_runs(engine, true);
    gf_engine_free(engine);
}

static void test_the_self_test_runs_once_a_driver(void **state)
{
    (void)state;
    driver.version = "sound";
    assert_right_on_gpu();
    const int with_test = atomic_exchange(&driver.launches, 0);
    assert_true(atomic_exchange(&driver.compilations, 0) > 0);
    assert_right_on_gpu();
    assert_true(driver.launches < with_test);
    assert_int_equal(driver.compilations, 0);
}

static int cut_short(const char *path)
{
    struct stat status;
    return stat(path, &status) || truncate(path, status.st_size - 1);
}

static void test_a_damaged_cache_is_rebuilt(void **state)
{
    (void)state;
    assert_right_on_gpu();
    for_each_cached_file(cut_short);
    driver.compilations = 0;
    assert_right_on_gpu();
    assert_true(atomic_exchange(&driver.compilations, 0) > 0);
    assert_right_on_gpu();
    assert_int_equal(driver.compilations, 0);
}

static void test_a_cache_that_cannot_be_written(void **state)
{
    (void)state;
    setenv("GFILTER_CACHE", "/dev/null/cache", 1);
    assert_right_on_gpu();
}

static void first_run(void *context, int thread)
{
    result *found = (result *)context + thread;
    filter_once(GF_DEVICE_GPU, found);
}

static void test_two_first_runs_at_once(void **state)
{
    (void)state;
    assert_right_on_gpu();
    for_each_cached_file(unlink);
    result found[2] = {0};
    gf_run_threads(2, first_run, found);
    assert_right(&found[0]);
    assert_right(&found[1]);
    assert_right_on_gpu();
}

static void test_an_image_too_big_for_the_device_goes_in_bands(void **state)
{
    (void)state;
    assert_right_on_gpu();
    driver.launches = 0;
    assert_right_on_gpu();
    const int in_one_piece = atomic_exchange(&driver.launches, 0);
    driver.max_allocation = 56 << 10;
    assert_right_on_gpu();
    assert_true(driver.launches > in_one_piece);
    driver.max_allocation = 1 << 10;
    assert_gpu_refused("in one piece");
}

/* Without assertions, whose failure would go on to run the other tests in the child. */
static bool child_works_without_opencl(gf_engine *automatic, gf_engine *named)
{
    const int calls = driver.calls;
    result found[4] = {0};
    const bool as_promised =
        filter_on(automatic, &found[0]) && found[0].on_cpu &&
        memcmp(found[0].pixels, expected.pixels, sizeof expected.pixels) == 0 &&
        !filter_on(named, &found[1]) && strstr(found[1].error.message, "forked") &&
        !filter_once(GF_DEVICE_GPU, &found[2]) && strstr(found[2].error.message, "forked") &&
        filter_once(GF_DEVICE_AUTO, &found[3]) && found[3].on_cpu;
    gf_engine_free(automatic);
    gf_engine_free(named);
    return as_promised && driver.calls == calls;
}

static void test_a_forked_child_leaves_the_driver_alone(void **state)
{
    (void)state;
    gf_error error;
    gf_engine *automatic = engine_with_a_fast_gpu();
    gf_engine *named = open_engine(GF_DEVICE_GPU, &error);
    assert_succeeds(named != NULL, &error);
    const pid_t child = fork();
    if (child == 0) {
        alarm(60);
        _exit(!child_works_without_opencl(automatic, named));
    }
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    assert_auto_runs(automatic, false);
    gf_engine_free(automatic);
    gf_engine_free(named);
}

static int reset(void **state)
{
    (void)state;
    driver = (driver_state){0};
    warnings = 0;
    start_is_over = false;
    return setenv("GFILTER_CACHE", cache, 1);
}

static int count_leaks(void **state)
{
    (void)state;
    return driver.live_objects;
}

static int set_up(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (int i = 0; i < WIDTH * HEIGHT; i++)
        noise[i / WIDTH][i % WIDTH] = (uint8_t)random_bits(&seed);
    /* Too wide to be compiled in, so that its weights are one more thing to allocate. */
    double weights[2 * 21];
    for (size_t i = 0; i < COUNT_OF(weights); i++)
        weights[i] = random_real(&seed, 0, 0.05);
    chain = gf_chain_create(GF_BORDER_CLAMP, false, &expected.error);
    return !(mkdtemp(cache) && chain &&
             gf_chain_add_weights(chain, weights, 21, 2, NULL, &expected.error) &&
             filter_once(GF_DEVICE_CPU, &expected));
}

static int tear_down(void **state)
{
    (void)state;
    gf_chain_free(chain);
    if (rmdir(cache) == 0)
        return 0;
    for_each_cached_file(unlink);
    return rmdir(cache);
}

#define DRIVER_TEST(test) cmocka_unit_test_setup_teardown(test, reset, count_leaks)
#define SHARE(first)                                                                               \
    {                                                                                              \
        "test_each_call_fails_in_turn_from_" #first, test_each_call_fails_in_turn, reset,          \
            count_leaks, &(int)                                                                    \
        {                                                                                          \
            first                                                                                  \
        }                                                                                          \
    }

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        SHARE(1),
        SHARE(2),
        SHARE(3),
        SHARE(4),
        SHARE(5),
        SHARE(6),
        SHARE(7),
        SHARE(8),
        DRIVER_TEST(test_auto_leaves_opencl_alone_for_a_small_job),
        DRIVER_TEST(test_a_device_fails_in_mid_job),
        DRIVER_TEST(test_a_refused_work_group_costs_one_job),
        DRIVER_TEST(test_a_driver_update_that_changes_pixels_is_caught),
        DRIVER_TEST(test_the_self_test_runs_once_a_driver),
        DRIVER_TEST(test_a_damaged_cache_is_rebuilt),
        DRIVER_TEST(test_a_cache_that_cannot_be_written),
        DRIVER_TEST(test_two_first_runs_at_once),
        DRIVER_TEST(test_an_image_too_big_for_the_device_goes_in_bands),
        DRIVER_TEST(test_a_forked_child_leaves_the_driver_alone),
    };
    if (argc > 1 && strcmp(argv[1], "--list") == 0) {
        for (size_t i = 0; i < COUNT_OF(tests); i++)
            puts(tests[i].name);
        return 0;
    }
    cmocka_set_test_filter(argc > 1 ? argv[1] : "*");
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
