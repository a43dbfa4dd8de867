/* Small integer arithmetic that C lacks. */
#ifndef GF_INTEGERS_H
#define GF_INTEGERS_H

#include <stddef.h>

#define GF_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

static inline int gf_min(int a, int b)
{
    return a < b ? a : b;
}

static inline int gf_max(int a, int b)
{
    return a > b ? a : b;
}

static inline size_t gf_min_size(size_t a, size_t b)
{
    return a < b ? a : b;
}

static inline size_t gf_max_size(size_t a, size_t b)
{
    return a > b ? a : b;
}

static inline size_t gf_divide_up(size_t value, size_t divisor)
{
    return (value + divisor - 1) / divisor;
}

static inline size_t gf_round_up(size_t value, size_t multiple)
{
    return gf_divide_up(value, multiple) * multiple;
}

#endif
