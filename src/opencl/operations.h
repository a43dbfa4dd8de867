/* The entries of gf_lane_operations that launch kernels; backend/lane.h describes them. */
#ifndef GF_CL_OPERATIONS_H
#define GF_CL_OPERATIONS_H

#include "opencl/launch.h"

bool gf_cl_correlate(gf_lane *lane, const gf_pass *pass, const gf_term *term,
                     const gf_surface *from, int first_row, const gf_surface *to);
bool gf_cl_iterate(gf_lane *lane, const gf_pass *pass, const gf_stage *stage, int steps,
                   const gf_surface *from, int first_row, const gf_surface *to);
bool gf_cl_weigh(gf_lane *lane, const gf_pass *pass, bool smoothing, const gf_surface *from,
                 const gf_surface *to);
bool gf_cl_finish(gf_lane *lane, const gf_pass *pass, const gf_stage *stage,
                  const gf_surface *input, const gf_surface terms[2], const gf_surface *to);
bool gf_cl_convert(gf_lane *lane, const gf_pass *pass, const gf_conversion *conversion,
                   const gf_surface *from, int first_column, int columns, const gf_surface *to);
bool gf_cl_select(gf_lane *lane, const gf_pass *pass, const gf_top_request *request,
                  const gf_surface *from, gf_index_map indices, gf_hits *hits);

/* The part of gf_cl_correlate that is for large boxes over bytes. */
bool gf_cl_box_serves(const gf_cl_queue *queue, const gf_pass *pass, const gf_term *term,
                      const gf_surface *from);
bool gf_cl_box(gf_cl_queue *queue, const gf_pass *pass, const gf_term *term, const gf_surface *from,
               int first_row, const gf_surface *to);

#endif
