#include "cpu/window.h"

#include "base/integers.h"

gf_ring gf_ring_take(gf_workspace *workspace, int size, size_t pitch)
{
    const gf_ring ring = {workspace->pointers, size};
    for (int i = 0; i < size; i++, workspace->floats += pitch)
        ring.table[i] = ring.table[size + i] = workspace->floats;
    workspace->pointers = ring.table + (ptrdiff_t)2 * size;
    return ring;
}

static int ring_size(const gf_schedule *schedule)
{
    return schedule->taps->height + schedule->rows - 1;
}

static size_t ring_pitch(const gf_schedule *schedule, int width, int channels)
{
    return gf_scratch_pitch((width + schedule->taps->width - 1) * channels);
}

void gf_window_measure(const gf_schedule *schedule, int width, int channels, gf_tiling *tiling)
{
    const size_t size = (size_t)ring_size(schedule);
    tiling->floats += size * ring_pitch(schedule, width, channels);
    tiling->pointers += 2 * size + (size_t)schedule->step_count;
}

gf_window gf_window_take(gf_workspace *workspace, const gf_bordered *source,
                         const gf_schedule *schedule, int width)
{
    gf_window window = {.source = source, .schedule = schedule};
    window.ring = gf_ring_take(workspace, ring_size(schedule),
                               ring_pitch(schedule, width, source->pass->channels));
    window.sources = workspace->pointers;
    workspace->pointers = window.sources + schedule->step_count;
    return window;
}

void gf_window_correlate(gf_window *window, gf_rectangle tile, gf_destination to)
{
    const gf_schedule *schedule = window->schedule;
    const gf_taps *taps = schedule->taps;
    const gf_bordered *source = window->source;
    const int count = tile.width * source->pass->channels;
    const gf_rectangle last = window->last;
    if (tile.x != last.x || tile.width != last.width || tile.y != last.y + last.height) {
        window->top = tile.y - taps->anchor_y;
        window->loaded = 0;
    }
    window->last = tile;

    const int left = tile.x - taps->anchor_x;
    const int width = tile.width + taps->width - 1;
    for (int y = 0; y < tile.height; y += schedule->rows) {
        const int first = tile.y + y - taps->anchor_y - window->top;
        const int end = first + taps->height - 1 + gf_min(schedule->rows, tile.height - y);
        for (; window->loaded < end; window->loaded++)
            gf_bordered_load(source, left, window->top + window->loaded, width, GF_F32,
                             *gf_ring_rows(&window->ring, window->loaded));
        const gf_patch upcoming =
            gf_patch_of(source->surface, source->pass,
                        (gf_rectangle){left, window->top + end, width, schedule->rows});
        gf_schedule_aim(schedule, gf_ring_rows(&window->ring, first), 0, window->sources);
        gf_schedule_run(schedule, source->loops, window->sources, count, &to, &upcoming);
        to.floats += (size_t)schedule->rows * to.pitch;
    }
}
