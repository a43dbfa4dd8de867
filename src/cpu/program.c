#include "cpu/program.h"

#include "base/integers.h"

typedef struct {
    gf_schedule *schedule;
    gf_step *steps;
    gf_segment *segments;
    float *weights;
    int weight_count;
    int run[GF_BLOCK_ROWS]; /* that each result row is in; -1 before its first weight */
} builder;

/* Takes the weights that the sample at (x, y) of the window meets, one for each result row. */
static gf_segment take_weights(builder *build, int x, int y)
{
    const gf_taps *taps = build->schedule->taps;
    gf_segment step = {.steps = 1};
    for (int row = 0; row < build->schedule->rows; row++) {
        const int position = (y - row) * taps->width + x;
        if (y < row || y - row >= taps->height || taps->weights[position] == 0)
            continue;
        build->weights[build->weight_count++] = taps->weights[position];
        step.feeds |= (uint8_t)(1 << row);
        const int run = position / taps->run_length;
        if (build->run[row] >= 0 && build->run[row] != run)
            step.ends_run |= (uint8_t)(1 << row);
        build->run[row] = run;
    }
    return step;
}

/* Going through the window in row order gives each result its weights in row order too. */
static void build_schedule(builder *build, int rows, int channels)
{
    gf_schedule *schedule = build->schedule;
    gf_program *program = &schedule->program;
    schedule->rows = rows;
    schedule->step_count = 0;
    *program = (gf_program){.segments = build->segments, .weights = build->weights};
    build->weight_count = 0;
    for (int row = 0; row < rows; row++)
        build->run[row] = -1;

    for (int y = 0; y < schedule->taps->height + rows - 1; y++)
        for (int x = 0; x < schedule->taps->width; x++) {
            const gf_segment step = take_weights(build, x, y);
            if (!step.feeds)
                continue;
            build->steps[schedule->step_count++] = (gf_step){y, x * channels};
            program->has_runs |= step.ends_run != 0;
            const int count = program->segment_count;
            if (count > 0 && build->segments[count - 1].feeds == step.feeds && !step.ends_run)
                build->segments[count - 1].steps++;
            else
                build->segments[program->segment_count++] = step;
        }
}

/* Blocks lose where few of their steps feed all rows, as in a small or a sparse kernel. */
static bool blocks_pay(const builder *build)
{
    const gf_schedule *schedule = build->schedule;
    const int cycles_in_blocks = 6 * schedule->step_count + 3 * schedule->program.segment_count;
    const int cycles_in_rows = 10 * build->weight_count / GF_BLOCK_ROWS;
    return cycles_in_blocks < cycles_in_rows;
}

bool gf_schedule_taps(gf_schedule *schedule, const gf_taps *taps, bool blocks, const gf_pass *pass,
                      gf_buffer *buffer)
{
    const size_t steps = (size_t)taps->width * (size_t)(taps->height + GF_BLOCK_ROWS - 1);
    const size_t step_size = sizeof(gf_step) + sizeof(gf_segment) + GF_BLOCK_ROWS * sizeof(float);
    if (!gf_buffer_reserve(buffer, steps * step_size, pass->error))
        return false;
    builder build = {.schedule = schedule, .steps = buffer->memory};
    build.segments = (gf_segment *)(build.steps + steps);
    build.weights = (float *)(build.segments + steps);
    *schedule = (gf_schedule){.taps = taps, .steps = build.steps};
    if (blocks)
        build_schedule(&build, GF_BLOCK_ROWS, pass->channels);
    if (!blocks || !blocks_pay(&build))
        build_schedule(&build, 1, pass->channels);
    return true;
}

void gf_schedule_aim(const gf_schedule *schedule, float *const *rows, ptrdiff_t shift,
                     const float **sources)
{
    for (int i = 0; i < schedule->step_count; i++)
        sources[i] = rows[schedule->steps[i].row] + schedule->steps[i].sample + shift;
}

gf_patch gf_patch_of(const gf_surface *surface, const gf_pass *pass, gf_rectangle wanted)
{
    const int x = gf_max(wanted.x, 0);
    const int width = gf_min(wanted.x + wanted.width, pass->width) - x;
    if (wanted.y < 0 || wanted.y >= surface->rows || width <= 0)
        return (gf_patch){0};
    return (gf_patch){gf_surface_at(surface, x, wanted.y), surface->pitch,
                      gf_min(wanted.height, surface->rows - wanted.y),
                      width * pass->channels * (int)gf_sample_size(surface->sample),
                      surface->sample};
}

static void prefetch(const gf_patch *patch, int first, int count)
{
    const int size = (int)gf_sample_size(patch->sample);
    const int end = gf_min((first + count) * size, patch->row_size);
    for (int y = 0; y < patch->rows; y++)
        for (int at = first * size; at < end; at += GF_CACHE_LINE)
            __builtin_prefetch(patch->first + y * patch->pitch + at, 0, 2);
}

void gf_schedule_run(const gf_schedule *schedule, const gf_loops *loops,
                     const float *const *sources, int count, const gf_destination *to,
                     const gf_patch *upcoming)
{
    const gf_patch *target = &to->target;
    const bool rounds_itself = target->sample == GF_U8 && target->rows == schedule->rows &&
                               to->gain == 1 && !schedule->program.has_runs;
    const int stride = schedule->rows == 1 ? 2 * GF_GRAIN : GF_GRAIN;
    for (int first = 0; first < count; first += stride) {
        const int piece = gf_min(stride, count - first);
        prefetch(upcoming, first, piece);
        prefetch(target, first + stride, stride);
        gf_results results = {to->floats + (target->rows ? 0 : first), NULL, (ptrdiff_t)to->pitch};
        if (rounds_itself && piece % GF_GRAIN == 0)
            results = (gf_results){NULL, target->first + first, target->pitch};
        (schedule->rows == 1 ? loops->correlate_row : loops->correlate_block)(
            &schedule->program, sources, first, piece, &results);
        for (int y = 0; results.floats && y < target->rows; y++)
            loops->store(results.floats + y * results.pitch, to->gain, piece, target->sample,
                         target->first + y * target->pitch +
                             first * (ptrdiff_t)gf_sample_size(target->sample));
    }
}
