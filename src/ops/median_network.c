/* The pixels that all of a tile's windows contain, its core, are sorted once. The tile is then
 * halved again and again, and each half merges in the strip that its own core gains. After every
 * merge, the values too low or too high to be any window's median are dropped. (Adams, "Fast median
 * filters using separable sorting networks"; Sugy, "A fast parallel median filtering algorithm
 * using hierarchical tiling".) */
#include "ops/median_network.h"

#include <stdlib.h>
#include <string.h>

#include "base/image.h"
#include "base/integers.h"

enum {
    LONGEST_LIST = GF_LARGEST_NETWORK * GF_LARGEST_NETWORK,
    MOST_PARTS = 512,
    MOST_LISTED = 4096,
};

/* Every `stride`th value from `first` on, in ascending order. */
typedef struct {
    const uint16_t *first;
    int count;
    ptrdiff_t stride;
} list;

typedef struct {
    gf_median_network *network;
    int size;
    int tile_width;
    /* The parts of the input that are sorted already, and their values. */
    int part_count;
    gf_rectangle parts[MOST_PARTS];
    list sorted[MOST_PARTS];
    int listed_count;
    uint16_t listed[MOST_LISTED];
} builder;

static void order(gf_median_network *network, uint16_t a, uint16_t b, uint16_t *to)
{
    to[0] = (uint16_t)gf_exchange_result(network, network->exchange_count);
    to[1] = to[0] + 1;
    network->exchanges[network->exchange_count++] = (gf_exchange){a, b};
}

static list every_other(list whole, int first)
{
    return (list){whole.first + first * whole.stride, (whole.count + 1 - first) / 2,
                  2 * whole.stride};
}

/* Batcher's odd-even merge, for any two lengths. */
static list merge(gf_median_network *network, list a, list b, uint16_t *to)
{
    const int count = a.count + b.count;
    if (a.count == 0 || b.count == 0) {
        const list only = a.count ? a : b;
        for (int i = 0; i < count; i++)
            to[i] = only.first[i * only.stride];
    } else if (count == 2) {
        order(network, *a.first, *b.first, to);
    } else {
        uint16_t room[2][LONGEST_LIST / 2 + 2] = {{0}};
        const list even = merge(network, every_other(a, 0), every_other(b, 0), room[0]);
        const list odd = merge(network, every_other(a, 1), every_other(b, 1), room[1]);
        to[0] = even.first[0];
        for (ptrdiff_t i = 0; 2 * i + 1 < count; i++) {
            if (i < odd.count && i + 1 < even.count)
                order(network, odd.first[i], even.first[i + 1], &to[2 * i + 1]);
            else
                to[2 * i + 1] = i < odd.count ? odd.first[i] : even.first[i + 1];
        }
    }
    return (list){to, count, 1};
}

static void halve(gf_rectangle whole, bool across, gf_rectangle halves[2])
{
    halves[0] = halves[1] = whole;
    if (across) {
        halves[0].width /= 2;
        halves[1].x += halves[0].width;
        halves[1].width -= halves[0].width;
    } else {
        halves[0].height /= 2;
        halves[1].y += halves[0].height;
        halves[1].height -= halves[0].height;
    }
}

/* Rows first, because they are what most parts have in common. */
static list sort(builder *self, gf_rectangle part)
{
    const int count = part.width * part.height;
    if (count == 0)
        return (list){self->listed, 0, 1};
    for (int i = self->part_count - 1; count > 1 && i >= 0; i--)
        if (memcmp(&self->parts[i], &part, sizeof part) == 0)
            return self->sorted[i];

    uint16_t *values = self->listed + self->listed_count;
    self->listed_count += count;
    if (count == 1) {
        *values = (uint16_t)(part.y * (self->tile_width + self->size - 1) + part.x);
        return (list){values, 1, 1};
    }
    gf_rectangle halves[2];
    halve(part, part.height == 1, halves);
    const list first = sort(self, halves[0]);
    const list result = merge(self->network, first, sort(self, halves[1]), values);
    self->parts[self->part_count] = part;
    self->sorted[self->part_count++] = result;
    return result;
}

static gf_rectangle core_of(const builder *self, gf_rectangle tile)
{
    return (gf_rectangle){tile.x + tile.width - 1, tile.y + tile.height - 1,
                          self->size - tile.width + 1, self->size - tile.height + 1};
}

/* What `core` has beyond `inner`, which lacks one strip of it. */
static gf_rectangle strip_of(gf_rectangle core, gf_rectangle inner)
{
    if (core.width > inner.width) {
        core.x += core.x == inner.x ? inner.width : 0;
        core.width -= inner.width;
    } else {
        core.y += core.y == inner.y ? inner.height : 0;
        core.height -= inner.height;
    }
    return core;
}

/* `candidates` are the middle of the tile's sorted core. */
static void find_medians(builder *self, gf_rectangle tile, list candidates)
{
    /* What a window has outside the core can shift its median by as many places as it has values.
     * As many are dropped from the top as from the bottom, so the median stays the median. */
    const gf_rectangle core = core_of(self, tile);
    const int unseen = self->size * self->size - core.width * core.height;
    const int dropped = gf_max((candidates.count - unseen - 1) / 2, 0);
    candidates.first += dropped;
    candidates.count -= 2 * dropped;
    if (unseen == 0) {
        self->network->medians[tile.y * self->tile_width + tile.x] = *candidates.first;
        return;
    }
    gf_rectangle halves[2];
    halve(tile, tile.width > tile.height, halves);
    for (int i = 0; i < 2; i++) {
        uint16_t room[LONGEST_LIST] = {0};
        const list strip = sort(self, strip_of(core_of(self, halves[i]), core));
        find_medians(self, halves[i], merge(self->network, candidates, strip, room));
    }
}

/* Removes the exchanges that only dropped values needed. */
static void prune(gf_median_network *network, int median_count)
{
    bool needed[GF_MOST_NETWORK_VALUES] = {false};
    for (int i = 0; i < median_count; i++)
        needed[network->medians[i]] = true;
    for (int i = network->exchange_count - 1; i >= 0; i--) {
        const int result = gf_exchange_result(network, i);
        needed[result] |= needed[result + 1];
        if (needed[result])
            needed[network->exchanges[i].a] = needed[network->exchanges[i].b] = true;
    }

    uint16_t renumbered[GF_MOST_NETWORK_VALUES] = {0};
    for (int i = 0; i < network->input_count; i++)
        renumbered[i] = (uint16_t)i;
    const int count = network->exchange_count;
    network->exchange_count = 0;
    for (int i = 0; i < count; i++) {
        const gf_exchange old = network->exchanges[i];
        const int result = gf_exchange_result(network, i);
        if (needed[result])
            order(network, renumbered[old.a], renumbered[old.b], &renumbered[result]);
    }
    for (int i = 0; i < median_count; i++)
        network->medians[i] = renumbered[network->medians[i]];
}

gf_median_network *gf_median_network_create(int size, int tile_width, int tile_height,
                                            gf_error *error)
{
    gf_median_network *network = malloc(sizeof *network);
    if (!network) {
        (void)gf_fail_memory(error);
        return NULL;
    }
    network->input_count = (tile_width + size - 1) * (tile_height + size - 1);
    network->exchange_count = 0;
    builder self = {network, size, .tile_width = tile_width};
    const gf_rectangle tile = {0, 0, tile_width, tile_height};
    find_medians(&self, tile, sort(&self, core_of(&self, tile)));
    prune(network, tile_width * tile_height);
    return network;
}
