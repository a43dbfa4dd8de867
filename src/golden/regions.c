/* Connected components in one pass, by union and find. Each column remembers only its lowest
 * differing pixel: any above it that is still within reach has been joined to it already. */
#include "golden/regions.h"

#include <stdlib.h>

#include "base/bytes.h"
#include "base/integers.h"
#include "golden/compare.h"

typedef struct {
    gf_region region; /* complete only in a root */
    size_t parent;
} component;

typedef struct {
    size_t component;
    int reaches_until; /* the first row that is too far below */
} column_end;

#define NO_COMPONENT SIZE_MAX

static size_t root_of(component *all, size_t index)
{
    while (all[index].parent != index)
        index = all[index].parent = all[all[index].parent].parent;
    return index;
}

static void absorb(gf_region *into, const gf_region *other)
{
    const gf_rectangle a = into->bounds;
    const gf_rectangle b = other->bounds;
    const int left = gf_min(a.x, b.x);
    const int top = gf_min(a.y, b.y);
    into->bounds = (gf_rectangle){left, top, gf_max(a.x + a.width, b.x + b.width) - left,
                                  gf_max(a.y + a.height, b.y + b.height) - top};
    into->differing += other->differing;
}

/* The pixels of one row, from `x` on, that are within reach of each other. */
static gf_region run_from(const uint8_t *row, int x, int y, int width)
{
    gf_region run = {{x, y, 1, 1}, 0};
    for (int at = x; at < gf_min(x + run.bounds.width + GF_REGION_REACH, width); at++) {
        if (row[at] >= GF_MARK_SLIGHTEST) {
            run.bounds.width = at + 1 - x;
            run.differing++;
        }
    }
    return run;
}

/* Joins the run to every component within its reach, or else starts one. */
static bool place_run(const gf_region *run, const column_end *columns, int width,
                      gf_bytes *components, size_t *root, gf_error *error)
{
    component *all = (component *)components->data;
    const gf_rectangle *bounds = &run->bounds;
    const int end = gf_min(bounds->x + bounds->width + GF_REGION_REACH, width);
    *root = NO_COMPONENT;
    for (int x = gf_max(bounds->x - GF_REGION_REACH, 0); all && x < end; x++) {
        if (bounds->y >= columns[x].reaches_until)
            continue;
        const size_t other = root_of(all, columns[x].component);
        if (*root == NO_COMPONENT) {
            *root = other;
            absorb(&all[other].region, run);
        } else if (other != *root) {
            all[other].parent = *root;
            absorb(&all[*root].region, &all[other].region);
        }
    }
    if (*root != NO_COMPONENT)
        return true;
    *root = components->size / sizeof *all;
    return gf_bytes_append(components, &(component){*run, *root}, sizeof *all, error);
}

static bool add_row(const gf_image *marks, int y, column_end *columns, gf_bytes *components,
                    gf_error *error)
{
    const uint8_t *row = gf_image_row(marks, y);
    const int width = marks->layout.width;
    for (int x = 0; x < width;) {
        if (row[x] < GF_MARK_SLIGHTEST) {
            x++;
            continue;
        }
        const gf_region run = run_from(row, x, y, width);
        size_t root = 0;
        if (!place_run(&run, columns, width, components, &root, error))
            return false;
        for (; x < run.bounds.x + run.bounds.width; x++)
            if (row[x] >= GF_MARK_SLIGHTEST)
                columns[x] = (column_end){root, y + GF_REGION_REACH + 1};
    }
    return true;
}

static int largest_first(const void *first, const void *second)
{
    const gf_region *a = &((const component *)first)->region;
    const gf_region *b = &((const component *)second)->region;
    if (a->differing != b->differing)
        return a->differing > b->differing ? -1 : 1;
    return a->bounds.y != b->bounds.y   ? a->bounds.y - b->bounds.y
           : a->bounds.x != b->bounds.x ? a->bounds.x - b->bounds.x
                                        : a->bounds.width - b->bounds.width;
}

static bool list_roots(component *all, size_t count, gf_regions *regions, gf_error *error)
{
    size_t roots = 0;
    for (size_t i = 0; i < count; i++)
        if (all[i].parent == i)
            all[roots++] = all[i];
    if (roots == 0)
        return true;
    qsort(all, roots, sizeof *all, largest_first);
    const size_t listed = gf_min_size(roots, GF_MAX_REGIONS);
    gf_region *largest = malloc(listed * sizeof *largest);
    if (!largest)
        return gf_fail_memory(error);
    for (size_t i = 0; i < listed; i++)
        largest[i] = all[i].region;
    *regions = (gf_regions){largest, listed, roots};
    return true;
}

bool gf_find_regions(const gf_image *marks, gf_regions *regions, gf_error *error)
{
    *regions = (gf_regions){0};
    column_end *columns = calloc((size_t)marks->layout.width, sizeof *columns);
    gf_bytes components = {0};
    bool ok = columns || gf_fail_memory(error);
    for (int y = 0; ok && y < marks->layout.height; y++)
        ok = add_row(marks, y, columns, &components, error);
    ok = ok && list_roots((component *)components.data, components.size / sizeof(component),
                          regions, error);
    gf_bytes_free(&components);
    free(columns);
    return ok;
}
