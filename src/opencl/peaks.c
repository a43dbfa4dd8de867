/* Drives peaks.cl. A survey first raises the bar, so that few crests come back, however the picture
 * is ordered. Where many do all the same, they come in slices of rows. */
#include <math.h>
#include <stdlib.h>

#include "base/integers.h"
#include "opencl/launch.h"

enum {
    STRIP = 16, /* rows */
    GROUP = 128,
    LEAST_SQUARES = 4096,
    SQUARES_PER_WITNESS = 16,
    ROOM = 1 << 15,     /* for crests: one piece of pinned memory holds them */
    USUAL_CRESTS = 256, /* which are fetched with their count */
};

/* What each of the queue's temporaries holds. */
enum {
    SQUARES,
    CRESTS,
    COUNT,
};

typedef struct {
    gf_cl_queue *queue;
    const gf_pass *pass;
    const gf_surface *from;
    gf_peak_search *search;
    gf_cl_program program;
    gf_bytes fetched;
} sweep;

#define BUFFER(role) (&self->queue->temporary[role])
#define PICTURE_AND_ROWS                                                                           \
    GF_CL_SURFACE(self->from, 0), GF_CL_INT(self->from->width), GF_CL_INT(self->from->rows),       \
        GF_CL_UINT(self->search->request.darkest ? ~0U : 0),                                       \
        GF_CL_UINT(gf_score_bias(self->from->sample, self->search->request.darkest)),              \
        GF_CL_FLOAT(gf_hidden_alpha(self->pass)), GF_CL_INT(rows.top - self->from->top),           \
        GF_CL_INT(rows.bottom - self->from->top)

static bool run(const sweep *self, size_t items_down, gf_cl_launch *launch)
{
    launch->items[0] = (size_t)self->from->width;
    launch->items[1] = items_down;
    launch->group[0] = GROUP;
    launch->group[1] = 1;
    return gf_cl_run(self->queue, self->pass, &self->program, launch);
}

static bool survey(sweep *self, gf_rows rows)
{
    gf_error *error = self->pass->error;
    const size_t width = (size_t)self->from->width;
    const size_t height = (size_t)(rows.bottom - rows.top);
    const size_t witnesses = gf_peaks_witnesses(self->search);
    const size_t wanted = gf_max_size(SQUARES_PER_WITNESS * witnesses, LEAST_SQUARES);
    const size_t side =
        gf_round_up((size_t)sqrt((double)(width * height) / (double)wanted) + 1, STRIP);
    const size_t across = gf_divide_up(width, side);
    const size_t count = across * gf_divide_up(height, side);
    /* Squares that touch cannot both be witnesses. */
    if (count < 4 * witnesses)
        return true;
    const size_t size = count * sizeof(uint32_t);
    return gf_cl_fill(self->queue, BUFFER(SQUARES), 0, size, error) &&
           run(self, gf_divide_up(height, STRIP),
               &(gf_cl_launch){.kernel = "survey",
                               .arguments = {PICTURE_AND_ROWS, GF_CL_INT((int)side),
                                             GF_CL_INT((int)across),
                                             GF_CL_MEMORY(BUFFER(SQUARES)->memory)}}) &&
           gf_bytes_reserve(&self->fetched, size, error) &&
           gf_cl_read_buffers(self->queue,
                              &(gf_cl_readout){BUFFER(SQUARES)->memory, self->fetched.data, size},
                              1, error) &&
           gf_peaks_foresee(self->search, (const uint32_t *)self->fetched.data, count, (int)across,
                            (int)side, error);
}

static bool fetch(sweep *self, size_t crests, cl_uint *count)
{
    const size_t size = crests * sizeof(gf_crest);
    if (!gf_bytes_reserve(&self->fetched, size, self->pass->error))
        return false;
    const gf_cl_readout parts[] = {{BUFFER(COUNT)->memory, count, sizeof *count},
                                   {BUFFER(CRESTS)->memory, self->fetched.data, size}};
    return gf_cl_read_buffers(self->queue, parts, 2, self->pass->error);
}

/* Fetches the crests, unless `count` comes back above `room`. */
static bool gather(sweep *self, gf_rows rows, cl_uint room, cl_uint *count)
{
    gf_error *error = self->pass->error;
    return gf_cl_fill(self->queue, BUFFER(COUNT), 0, sizeof *count, error) &&
           gf_cl_reserve(self->queue, BUFFER(CRESTS), room * sizeof(gf_crest), error) &&
           run(self, (size_t)(rows.bottom - rows.top),
               &(gf_cl_launch){.kernel = "gather_crests",
                               .arguments = {PICTURE_AND_ROWS,
                                             GF_CL_UINT(gf_peaks_least_score(self->search)),
                                             GF_CL_INT(self->search->request.subpixel),
                                             GF_CL_MEMORY(BUFFER(CRESTS)->memory), GF_CL_UINT(room),
                                             GF_CL_MEMORY(BUFFER(COUNT)->memory)}}) &&
           fetch(self, USUAL_CRESTS, count) &&
           (*count <= USUAL_CRESTS || *count > room || fetch(self, *count, count));
}

static int compare_places(const void *a, const void *b)
{
    const gf_crest *first = a;
    const gf_crest *second = b;
    return first->y != second->y ? first->y - second->y : first->x - second->x;
}

static bool hand_over(const sweep *self, gf_rows rows, size_t count)
{
    gf_error *error = self->pass->error;
    gf_crest *crests = (gf_crest *)self->fetched.data;
    size_t linked = 0;
    for (size_t i = 0; i < count; i++) {
        crests[i].y += self->from->top;
        if (crests[i].links > 0)
            crests[linked++] = crests[i];
        else if (!gf_peaks_add(self->search, &crests[i], error))
            return false;
    }
    qsort(crests, linked, sizeof *crests, compare_places);
    for (size_t i = 0; i < linked; i++)
        if (!gf_peaks_add(self->search, &crests[i], error))
            return false;
    return gf_peaks_finish_rows(self->search, rows, error);
}

static bool gather_in_slices(sweep *self, gf_rows rows)
{
    cl_uint room = ROOM;
    for (int height = rows.bottom - rows.top; rows.top < rows.bottom;) {
        height = gf_min(height, rows.bottom - rows.top);
        const gf_rows slice = {rows.top, rows.top + height};
        cl_uint count = 0;
        if (!gather(self, slice, room, &count))
            return false;
        if (count <= room) {
            if (!hand_over(self, slice, count))
                return false;
            rows.top = slice.bottom;
            height *= count < room / 3 ? 2 : 1;
        } else if (height > 1) {
            height = gf_max((int)(0.75 * height * room / count), 1);
        } else {
            room = count;
        }
        if (rows.top < rows.bottom && !self->pass->proceed(self->pass->context, 0))
            return false;
    }
    return true;
}

bool gf_cl_find_peaks(gf_lane *lane, const gf_pass *pass, const gf_surface *from, gf_rows rows,
                      gf_peak_search *search)
{
    sweep self = {gf_cl_queue_of(lane), pass, from, search,
                  .program = gf_cl_program_for("peaks.cl", pass, from->sample, GF_F32)};
    gf_cl_define(&self.program, "STRIP", STRIP);
    const bool ok = survey(&self, rows) && gather_in_slices(&self, rows);
    gf_bytes_free(&self.fetched);
    return ok;
}
