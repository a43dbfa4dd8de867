/* What the tests of the public header share. */
#ifndef TESTS_CALLING_H
#define TESTS_CALLING_H

#include <stdlib.h>
#include <string.h>

#include "gfilter.h"
#include "support/testing.h"

static gfilter_error error;

#define assert_ok(call) assert_succeeds((call) == GFILTER_OK, &error)
#define assert_refused(call, status, words)                                                        \
    do {                                                                                           \
        assert_int_equal(call, status);                                                            \
        if (!strstr(error.message, words))                                                         \
            fail_msg("'%s' lacks '%s'", error.message, words);                                     \
    } while (0)

static inline int open_context(void **state)
{
    const char *device = getenv("GFILTER_TEST_DEVICE");
    const gfilter_context_options options = {
        .size = sizeof options, .device = device ? device : "opencl", .threads = 2};
    gfilter_context *context = NULL;
    assert_ok(gfilter_context_create(&options, &context, &error));
    *state = context;
    return 0;
}

static inline int close_context(void **state)
{
    gfilter_context_free(*state);
    return 0;
}

static inline gfilter_image image_of(void *pixels, int width, int height, int channels,
                                     gfilter_sample sample)
{
    return (gfilter_image){sizeof(gfilter_image), pixels, width, height, channels, sample, 0};
}

static inline gfilter_chain *chain_of(const char *filter, int iterations)
{
    const gfilter_filter_options options = {.size = sizeof options, .iterations = iterations};
    gfilter_chain *chain = NULL;
    assert_ok(gfilter_chain_create(NULL, &chain, &error));
    assert_ok(gfilter_chain_add(chain, filter, &options, &error));
    return chain;
}

#endif
