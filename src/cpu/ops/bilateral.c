/* Goes down a strip with the rows under the disc as planes in the cache. */
#include "ops/bilateral.h"

#include "cpu/ops/operation.h"
#include "cpu/simd/planes.h"
#include "cpu/window.h"

enum {
    STRIP = 512, /* pixels */
    NEIGHBOURS_AT_ONCE = 64,
    COST_OF_A_NEIGHBOUR = 7,
};

typedef struct {
    gf_bordered source;
    gf_bilateral filter;
    const gf_surface *to;
    ptrdiff_t pitch;                           /* of a plane */
    int reaches[GF_MOST_BILATERAL_RADIUS + 1]; /* of the disc's rows, from its middle */
} bilateral;

/* Adding 1.5 * 2^23 rounds the exponent to a whole number, and leaves that in the low bits. Moved
 * up to a float's exponent field, they scale the polynomial of what is left. */
INLINE floats power_of_two(floats exponent)
{
    typedef uint32_t bits __attribute__((vector_size(VECTOR_BYTES)));
    static const float coefficients[] = GF_POWER_COEFFICIENTS;
    const floats bounded = at_least(exponent, splat(GF_LEAST_EXPONENT));
    const floats shifted = bounded + 0x1.8p23F;
    const floats fraction = bounded - (shifted - 0x1.8p23F);
    floats power = splat(coefficients[0]);
    UNROLLED
    for (size_t i = 1; i < GF_COUNT_OF(coefficients); i++)
        power = multiply_add(power, fraction, splat(coefficients[i]));
    return (floats)((bits)power + ((bits)shifted << 23));
}

typedef struct {
    floats centre[4];
    floats sums[4];
    floats total;
} mean;

/* The pixels of the disc in row order, for the first pixel of a row. */
typedef struct {
    int count;
    float **pixels;
    float *exponents; /* for their distances */
} disc;

static void list_disc(const bilateral *job, float *const *rows, disc *list)
{
    const int radius = job->filter.radius;
    list->count = 0;
    for (int dy = -radius; dy <= radius; dy++) {
        const int reach = job->reaches[dy < 0 ? -dy : dy];
        for (int dx = -reach; dx <= reach; dx++, list->count++) {
            list->pixels[list->count] = rows[radius + dy] + radius + dx;
            list->exponents[list->count] = (float)(dx * dx + dy * dy) * job->filter.by_distance;
        }
    }
}

INLINE floats exponent_of(int colours, const bilateral *job, const float *neighbour, float by_place,
                          const mean *pixel)
{
    floats unlike = magnitude(pixel->centre[0] - load(neighbour));
    UNROLLED
    for (int c = 1; c < colours; c++)
        unlike += magnitude(pixel->centre[c] - load(neighbour + c * job->pitch));
    return multiply_add(unlike * unlike, splat(job->filter.by_difference), splat(by_place));
}

INLINE void add_neighbour(int colours, int channels, const bilateral *job, const float *neighbour,
                          floats weight, mean *pixel)
{
    floats differences[4];
    UNROLLED
    for (int c = 0; c < colours; c++)
        differences[c] = load(neighbour + c * job->pitch) - pixel->centre[c];
    if (channels > colours) {
        const floats alpha = load(neighbour + colours * job->pitch) * (1 / job->source.pass->white);
        weight *= alpha;
        UNROLLED
        for (int c = 0; c < colours; c++)
            differences[c] = choose(alpha == 0, splat(0), differences[c]);
    }
    UNROLLED
    for (int c = 0; c < colours; c++)
        pixel->sums[c] = multiply_add(weight, differences[c], pixel->sums[c]);
    pixel->total += weight;
}

/* A neighbour's steps all wait for one another. In two loops, a core can overlap more of them. */
INLINE void filter_vector(int colours, int channels, const bilateral *job, disc around, ptrdiff_t x,
                          float *to)
{
    mean pixel = {0};
    UNROLLED
    for (int c = 0; c < channels; c++)
        pixel.centre[c] = load(around.pixels[around.count / 2] + c * job->pitch + x);
    for (int first = 0; first < around.count; first += NEIGHBOURS_AT_ONCE) {
        const int count = gf_min(NEIGHBOURS_AT_ONCE, around.count - first);
        float *const *pixels = around.pixels + first;
        floats exponents[NEIGHBOURS_AT_ONCE];
        for (int i = 0; i < count; i++)
            exponents[i] =
                exponent_of(colours, job, pixels[i] + x, around.exponents[first + i], &pixel);
        for (int i = 0; i < count; i++)
            add_neighbour(colours, channels, job, pixels[i] + x, power_of_two(exponents[i]),
                          &pixel);
    }
    UNROLLED
    for (int c = 0; c < channels; c++)
        store(to + c * job->pitch + x,
              c < colours ? choose(pixel.total > 0, pixel.centre[c] + pixel.sums[c] / pixel.total,
                                   pixel.centre[c])
                          : pixel.centre[c]);
}

INLINE void filter_tile(int colours, int channels, const bilateral *job, gf_rectangle tile,
                        gf_workspace workspace)
{
    const int radius = job->filter.radius;
    const ptrdiff_t row_size = channels * job->pitch;
    const gf_ring ring = gf_ring_take(&workspace, 2 * radius + 1, (size_t)row_size);
    float *pixels = workspace.floats;
    float *results = pixels + row_size;
    disc around = {.pixels = workspace.pointers, .exponents = results + row_size};
    const int top = job->to->top - job->source.surface->top + tile.y - radius;
    for (int y = 0; y < tile.height + 2 * radius; y++) {
        const gf_rectangle entering = {tile.x - radius, top + y, tile.width + 2 * radius, 1};
        load_planes(&job->source, entering, channels, pixels, *gf_ring_rows(&ring, y), job->pitch);
        const int done = y - 2 * radius;
        if (done < 0)
            continue;
        list_disc(job, gf_ring_rows(&ring, done), &around);
        for (ptrdiff_t x = 0; x < tile.width; x += ELEMENTS)
            filter_vector(colours, channels, job, around, x, results);
        store_planes(job->source.loops, job->to,
                     (gf_rectangle){tile.x, tile.y + done, tile.width, 1}, channels, pixels,
                     results, job->pitch);
    }
}

static void run_tile(const void *context, gf_rectangle tile, gf_workspace workspace)
{
    const bilateral job = *(const bilateral *)context; /* which no store can alias */
    FOR_LAYOUT(job.source.pass, filter_tile, &job, tile, workspace);
}

bool GF_FOR_ISA(gf_cpu_bilateral)(gf_lane *lane, const gf_pass *pass, const void *parameters,
                                  const gf_surface *from, const gf_surface *to)
{
    gf_cpu_lane *self = gf_cpu_lane_of(lane);
    bilateral job = {{self->loops, pass, from}, *(const gf_bilateral *)parameters, .to = to};
    const int radius = job.filter.radius;
    for (int dy = 0, reach = radius; dy <= radius; dy++) {
        while (reach * reach + dy * dy > radius * radius)
            reach--;
        job.reaches[dy] = reach;
    }
    const int width = gf_min(STRIP, to->width);
    job.pitch = (ptrdiff_t)gf_scratch_pitch(width + 2 * radius);
    const size_t ring_rows = 2 * (size_t)radius + 1;
    const gf_tiling tiling = {
        .area = {0, 0, to->width, to->rows},
        .tile_width = width,
        .least_rows = 4,
        .cost = COST_OF_A_NEIGHBOUR * 3 * radius * radius,
        .floats = (ring_rows + 2) * (size_t)(pass->channels * job.pitch) + ring_rows * ring_rows,
        .pointers = 2 * ring_rows + ring_rows * ring_rows,
        .run = run_tile,
        .job = &job,
    };
    return gf_run_tiles(self, pass, &tiling);
}
