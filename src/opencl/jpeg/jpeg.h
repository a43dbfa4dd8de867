/* Baseline JPEG on an OpenCL device, with libjpeg-turbo's pixels and bytes. Only scans cross the
 * bus. Whatever the device cannot prove is declined: the call fails with GF_ERROR_INPUT, and the
 * source and sink are as they were, for the CPU to have the last word. */
#ifndef GF_CL_JPEG_H
#define GF_CL_JPEG_H

#include "base/stream.h"
#include "opencl/opencl.h"

/* What the threads that code JPEG on one device share. */
typedef struct gf_cl_jpeg gf_cl_jpeg;

gf_cl_jpeg *gf_cl_jpeg_create(gf_cl_device *device, gf_error *error);

/* After its pictures are closed, and before the device. */
void gf_cl_jpeg_free(gf_cl_jpeg *codec);

/* Holds it to libjpeg-turbo's results on two small pictures, and remembers whether it passed. */
bool gf_cl_jpeg_self_test(gf_cl_jpeg *codec, gf_error *error);
bool gf_cl_jpeg_is_trusted(const gf_cl_jpeg *codec);

/* Whether an offer is within the codec's limits. */
bool gf_cl_jpeg_can_decode(const gf_scan_source *source);

/* One thread's picture on its way through the codec: decoded, encoded, or both in that order. */
typedef struct gf_cl_picture gf_cl_picture;

/* Waits if the device has room for no more. `budget` bounds the host memory that a result may take,
 * and what is kept for the next picture. */
gf_cl_picture *gf_cl_picture_open(gf_cl_jpeg *codec, size_t budget, gf_error *error);
void gf_cl_picture_close(gf_cl_picture *picture);

/* Uploads the scan and finds its blocks, in the same launches as other threads' scans. It needs no
 * lane. `scan_size` is for the source's `skip`. */
bool gf_cl_picture_index(gf_cl_picture *picture, const gf_scan_source *source, size_t *scan_size,
                         gf_error *error);

/* Enqueues the decoding into an 8-bit surface of the frame's size. The pixels must not leave the
 * process until they are confirmed, on the same lane, which declines values that overflowed. */
bool gf_cl_picture_decode(gf_cl_picture *picture, gf_lane *lane, const gf_surface *pixels,
                          gf_error *error);
bool gf_cl_picture_confirm(gf_cl_picture *picture, gf_lane *lane, gf_error *error);

/* From such a surface. The lane is idle afterwards. */
bool gf_cl_picture_encode(gf_cl_picture *picture, gf_lane *lane, const gf_jpeg_frame *frame,
                          const gf_surface *pixels, gf_error *error);

/* The scan that was encoded, as a sink takes it. It lasts until the picture is closed. */
const gf_bytes *gf_cl_picture_scan(gf_cl_picture *picture, gf_error *error);

#endif
