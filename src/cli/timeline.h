/* Collects spans of time for --timing and --trace. */
#ifndef CLI_TIMELINE_H
#define CLI_TIMELINE_H

#include "base/error.h"
#include "base/trace.h"
#include "io/output_file.h"

typedef struct timeline timeline;

/* `trace_path` may be NULL. */
timeline *timeline_create(const char *trace_path, gf_output_options output, gf_error *error);

/* These accept NULL for no timeline. */
gf_tracer timeline_tracer(timeline *self);
void timeline_file(timeline *self, const char *path, double start);
void timeline_free(timeline *self);

/* Completes the trace, and prints each stage's total on standard error if asked. */
bool timeline_finish(timeline *self, bool print_totals, gf_error *error);

#endif
