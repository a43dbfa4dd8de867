/* Medians of 3 x 3 and 5 x 5 by selection networks in registers, on vectors of neighbouring
 * samples. Every loop but the one along the row is unrolled. */
#include "cpu/simd/median.h"

enum {
    TILE_ROWS = 4
};

/* Batcher's odd-even merge of the first `a` keys with the next `b`, each up to 16. They are thought
 * of as the middle of 32, between keys too low and too high to move. */
INLINE void merge(gf_sample type, octets *keys, int a, int b)
{
    UNROLLED
    for (int step = 4; step >= 0; step--) {
        UNROLLED
        for (int i = 0; i < a + b - 1; i++) {
            const int j = i + (1 << step);
            if (j < a + b && (step == 4) != ((i + 16 - a) >> step & 1)) {
                const octets lesser = lesser_keys(type, keys[i], keys[j]);
                keys[j] = greater_keys(type, keys[i], keys[j]);
                keys[i] = lesser;
            }
        }
    }
}

INLINE void sort_row(gf_sample type, int size, const uint8_t *from, size_t pixel, octets *keys)
{
    UNROLLED
    for (int i = 0; i < size; i++)
        keys[i] = load_octets(from + (size_t)i * pixel);
    merge(type, keys, 1, 1);
    merge(type, keys, 2, 1);
    if (size == 5) {
        merge(type, keys + 3, 1, 1);
        merge(type, keys, 3, 2);
    }
}

INLINE void copy_keys(const octets *from, int count, octets *to)
{
    UNROLLED
    for (int i = 0; i < count; i++)
        to[i] = from[i];
}

/* Two windows, one above the other, have all their rows but one in common. Only the middle of those
 * can hold either's median. The compiler drops what is not used, and shares what is repeated.
 * For keys of floats, it returns the greatest. */
INLINE uint32_t select_compiled(gf_sample type, int size, const uint8_t *const *rows, size_t pixel,
                                size_t bytes, uint8_t *const *results)
{
    octets greatest = {0};
    for (size_t next = 0; next < bytes; next += VECTOR_BYTES) {
        const size_t at = vector_within(next, bytes);
        octets sorted[TILE_ROWS + LARGEST_COMPILED - 1][LARGEST_COMPILED];
        UNROLLED
        for (int y = 0; y < TILE_ROWS + size - 1; y++) {
            sort_row(type, size, rows[y] + at, pixel, sorted[y]);
            if (type == GF_F32)
                greatest = greater_keys(type, greatest, sorted[y][size - 1]);
        }
        UNROLLED
        for (int y = 0; y < TILE_ROWS; y++) {
            octets core[LARGEST_COMPILED * (LARGEST_COMPILED - 1)];
            UNROLLED
            for (int i = 0; i < size - 1; i++)
                copy_keys(sorted[(y | 1) + i], size, core + (ptrdiff_t)i * size);
            merge(type, core, size, size);
            if (size == 5) {
                merge(type, core + 10, 5, 5);
                merge(type, core, 10, 10);
            }
            octets last[2 * LARGEST_COMPILED + 1];
            copy_keys(core + size * size / 2 - size, size + 1, last);
            copy_keys(sorted[y % 2 ? y + size - 1 : y], size, last + size + 1);
            merge(type, last, size + 1, size);
            store_octets(results[y] + at, last[size]);
        }
    }
    uint32_t most = 0;
    for (int i = 0; i < ELEMENTS; i++)
        most = (uint32_t)((ints)greatest)[i] > most ? (uint32_t)((ints)greatest)[i] : most;
    return most;
}

static uint32_t select_rows(const rank_job *job, const uint8_t *const *rows, int width,
                            uint8_t *const *results)
{
    const size_t pixel = key_bytes(job, 1);
    const size_t bytes = key_bytes(job, width);
    return job->window.radius == 1
               ? FOR_KEY_TYPE(job->type, select_compiled, 3, rows, pixel, bytes, results)
               : FOR_KEY_TYPE(job->type, select_compiled, 5, rows, pixel, bytes, results);
}

/* From 0 to infinity, the bits of floats are in the order of their keys. So most pictures need no
 * passes to keys and back, which only wait for memory. False if this part does after all. */
static bool run_on_bits(const rank_job *job, gf_rectangle part, gf_workspace workspace,
                        size_t pitch)
{
    const int radius = job->window.radius;
    const int width = part.width + 2 * radius;
    const uint8_t *rows[TILE_ROWS + LARGEST_COMPILED - 1];
    uint8_t *results[TILE_ROWS];
    uint8_t *room = workspace.pointers;
    for (int i = 0; i < TILE_ROWS + 2 * radius; i++, room += pitch) {
        const int x = part.x - radius, y = part.y - radius + i;
        rows[i] = room;
        if (lies_inside(job->source.surface, x, y, width))
            rows[i] = gf_surface_at(job->source.surface, x, y);
        else
            gf_bordered_load(&job->source, x, y, width, GF_F32, room);
    }
    for (int i = 0; i < TILE_ROWS; i++, room += pitch)
        results[i] = i < part.height ? target_at(job, part.x, part.y + i) : room;
    return select_rows(job, rows, part.width, results) <= BITS_OF_INFINITY;
}

static void run_compiled_part(const rank_job *job, gf_rectangle part, gf_workspace workspace,
                              size_t pitch)
{
    const int radius = job->window.radius;
    const uint8_t *rows[TILE_ROWS + LARGEST_COMPILED - 1];
    uint8_t *results[TILE_ROWS];
    uint8_t *room = workspace.pointers;
    /* A vector is read from each pixel of the window, so a short row is copied. */
    const bool is_short = key_bytes(job, part.width) < VECTOR_BYTES;
    for (int i = 0; i < TILE_ROWS + 2 * radius; i++, room += pitch) {
        const int y = part.y - radius + i;
        rows[i] = room;
        if (is_short)
            load_keys(job, part.x - radius, y, part.width + 2 * radius, workspace.floats, room);
        else
            rows[i] =
                find_keys(job, part.x - radius, y, part.width + 2 * radius, workspace.floats, room);
    }
    for (int i = 0; i < TILE_ROWS; i++, room += pitch)
        results[i] =
            i < part.height ? place_for_keys(job, part.x, part.y + i, part.width, room) : room;
    select_rows(job, rows, part.width, results);
    for (int i = 0; i < part.height; i++)
        store_keys(job, results[i], part.x, part.y + i, part.width, workspace.floats);
}

/* The ends of a row go apart, so that its middle needs no border and can be read where it is. */
static void run_compiled(const void *context, gf_rectangle tile, gf_workspace workspace)
{
    const rank_job *job = context;
    const int radius = job->window.radius;
    const int end = tile.x + tile.width;
    const int left = gf_min(gf_max(tile.x, radius), end);
    const int cuts[] = {tile.x, left, gf_max(gf_min(end, job->to->width - radius), left), end};
    const size_t pitch = key_pitch(job, tile.width + 2 * radius);
    bool bits_serve = job->type == GF_F32;
    for (int y = tile.y; y < tile.y + tile.height; y += TILE_ROWS) {
        const int rows = gf_min(TILE_ROWS, tile.y + tile.height - y);
        for (int i = 0; i < 3; i++) {
            const gf_rectangle part = {cuts[i], y, cuts[i + 1] - cuts[i], rows};
            if (bits_serve && key_bytes(job, part.width) >= VECTOR_BYTES) {
                bits_serve = run_on_bits(job, part, workspace, pitch);
                if (bits_serve)
                    continue;
            }
            if (part.width > 0)
                run_compiled_part(job, part, workspace, pitch);
        }
    }
}

bool GF_FOR_ISA(gf_median_by_compiled_network)(gf_lane *lane, const rank_job *job)
{
    const int border = 2 * job->window.radius;
    gf_tiling tiling = network_tiling(job, TILE_ROWS);
    tiling.run = run_compiled;
    tiling.job = job;
    return run_on_keys(lane, job, tiling,
                       (size_t)(2 * TILE_ROWS + border) *
                           key_pitch(job, tiling.tile_width + border));
}
