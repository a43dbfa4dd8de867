/* The trace is in Chrome's JSON format, written as spans end, so a long run needs no memory. */
#include "cli/timeline.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/escape.h"
#include "io/output_file.h"

enum {
    MAX_STAGES = 64,
    HOST_TRACKS = 1, /* the trace's two "processes" */
    QUEUE_TRACKS = 2,
};

typedef struct {
    const char *name;
    bool on_device;
    size_t count;
    double seconds;
} stage_total;

struct timeline {
    pthread_mutex_t lock;
    double start;
    gf_output_file *file;
    FILE *trace;
    stage_total stages[MAX_STAGES];
    int stage_count;
};

static void name_tracks(FILE *trace, int tracks, const char *name)
{
    fprintf(trace, "{\"ph\":\"M\",\"pid\":%d,\"name\":\"process_name\",\"args\":{\"name\":\"%s\"}}",
            tracks, name);
}

timeline *timeline_create(const char *trace_path, gf_output_options output, gf_error *error)
{
    timeline *self = malloc(sizeof *self);
    if (!self) {
        (void)gf_fail_memory(error);
        return NULL;
    }
    *self = (timeline){.lock = PTHREAD_MUTEX_INITIALIZER, .start = gf_now()};
    if (!trace_path)
        return self;
    if (!(self->file = gf_output_file_open(trace_path, &output, error)) ||
        !(self->trace = gf_output_file_stream(self->file, error))) {
        timeline_free(self);
        return NULL;
    }
    fputs("{\"displayTimeUnit\":\"ms\",\"traceEvents\":[\n", self->trace);
    name_tracks(self->trace, HOST_TRACKS, "gfilter threads");
    fputs(",\n", self->trace);
    name_tracks(self->trace, QUEUE_TRACKS, "OpenCL queues");
    return self;
}

static void write_event(const timeline *self, int queue, const char *name, double start, double end)
{
    fprintf(self->trace,
            ",\n{\"ph\":\"X\",\"pid\":%d,\"tid\":%d,\"ts\":%.3f,\"dur\":%.3f,\"name\":",
            queue ? QUEUE_TRACKS : HOST_TRACKS, queue ? queue : gettid(),
            (start - self->start) * 1e6, (end - start) * 1e6);
    gf_print_json_string(self->trace, name);
    fputc('}', self->trace);
}

static stage_total *find_stage(timeline *self, const char *name, bool on_device)
{
    for (int i = 0; i < self->stage_count; i++)
        if (self->stages[i].on_device == on_device && strcmp(self->stages[i].name, name) == 0)
            return &self->stages[i];
    if (self->stage_count == MAX_STAGES)
        return NULL;
    self->stages[self->stage_count] = (stage_total){.name = name, .on_device = on_device};
    return &self->stages[self->stage_count++];
}

static void add_span(void *context, int queue, const char *name, double start, double end)
{
    timeline *self = context;
    pthread_mutex_lock(&self->lock);
    stage_total *stage = find_stage(self, name, queue != 0);
    if (stage) {
        stage->count++;
        stage->seconds += end - start;
    }
    if (self->trace)
        write_event(self, queue, name, start, end);
    pthread_mutex_unlock(&self->lock);
}

gf_tracer timeline_tracer(timeline *self)
{
    return (gf_tracer){self ? add_span : NULL, self};
}

void timeline_file(timeline *self, const char *path, double start)
{
    if (!self || !self->trace)
        return;
    pthread_mutex_lock(&self->lock);
    write_event(self, 0, path, start, gf_now());
    pthread_mutex_unlock(&self->lock);
}

static void print_stages(const timeline *self)
{
    fprintf(stderr, "%-28s %-7s %8s %12s\n", "stage", "on", "times", "total ms");
    for (int i = 0; i < self->stage_count; i++) {
        const stage_total *stage = &self->stages[i];
        fprintf(stderr, "%-28s %-7s %8zu %12.3f\n", stage->name,
                stage->on_device ? "device" : "host", stage->count, stage->seconds * 1e3);
    }
    fprintf(stderr, "%-45s %12.3f\n", "elapsed (stages overlap)", (gf_now() - self->start) * 1e3);
}

bool timeline_finish(timeline *self, bool print_totals, gf_error *error)
{
    if (print_totals)
        print_stages(self);
    if (!self->trace)
        return true;
    fputs("\n]}\n", self->trace);
    return gf_output_file_commit(self->file, error);
}

void timeline_free(timeline *self)
{
    if (self)
        gf_output_file_close(self->file);
    free(self);
}
