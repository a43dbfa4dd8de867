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
    bool rehearses; /* see gf_cl_rehearse */

    gf_cl_buffer slots[GF_SLOTS];
    gf_cl_buffer temporary[GF_CL_TEMPORARIES]; /* for the length of one operation */
    gf_cl_staging staging[2];
    gf_lru kernels;
    gf_lru tables;

    double seconds_queued; /* estimated, since the queue was last empty */
    int pending_count;
    gf_cl_pending pending[GF_CL_MOST_PENDING];
} gf_cl_queue;

static inline gf_cl_queue *gf_cl_queue_of(gf_lane *lane)
{
    return (gf_cl_queue *)lane;
}

/* Makes the buffer at least `size` bytes, and fills that many with a word. */
bool gf_cl_fill(gf_cl_queue *queue, gf_cl_buffer *buffer, cl_uint word, size_t size,
                gf_error *error);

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
};

/* Fills in all but the surface's memory, and returns the bytes that it needs. Surfaces may share a
 * buffer, if each is moved by a multiple of 128 bytes. */
size_t gf_cl_measure(gf_cl_shape shape, gf_surface *surface);
bool gf_cl_lay_out(gf_cl_queue *queue, gf_cl_buffer *buffer, gf_cl_shape shape, gf_surface *surface,
                   gf_error *error);

/* With the margins that the plan's kernels write their borders into. */
gf_cl_shape gf_cl_slot_shape(const gf_plan *plan, int slot, const gf_layout *layout);

/* Of a band's `device_input` and `device_output`, for a whole image. */
static inline gf_cl_shape gf_cl_input_shape(const gf_plan *plan)
{
    return gf_cl_slot_shape(plan, GF_SLOT_SOURCE, &plan->input);
}

static inline gf_cl_shape gf_cl_output_shape(const gf_plan *plan)
{
    return gf_cl_slot_shape(plan, GF_SLOT_OUTPUT, &plan->output);
}

/* Constant floats, or other words of their size, on the device. The queue keeps them; NULL values
 * give a NULL table. */
bool gf_cl_table(gf_cl_queue *queue, const void *values, size_t count, cl_mem *table,
                 gf_error *error);

/* select.c, peaks.c and tally.c */

bool gf_cl_select(gf_lane *lane, const gf_pass *pass, const gf_top_request *request,
                  const gf_surface *from, gf_index_map indices, gf_hits *hits);
bool gf_cl_find_peaks(gf_lane *lane, const gf_pass *pass, const gf_surface *from, gf_rows rows,
                      gf_peak_search *search);
bool gf_cl_tally(gf_lane *lane, const gf_pass *pass, const gf_surface *from, gf_tally *tally);

/* transfer.c */

bool gf_cl_write_rows(gf_cl_queue *queue, const gf_image *host, const gf_surface *surface,
                      gf_error *error);
bool gf_cl_read_rows(gf_cl_queue *queue, const gf_surface *surface, const gf_image *host,
                     gf_error *error);

typedef struct {
    cl_mem from;
    void *to;
    size_t size;
} gf_cl_readout;

/* Reads the starts of some buffers with one wait, which drains the queue. A blocking read would
 * hold up every other queue. */
bool gf_cl_read_buffers(gf_cl_queue *queue, const gf_cl_readout *parts, int count, gf_error *error);

/* At least `size` bytes. Contents are lost if it has to grow. */
bool gf_cl_reserve_staging(gf_cl_queue *queue, gf_cl_staging *staging, size_t size,
                           gf_error *error);
void gf_cl_release_staging(gf_cl_queue *queue, gf_cl_staging *staging);

/* events.c */

/* Sleeps until the event is complete, and releases it. */
bool gf_cl_await(gf_cl_queue *queue, cl_event *event, gf_error *error);

/* Waits for everything enqueued, and tells the tracer of it. */
bool gf_cl_drain(gf_cl_queue *queue, gf_error *error);

/* The same, for an event of the last command, which saves enqueueing a marker. */
bool gf_cl_drain_to(gf_cl_queue *queue, cl_event *last, gf_error *error);

/* Has the tracer, if there is one, told of the command at the next drain. */
bool gf_cl_trace(gf_cl_queue *queue, cl_event event, const char *name, gf_error *error);

#endif
