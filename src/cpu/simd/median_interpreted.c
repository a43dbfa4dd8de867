/* Medians by a selection network that is too large for the registers, and so gains nothing from
 * being compiled. It runs on vectors of neighbouring samples, so its tile is one pixel wide. */
#include <stdlib.h>

#include "cpu/simd/median.h"
#include "ops/median_network.h"

enum {
    TILE_ROWS = 8,
    CHUNK = 4 * VECTOR_BYTES, /* goes through an exchange at once, to repay decoding it */
};

/* An exchange, with its values as places in the workspace. That starts with the registers, a chunk
 * each. After them come the rows of inputs, whose places move along with the work. */
typedef struct {
    uint32_t a;
    uint32_t b;
    uint32_t lesser;
    uint32_t greater;
} instruction;

typedef struct {
    rank_job job;
    uint32_t pitch;
    uint32_t inputs;
    uint32_t results;
    uint32_t medians[TILE_ROWS];
    int length;
    instruction instructions[GF_MOST_NETWORK_VALUES / 2];

    /* While it is being assembled, for each value: */
    uint16_t last_use[GF_MOST_NETWORK_VALUES];
    uint32_t place[GF_MOST_NETWORK_VALUES];
    uint32_t idle[GF_MOST_NETWORK_VALUES];
} program;

/* Gives each value a register for as long as it lives, and returns the bytes that they take. */
static uint32_t assign_registers(program *self, const gf_median_network *network)
{
    for (int i = 0; i < network->exchange_count; i++) {
        const gf_exchange pair = network->exchanges[i];
        uint16_t *results = &self->last_use[gf_exchange_result(network, i)];
        self->last_use[pair.a] = self->last_use[pair.b] = results[0] = results[1] = (uint16_t)i;
    }
    for (int i = 0; i < TILE_ROWS; i++)
        self->last_use[network->medians[i]] = UINT16_MAX;
    int idle_count = 0;
    uint32_t size = 0;
    for (int i = 0; i < network->exchange_count; i++) {
        const int lesser = gf_exchange_result(network, i);
        const int values[] = {network->exchanges[i].a, network->exchanges[i].b, lesser, lesser + 1};
        /* A result may take an operand's register. One that is never used gives its own back. */
        for (int j = 0; j < 4; j++) {
            for (int made = lesser; j == 2 && made <= lesser + 1; made++) {
                self->place[made] = idle_count > 0 ? self->idle[--idle_count] : size;
                size += self->place[made] == size ? CHUNK : 0;
            }
            if (values[j] >= network->input_count && self->last_use[values[j]] == i)
                self->idle[idle_count++] = self->place[values[j]];
        }
    }
    return size;
}

static void assemble(program *self, const gf_median_network *network, int width)
{
    const int size = 2 * self->job.window.radius + 1;
    self->pitch = (uint32_t)key_pitch(&self->job, width + size - 1);
    self->inputs = assign_registers(self, network);
    self->results = self->inputs + (uint32_t)(TILE_ROWS + size - 1) * self->pitch;
    for (int i = 0; i < network->input_count; i++)
        self->place[i] = self->inputs + (uint32_t)(i / size) * self->pitch +
                         (uint32_t)key_bytes(&self->job, i % size);
    for (int i = 0; i < TILE_ROWS; i++)
        self->medians[i] = self->place[network->medians[i]];
    self->length = network->exchange_count;
    for (int i = 0; i < self->length; i++) {
        const gf_exchange pair = network->exchanges[i];
        const uint32_t *results = &self->place[gf_exchange_result(network, i)];
        self->instructions[i] =
            (instruction){self->place[pair.a], self->place[pair.b], results[0], results[1]};
    }
}

INLINE void interpret(gf_sample type, const program *self, uint8_t *memory, size_t bytes)
{
    const instruction *const end = self->instructions + self->length;
    const uint32_t inputs = self->inputs;
    for (uint8_t *along = memory; along < memory + bytes; along += CHUNK) {
        for (const instruction *next = self->instructions; next < end; next++) {
            const instruction step = *next;
            const uint8_t *a = (step.a < inputs ? memory : along) + step.a;
            const uint8_t *b = (step.b < inputs ? memory : along) + step.b;
            UNROLLED
            for (int at = 0; at < CHUNK; at += VECTOR_BYTES) {
                const octets first = (octets)in_register((floats)load_octets(a + at));
                const octets second = (octets)in_register((floats)load_octets(b + at));
                store_octets(memory + step.lesser + at, lesser_keys(type, first, second));
                store_octets(memory + step.greater + at, greater_keys(type, first, second));
            }
        }
        for (int i = 0; i < TILE_ROWS; i++)
            memcpy(along + self->results + (size_t)i * self->pitch, memory + self->medians[i],
                   CHUNK);
    }
}

static void run_interpreted(const void *context, gf_rectangle tile, gf_workspace workspace)
{
    const program *self = context;
    const rank_job *job = &self->job;
    const int radius = job->window.radius;
    uint8_t *const memory = workspace.pointers;
    for (int top = tile.y; top < tile.y + tile.height; top += TILE_ROWS) {
        const int count = gf_min(TILE_ROWS, tile.y + tile.height - top);
        for (int i = 0; i < count + 2 * radius; i++)
            load_keys(job, tile.x - radius, top - radius + i, tile.width + 2 * radius,
                      workspace.floats, memory + self->inputs + (size_t)i * self->pitch);
        FOR_KEY_TYPE(job->type, interpret, self, memory, key_bytes(job, tile.width));
        for (int i = 0; i < count; i++)
            store_keys(job, memory + self->results + (size_t)i * self->pitch, tile.x, top + i,
                       tile.width, workspace.floats);
    }
}

bool GF_FOR_ISA(gf_median_by_interpreted_network)(gf_lane *lane, const rank_job *job)
{
    gf_error *error = job->source.pass->error;
    gf_median_network *network =
        gf_median_network_create(2 * job->window.radius + 1, 1, TILE_ROWS, error);
    program *self = network ? malloc(sizeof *self) : NULL;
    if (!self) {
        free(network);
        return gf_fail_memory(error);
    }
    gf_tiling tiling = network_tiling(job, TILE_ROWS);
    tiling.run = run_interpreted;
    tiling.job = self;
    self->job = *job;
    assemble(self, network, tiling.tile_width);
    free(network);
    const bool ok = run_on_keys(lane, job, tiling, self->results + (size_t)TILE_ROWS * self->pitch);
    free(self);
    return ok;
}
