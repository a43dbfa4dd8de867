/* cmocka with the headers it needs first, and repeatable random numbers. */
#ifndef TESTS_TESTING_H
#define TESTS_TESTING_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Fails the test with the library's own message when `call` returns false. */
#define assert_succeeds(call, error)                                                               \
    do {                                                                                           \
        if (!(call))                                                                               \
            fail_msg("%s: %s", #call, (error)->message);                                           \
    } while (0)

/* A 64-bit linear congruential generator; only its high half is random enough to use. */
static inline uint32_t random_bits(uint64_t *seed)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(*seed >> 32);
}

/* From `low` to `high`, both included. */
static inline int random_int(uint64_t *seed, int low, int high)
{
    return low + (int)(random_bits(seed) % (uint32_t)(high - low + 1));
}

static inline double random_real(uint64_t *seed, double low, double high)
{
    return low + (high - low) * (random_bits(seed) / 4294967296.0);
}

#endif
