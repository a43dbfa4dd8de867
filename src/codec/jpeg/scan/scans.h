/* The scans of a progressive JPEG, found and made ready to be decoded side by side. */
#ifndef GF_JPEG_SCANS_H
#define GF_JPEG_SCANS_H

#include "codec/jpeg/scan/huffman.h"

typedef struct {
    int components[3];
    int component_count;
    int first, last; /* the coefficients, in zigzag order */
    bool refines;    /* adds a bit to values that an earlier scan began */
    int shift;       /* the bits that are left for later scans */
    size_t restart_interval;
    size_t first_interval; /* its index among the bounds */
    gf_code_table codes[3];
} gf_scan;

/* All zeros is an empty one. */
typedef struct {
    gf_bytes scans;  /* of gf_scan */
    gf_bytes data;   /* without stuffed bytes and markers, and then GF_MCU_ROOM zeros */
    gf_bytes bounds; /* a size_t for the start of each restart interval, and for the end */
} gf_scan_list;

/* `header` ends with the first scan's, where the input stands. If the scans are in good order, give
 * every bit of every coefficient and are followed by the end marker, they are taken from the input
 * with it. Otherwise the list stays empty and the input where it was, for libjpeg to judge. */
bool gf_list_scans(gf_scan_list *list, const gf_jpeg_frame *frame, gf_span header, gf_input *input,
                   gf_error *error);
void gf_scan_list_free(gf_scan_list *list);

/* How many units a scan has across and down: MCUs, or the blocks of a lone component. */
void gf_scan_size(const gf_scan *scan, const gf_jpeg_frame *frame, int *across, int *down);

#endif
