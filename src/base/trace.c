#include "base/trace.h"

#include <time.h>

double gf_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

void gf_trace_since(const gf_tracer *tracer, const char *name, double start)
{
    if (tracer && tracer->span)
        tracer->span(tracer->context, 0, name, start, gf_now());
}
