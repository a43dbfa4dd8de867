/* An OpenCL lane: one queue, with the memory and kernels that only it uses. */
#ifndef GF_CL_QUEUE_H
#define GF_CL_QUEUE_H

#include "opencl/program.h"

/* Device memory that grows on demand and is kept for the next band. */
typedef struct {
    cl_mem memory;
    size_t size;
} gf_cl_buffer;

/* Pinned host memory, which transfers five times as fast as the ordinary kind. */
typedef struct {
    gf_cl_buffer buffer;
    uint8_t *mapped;
    cl_event in_use; /* the last transfer through it, or NULL */
} gf_cl_staging;

/* A command whose times the tracer is still to be told. */
typedef struct {
    cl_event event;
    const char *name;
    double enqueued;
} gf_cl_pending;

enum {
    GF_CL_TEMPORARIES = 7,
    GF_CL_MOST_PENDING = 256,
};

typedef struct {
    gf_lane lane;
    gf_cl_device *device;
    cl_command_queue commands;
    int number;

    gf_cl_buffer input;
    gf_cl_buffer output;
    gf_cl_buffer scratch[GF_SCRATCH_SLOTS];
    gf_cl_buffer temporary[GF_CL_TEMPORARIES]; /* for the length of one operation */
    gf_cl_staging staging[2];
    gf_shelf kernels;
    gf_shelf tables;

    double seconds_queued; /* estimated, since the queue was last empty */
    int pending_count;
    gf_cl_pending pending[GF_CL_MOST_PENDING];
} gf_cl_queue;

static inline gf_cl_queue *gf_cl_queue_of(gf_lane *lane)
{
    return (gf_cl_queue *)lane;
}

/* memory.c */

/* Contents are lost if it has to grow. */
bool gf_cl_reserve(gf_cl_queue *queue, gf_cl_buffer *buffer, size_t size, gf_error *error);
void gf_cl_release(gf_cl_buffer *buffer);

/* The rows of a surface, before slack. */
typedef struct {
    int width;
    int rows;
    int channels;
    gf_sample sample;
    int margin; /* pixels on every side */
} gf_cl_shape;

enum {
    /* Kernels work in whole tiles, which may hang over the right and bottom edges by this much. */
    GF_CL_SLACK_PIXELS = 32,
    GF_CL_SLACK_ROWS = 16,
    /* Up to here, one launch of a separable filter through local memory beats two launches. */
    GF_CL_MOST_FUSED_TAPS = 81,
};

bool gf_cl_lay_out(gf_cl_queue *queue, gf_cl_buffer *buffer, gf_cl_shape shape, gf_surface *surface,
                   gf_error *error);

/* The shape of the pass's surfaces: with margins for any of its plan's kernels. */
gf_cl_shape gf_cl_pass_shape(const gf_pass *pass, gf_sample sample, int rows);

/* Constant floats on the device. The queue keeps them; NULL values give a NULL table. */
bool gf_cl_table(gf_cl_queue *queue, const float *values, size_t count, cl_mem *table,
                 gf_error *error);

/* transfer.c */

bool gf_cl_write_rows(gf_cl_queue *queue, const gf_image *host, const gf_surface *surface,
                      gf_error *error);
bool gf_cl_read_rows(gf_cl_queue *queue, const gf_surface *surface, const gf_image *host,
                     gf_error *error);
void gf_cl_release_staging(gf_cl_queue *queue, gf_cl_staging *staging);

/* events.c */

/* Sleeps until the event is complete, and releases it. */
bool gf_cl_await(gf_cl_queue *queue, cl_event *event, gf_error *error);

/* Waits for everything enqueued, and tells the tracer of it. */
bool gf_cl_drain(gf_cl_queue *queue, gf_error *error);

/* Has the tracer, if there is one, told of the command at the next drain. */
bool gf_cl_trace(gf_cl_queue *queue, cl_event event, const char *name, gf_error *error);

#endif
