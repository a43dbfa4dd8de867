/* An OpenCL driver's threads do not survive fork(), so a child that calls it waits for ever. */
#include <sys/wait.h>
#include <unistd.h>

#include "api/calling.h"

enum {
    SECONDS_UNTIL_HUNG = 60
};

typedef enum {
    RIGHT,
    REFUSED,
    WRONG,
} outcome;

static outcome outcome_of_failure(gfilter_status status)
{
    return status == GFILTER_ERROR_DEVICE && strstr(error.message, "fork") ? REFUSED : WRONG;
}

/* Uses `inherited`, or else a new context for `device`, and frees it. */
static outcome shift_on(gfilter_context *inherited, const char *device, const gfilter_chain *chain)
{
    const gfilter_context_options options = {.size = sizeof options, .device = device};
    gfilter_context *context = inherited;
    gfilter_status status =
        context ? GFILTER_OK : gfilter_context_create(&options, &context, &error);
    char pixels[] = "abc";
    const gfilter_image image = image_of(pixels, 3, 1, 1, GFILTER_U8);
    if (status == GFILTER_OK)
        status = gfilter_apply(context, chain, &image, &image, NULL, &error);
    gfilter_context_free(context);
    if (status != GFILTER_OK)
        return outcome_of_failure(status);
    return strcmp(pixels, "bcc") == 0 ? RIGHT : WRONG;
}

static void assert_in_child(gfilter_context *inherited, const char *device,
                            const gfilter_chain *chain, outcome expected)
{
    const pid_t child = fork();
    assert_true(child >= 0);
    if (child == 0) {
        alarm(SECONDS_UNTIL_HUNG);
        _exit((int)shift_on(inherited, device, chain));
    }
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFEXITED(status));
    assert_int_equal(WEXITSTATUS(status), expected);
}

static void test_a_child_goes_on_with_the_cpu_or_is_told_why_not(void **state)
{
    (void)state;
    gfilter_chain *chain = chain_of("0 0 1", 1);
    assert_in_child(NULL, "opencl", chain, RIGHT); /* until the parent has used OpenCL */
    assert_int_equal(shift_on(NULL, "opencl", chain), RIGHT);

    static const struct {
        const char *device;
        outcome expected;
    } cases[] = {{"auto", RIGHT}, {"cpu", RIGHT}, {"opencl", REFUSED}, {"0", REFUSED}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const gfilter_context_options options = {.size = sizeof options, .device = cases[i].device};
        gfilter_context *context = NULL;
        assert_ok(gfilter_context_create(&options, &context, &error));
        assert_in_child(context, NULL, chain, cases[i].expected);
        assert_in_child(NULL, cases[i].device, chain, cases[i].expected);
        assert_int_equal(shift_on(context, NULL, chain), RIGHT);
    }
    gfilter_chain_free(chain);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_child_goes_on_with_the_cpu_or_is_told_why_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
