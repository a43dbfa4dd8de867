/* Drives select.cl, which explains the two methods. */
#include "base/integers.h"
#include "opencl/launch.h"

enum {
    DEAL = 4, /* as in select.cl */
    /* Prime numbers of deals, so that no image width sends a column to few buckets. */
    MANY_BUCKETS = DEAL * 1021,
    FEW_BUCKETS = DEAL * 31,
    MOST_CELLS_PER_BUCKET = 128,
    PIXELS_PER_CELL = 16, /* at least */
    DIGIT_BITS = 11,
    DIGITS = 1 << DIGIT_BITS,
    /* Bounds the table of --distinct, which takes up to 32 bytes a pixel. */
    MOST_DISTINCT_PIXELS = 4 << 20,
    GROUP = 128,
    SCANNING_GROUPS = 1024,
};

/* What each of the queue's temporaries holds. */
enum {
    TABLE,
    CELLS,
    BUCKET_MAXIMA,
    THRESHOLD,
    CANDIDATES,
    HITS,
    COUNTS, /* of candidates, or the histogram */
};

typedef struct {
    gf_cl_queue *queue;
    const gf_pass *pass;
    const gf_surface *from;
    gf_cl_program program;
    size_t group;
    size_t pixels;
    cl_uint k;
    cl_uint4 indices;
    int table_bits;
    gf_hit *hits; /* room for k */
} selection;

#define BUFFER(role) GF_CL_MEMORY(self->queue->temporary[role].memory)
#define PICTURE                                                                                    \
    GF_CL_SURFACE(self->from, 0), GF_CL_INT(self->pass->width), GF_CL_INT(self->from->rows),       \
        {&self->indices, sizeof self->indices}, GF_CL_FLOAT(gf_hidden_alpha(self->pass)),          \
        BUFFER(TABLE), GF_CL_INT(self->table_bits)

static bool reserve(const selection *self, int role, size_t size)
{
    return gf_cl_reserve(self->queue, &self->queue->temporary[role], size, self->pass->error);
}

static bool fill(const selection *self, int role, cl_uint word, size_t size)
{
    return gf_cl_fill(self->queue, &self->queue->temporary[role], word, size, self->pass->error);
}

/* Fetches how many pixels were found, and with that the first k of HITS, whatever they hold. */
static bool fetch_hits(const selection *self, cl_uint *found)
{
    const gf_cl_buffer *buffers = self->queue->temporary;
    const gf_cl_readout parts[] = {{buffers[COUNTS].memory, found, sizeof *found},
                                   {buffers[HITS].memory, self->hits, self->k * sizeof(gf_hit)}};
    return gf_cl_read_buffers(self->queue, parts, 2, self->pass->error);
}

static bool run_groups(const selection *self, size_t groups, gf_cl_launch *launch)
{
    launch->items[0] = groups * self->group;
    launch->group[0] = self->group;
    launch->items[1] = launch->group[1] = 1;
    launch->needs_group = true;
    return gf_cl_run(self->queue, self->pass, &self->program, launch);
}

/* For the kernels that stride over the whole picture. */
static bool scan(const selection *self, gf_cl_launch *launch)
{
    const size_t groups = gf_divide_up(self->pixels, self->group * DEAL * 8);
    return run_groups(self, gf_min_size(groups, SCANNING_GROUPS), launch);
}

static bool note_first_indices(selection *self)
{
    /* At most half full, even with every key different. 8-bit colours have fewer keys than 2^22. */
    const size_t keys =
        self->from->sample == GF_U8 ? gf_min_size(self->pixels, 1 << 22) : self->pixels;
    self->table_bits = 1;
    while ((size_t)1 << self->table_bits < 2 * keys)
        self->table_bits++;
    return fill(self, TABLE, ~0U, sizeof(cl_uint2) << self->table_bits) &&
           scan(self, &(gf_cl_launch){.kernel = "note_first_indices", .arguments = {PICTURE}});
}

/* With k at a quarter of the buckets, random pixels give about 1.15 k candidates. Returns 0 where k
 * is too large for this method. */
static cl_uint count_buckets(const selection *self)
{
    const bool is_small =
        self->pixels <= (size_t)FEW_BUCKETS * MOST_CELLS_PER_BUCKET * PIXELS_PER_CELL;
    if (is_small && self->k <= FEW_BUCKETS / 4)
        return FEW_BUCKETS;
    return !is_small && self->k <= MANY_BUCKETS / 4 ? MANY_BUCKETS : 0;
}

/* Fetches the best k, unless `candidates` comes back above half the buckets. */
static bool select_by_buckets(const selection *self, cl_uint buckets, cl_uint *candidates)
{
    const cl_uint room = buckets / 2;
    const cl_uint per_bucket = (cl_uint)gf_min_size(
        gf_divide_up(self->pixels, (size_t)buckets * PIXELS_PER_CELL), MOST_CELLS_PER_BUCKET);
    const cl_uint cells = buckets * per_bucket;
    if (!reserve(self, CELLS, cells * sizeof(cl_ulong)) ||
        !reserve(self, BUCKET_MAXIMA, buckets * sizeof(cl_ulong)) ||
        !reserve(self, THRESHOLD, sizeof(cl_ulong)) || !reserve(self, COUNTS, sizeof(cl_uint)) ||
        !reserve(self, CANDIDATES, room * sizeof(gf_hit)))
        return false;
    gf_cl_launch cell_maxima = {.kernel = "cell_maxima",
                                .arguments = {PICTURE, BUFFER(CELLS), GF_CL_UINT(cells)}};
    gf_cl_launch bucket_maxima = {.kernel = "bucket_maxima",
                                  .arguments = {BUFFER(CELLS), GF_CL_UINT(per_bucket),
                                                BUFFER(BUCKET_MAXIMA), GF_CL_UINT(buckets),
                                                BUFFER(COUNTS), BUFFER(THRESHOLD)}};
    gf_cl_launch find_threshold = {
        .kernel = "find_threshold",
        .arguments = {BUFFER(BUCKET_MAXIMA), GF_CL_UINT(self->k), BUFFER(THRESHOLD)}};
    gf_cl_launch gather_cells = {
        .kernel = "gather_cells",
        .arguments = {PICTURE, BUFFER(CELLS), GF_CL_UINT(cells), BUFFER(BUCKET_MAXIMA),
                      BUFFER(THRESHOLD), BUFFER(CANDIDATES), GF_CL_UINT(room), BUFFER(COUNTS)}};
    gf_cl_launch order_hits = {
        .kernel = "order_hits",
        .arguments = {BUFFER(CANDIDATES), BUFFER(COUNTS), GF_CL_UINT(self->k), BUFFER(HITS)}};
    return run_groups(self, gf_divide_up(cells / DEAL, self->group), &cell_maxima) &&
           run_groups(self, gf_divide_up(buckets, self->group), &bucket_maxima) &&
           run_groups(self, buckets, &find_threshold) && run_groups(self, buckets, &gather_cells) &&
           run_groups(self, room, &order_hits) && fetch_hits(self, candidates);
}

/* Narrows the range that holds the k-th rank, until all of its pixels are wanted. */
static bool find_least_rank(const selection *self, cl_ulong *least)
{
    cl_uint wanted = self->k; /* from within the range */
    cl_ulong most = ~(cl_ulong)0;
    *least = 0;
    for (int shift = 64 / DIGIT_BITS * DIGIT_BITS; shift >= 0; shift -= DIGIT_BITS) {
        cl_uint counts[DIGITS];
        if (!fill(self, COUNTS, 0, sizeof counts) ||
            !scan(self, &(gf_cl_launch){.kernel = "count_digits",
                                        .arguments = {PICTURE, GF_CL_VALUE(cl_ulong, *least),
                                                      GF_CL_VALUE(cl_ulong, most), GF_CL_INT(shift),
                                                      BUFFER(COUNTS)}}) ||
            !gf_cl_read_buffers(
                self->queue,
                &(gf_cl_readout){self->queue->temporary[COUNTS].memory, counts, sizeof counts}, 1,
                self->pass->error))
            return false;
        cl_ulong digit = DIGITS - 1;
        for (; digit > 0 && counts[digit] < wanted; digit--)
            wanted -= counts[digit];
        *least |= digit << shift;
        most = *least | (((cl_ulong)1 << shift) - 1);
        if (counts[digit] <= wanted)
            break;
    }
    return true;
}

static bool select_by_radix(const selection *self, cl_uint *found)
{
    cl_ulong least = 0;
    return find_least_rank(self, &least) && fill(self, COUNTS, 0, sizeof *found) &&
           scan(self,
                &(gf_cl_launch){.kernel = "gather_all",
                                .arguments = {PICTURE, GF_CL_VALUE(cl_ulong, least), BUFFER(HITS),
                                              GF_CL_UINT(self->k), BUFFER(COUNTS)}}) &&
           fetch_hits(self, found);
}

static bool select_slice(gf_lane *lane, const gf_pass *pass, const gf_top_request *request,
                         const gf_surface *from, gf_index_map indices, size_t group, gf_hits *hits)
{
    selection self = {.queue = gf_cl_queue_of(lane),
                      .pass = pass,
                      .from = from,
                      .program = gf_cl_program_for("select.cl", pass, from->sample, GF_F32),
                      .group = group,
                      .pixels = (size_t)pass->width * (size_t)from->rows,
                      /* Indices fit in 32 bits, so arithmetic that wraps arrives at them. */
                      .indices = {{(cl_uint)indices.origin, (cl_uint)indices.step_x,
                                   (cl_uint)indices.step_y, request->darkest ? ~0U : 0}}};
    self.k = (cl_uint)gf_min_size(request->count, self.pixels);
    gf_cl_define(&self.program, "GROUP", (int)self.group);
    gf_cl_define(&self.program, "MOST_CELLS_PER_BUCKET", MOST_CELLS_PER_BUCKET);
    gf_cl_define(&self.program, "DIGITS", DIGITS);
    gf_cl_define(&self.program, "DISTINCT", request->distinct);

    if (!gf_hits_reserve(hits, self.k, pass->error))
        return false;
    self.hits = hits->items + hits->count;
    const cl_uint buckets = count_buckets(&self);
    cl_uint found = CL_UINT_MAX;
    if (!reserve(&self, HITS, self.k * sizeof(gf_hit)) ||
        (request->distinct && !note_first_indices(&self)) ||
        (buckets > 0 && !select_by_buckets(&self, buckets, &found)) ||
        (found > buckets / 2 && !select_by_radix(&self, &found)))
        return false;

    hits->count += gf_min_size(found, self.k);
    if (hits->count > 2 * request->count)
        gf_hits_cut(hits, request);
    return true;
}

bool gf_cl_select(gf_lane *lane, const gf_pass *pass, const gf_top_request *request,
                  const gf_surface *from, gf_index_map indices, gf_hits *hits)
{
    const int at_once =
        request->distinct ? gf_max(MOST_DISTINCT_PIXELS / pass->width, 1) : from->rows;
    size_t group = gf_min_size(GROUP, gf_cl_queue_of(lane)->device->info.max_group);
    gf_surface slice = *from;
    for (int y = 0; y < from->rows; y += at_once) {
        slice.rows = gf_min(at_once, from->rows - y);
        while (!select_slice(lane, pass, request, &slice, indices, group, hits))
            if (!gf_cl_retry_smaller(&group, pass->error))
                return false;
        slice.offset += at_once * slice.pitch;
        indices.origin += at_once * indices.step_y;
    }
    return true;
}
