/* Where the time goes: the spans behind --timing and --trace. */
#ifndef GF_TRACE_H
#define GF_TRACE_H

/* Seconds on the monotonic clock. */
double gf_now(void);

typedef struct {
    /* May be NULL; called from any thread. `name` is a string literal. `queue` is 0 for work done
     * by the calling thread, else the number of the OpenCL queue whose events gave the times. */
    void (*span)(void *context, int queue, const char *name, double start, double end);
    void *context;
} gf_tracer;

/* Reports the calling thread's work from `start` until now. */
void gf_trace_since(const gf_tracer *tracer, const char *name, double start);

#endif
