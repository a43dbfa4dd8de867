/* Whatever the driver does to the JPEG codec, a file comes out right and nothing leaks. */
#include <ftw.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "conversion.h"
#include "opencl/driver.h"
#include "opencl/pace.h"
#include "pipeline/scheduler.h"
#include "specimens.h"
#include "support/testing.h"

enum {
    QUALITY = 80
};

static char cache[] = "/tmp/gfilter-cache-XXXXXX";
static gf_bytes photo;
static gf_bytes expected;
static char warning[1024];
static atomic_bool is_ready;

static void on_warning(void *context, const char *message)
{
    (void)context;
    snprintf(warning, sizeof warning, "%s", message);
}

static void on_note(void *context, const char *message)
{
    (void)context;
    if (strstr(message, "OpenCL device:"))
        is_ready = true;
}

static gf_engine *open_engine(gf_device_kind kind)
{
    const gf_engine_options options = {
        .device = {kind, 0}, .threads = 1, .warnings.warn = on_warning, .notes.warn = on_note};
    driver = (driver_state){0};
    *warning = 0;
    is_ready = false;
    gf_error error;
    gf_engine *engine = gf_engine_create(&options, &error);
    assert_succeeds(engine != NULL, &error);
    return engine;
}

/* Returns whether the device did the coding. */
static bool assert_converts(gf_engine *engine)
{
    conversion result = convert(engine, &photo, QUALITY);
    assert_succeeds(result.ok, &result.error);
    assert_same_coding(&result.file, &expected);
    free_conversion(&result);
    return result.outcome.coding.decodes && result.outcome.coding.encodes;
}

static void close_engine(gf_engine *engine)
{
    gf_engine_free(engine);
    if (driver.live_objects != 0)
        fail_msg("%d objects leak after a failure of %s", driver.live_objects,
                 driver.failed_function);
}

static void each_call_fails_in_turn(void **state)
{
    (void)state;
    gf_engine *engine = open_engine(GF_DEVICE_GPU);
    assert_true(assert_converts(engine));
    close_engine(engine);
    int left_to_cpu = 0;
    /* Most calls only set an argument, so a third of them is a fair sample. */
    for (int call = 1; call == 1 || driver.failed_function; call += 3) {
        engine = open_engine(GF_DEVICE_GPU);
        driver.failing_call = driver.calls + call;
        const bool on_device = assert_converts(engine);
        assert_int_equal(strstr(warning, "coding JPEG on the CPU") == NULL, on_device);
        left_to_cpu += !on_device;
        close_engine(engine);
    }
    assert_true(left_to_cpu > 30);
}

static void a_passing_fault_costs_one_picture(void **state)
{
    (void)state;
    gf_engine *engine = open_engine(GF_DEVICE_GPU);
    assert_true(assert_converts(engine));
    for (int fault = 0; fault < 5; fault++) {
        driver.failing_call = driver.calls + 1;
        assert_false(assert_converts(engine));
        assert_true(assert_converts(engine));
    }
    close_engine(engine);
}

static void the_self_test_catches_a_wrong_codec(void **state)
{
    (void)state;
    setenv("GFILTER_CACHE", "", 1);
    gf_engine *engine = open_engine(GF_DEVICE_GPU);
    driver.corrupts_next_upload = true;
    assert_false(assert_converts(engine));
    assert_non_null(strstr(warning, "DIFFERS from libjpeg-turbo"));
    close_engine(engine);
    setenv("GFILTER_CACHE", cache, 1);
}

static void auto_counts_the_time_of_coding(void **state)
{
    (void)state;
    trust_gpu_at(&fast_gpu);
    gf_engine *engine = open_engine(GF_DEVICE_AUTO);
    /* The last jobs of a batch may start after its count has run out. */
    gf_engine_expect(engine, 1);
    for (int i = 0; i < 300; i++)
        assert_false(assert_converts(engine));
    assert_int_equal(driver.calls, 0);
    gf_engine_expect(engine, 100000);
    assert_converts(engine);
    while (!is_ready && !*warning)
        sched_yield();
    assert_true(assert_converts(engine));
    close_engine(engine);
}

static void idle_cores_help_only_a_device_that_sets_the_pace(void **state)
{
    (void)state;
    driver = (driver_state){0};
    trust_gpu_at(&fast_gpu);
    const gf_engine_options options = {.device.kind = GF_DEVICE_GPU, .threads = 16};
    gf_error error;
    gf_scheduler scheduler = {.options = &options,
                              .accelerator = gf_accelerator_create(&options, &error),
                              .lock = PTHREAD_MUTEX_INITIALIZER};
    assert_succeeds(gf_accelerator_start(scheduler.accelerator, &error), &error);
    const gf_cost cost = {
        .cpu = 0.02, .transfer = 0.02, .coding_cpu = 0.07, .resident_host = 0.004};
    const struct {
        double pace;
        int on_device;
        int on_cores;
        size_t jobs_left;
        gf_placement expected;
    } cases[] = {
        {20, 12, 0, 5000, GF_PLACE_ONLY_CPU},
        {0, 12, 0, 5000, GF_PLACE_DEVICE},   /* not measured yet */
        {2, 12, 0, 5000, GF_PLACE_DEVICE},   /* feeding it takes most cores */
        {20, 3, 0, 5000, GF_PLACE_DEVICE},   /* it would run dry */
        {20, 12, 15, 5000, GF_PLACE_DEVICE}, /* no core is idle */
        {20, 12, 0, 20, GF_PLACE_DEVICE},    /* the core would finish last */
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        scheduler.pace = cases[i].pace;
        scheduler.on_device = cases[i].on_device;
        scheduler.in_bands = cases[i].on_cores;
        gf_scheduler_expect(&scheduler, cases[i].jobs_left);
        assert_int_equal(gf_scheduler_place(&scheduler, &cost, 1), cases[i].expected);
    }
    gf_accelerator_free(scheduler.accelerator);
}

static int set_up(void **state)
{
    (void)state;
    uint64_t seed = 1;
    gf_image image = paint(PHOTO_LIKE, 900, 700, 3, &seed);
    photo = libjpeg_encode(&image, (specimen_coding){90, 2, 2, STANDARD_CODES, 0});
    gf_image_free(&image);
    image = libjpeg_decode(&photo);
    expected = libjpeg_encode(&image, (specimen_coding){QUALITY, 2, 2, STANDARD_CODES, 0});
    gf_image_free(&image);
    return !mkdtemp(cache) || setenv("GFILTER_CACHE", cache, 1);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status;
    (void)type;
    (void)walk;
    return remove(path);
}

static int tear_down(void **state)
{
    (void)state;
    gf_bytes_free(&photo);
    gf_bytes_free(&expected);
    return nftw(cache, remove_entry, 4, FTW_DEPTH);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_call_fails_in_turn),
        cmocka_unit_test(a_passing_fault_costs_one_picture),
        cmocka_unit_test(the_self_test_catches_a_wrong_codec),
        cmocka_unit_test(auto_counts_the_time_of_coding),
        cmocka_unit_test(idle_cores_help_only_a_device_that_sets_the_pace),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
