/* What the files of the JPEG codec share. */
#ifndef GF_CL_JPEG_CODEC_H
#define GF_CL_JPEG_CODEC_H

#include "opencl/jpeg/jpeg.h"
#include "opencl/jpeg/records.h"
#include "opencl/launch.h"

#define gf_decline(error, reason) gf_fail(error, GF_ERROR_INPUT, reason)

/* Scans that were indexed together. It is in use until the last of them has been decoded. */
typedef struct gf_cl_batch {
    struct gf_cl_batch *next_idle;
    gf_cl_buffer input;
    gf_cl_buffer index;
    int users;
} gf_cl_batch;

typedef struct gf_cl_indexer gf_cl_indexer;

struct gf_cl_jpeg {
    gf_cl_device *device;
    gf_bytes text;
    gf_embedded_file source;
    gf_cl_program program;
    size_t block_group;
    size_t piece_group;
    gf_lane *pinning; /* only to map memory on, and to ask kernels for their limits */

    pthread_mutex_t lock; /* for the rest */
    size_t largest_transfer;
    pthread_cond_t closed;
    pthread_cond_t indexed;
    size_t picture_count;
    gf_cl_picture *idle_pictures;
    gf_cl_picture *waiting; /* to be indexed, oldest first */
    gf_cl_batch *idle_batches;
    gf_cl_indexer *idle_indexers;
    int busy_indexers;
};

struct gf_cl_picture {
    gf_cl_jpeg *codec;
    gf_cl_picture *next; /* idle or waiting */
    size_t budget;
    gf_cl_staging transfer; /* holds the scan on its way in, and later the one on its way out */

    /* Decoding. */
    gf_planes planes;
    gf_scan_record record;
    size_t upload_size;
    enum {
        GF_WAITING,
        GF_INDEXING,
        GF_INDEXED
    } stage;
    gf_cl_staging flag; /* a copy of `overflowed` */
    gf_cl_buffer overflowed;
    gf_cl_batch *batch; /* NULL once decoded, or if indexing failed with `error` */
    gf_error error;

    /* Encoding. */
    gf_cl_staging groups;
    uint64_t coded_bits;
    gf_bytes scan;
};

/* codec.c */

/* Contents are lost if it has to grow. */
bool gf_cl_pin(gf_cl_jpeg *codec, gf_cl_staging *pinned, size_t size, gf_error *error);
bool gf_cl_pin_transfer(gf_cl_picture *picture, size_t size, gf_error *error);
void gf_cl_unpin(gf_cl_jpeg *codec, gf_cl_staging *pinned);

/* These only enqueue, but for a fetch that `waits`, which drains the queue. */
bool gf_cl_send(gf_cl_queue *queue, const void *pinned, size_t size, cl_mem to, size_t offset,
                gf_error *error);
bool gf_cl_fetch(gf_cl_queue *queue, cl_mem from, size_t size, void *pinned, bool waits,
                 gf_error *error);
bool gf_cl_clear(gf_cl_queue *queue, gf_cl_buffer *buffer, size_t size, gf_error *error);

bool gf_cl_jpeg_run(gf_cl_jpeg *codec, gf_cl_queue *queue, const gf_cl_launch *launch,
                    gf_error *error);

gf_planes gf_planes_of(const gf_jpeg_frame *frame);

/* The lane's memory for them, which its operations reuse between decoding and encoding. */
bool gf_cl_reserve_planes(gf_cl_queue *queue, const gf_planes *planes, cl_mem *samples,
                          gf_error *error);

/* pieces.c */

/* Reads the scan into `transfer`, unstuffed, and puts its pieces and tables behind it. Fills the
 * picture's record as for a batch of one. */
bool gf_cl_prepare_scan(gf_cl_picture *picture, const gf_scan_source *source, size_t *scan_size,
                        gf_error *error);

/* index.c */

void gf_cl_leave_batch(gf_cl_picture *picture);
void gf_cl_free_indexers(gf_cl_jpeg *codec);

#endif
