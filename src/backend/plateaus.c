/* Two crests that touch are equally bright, since neither has a brighter neighbour. So crests that
 * are connected lie on one plateau, and are all of it if their links lead only to each other. A
 * link that is left over leads to a row not yet seen, or to a pixel below something brighter. */
#include "backend/plateaus.h"

#include <math.h>
#include <stdlib.h>

#include "base/integers.h"

typedef struct {
    uint32_t parent; /* towards the one crest that stands for its plateau */
    uint32_t next;   /* in a ring of the plateau's crests */
    uint32_t loose_links;
    bool unfinished;
} member;

typedef struct {
    int y;
    uint32_t first;
    uint32_t end;
} row;

typedef struct {
    const gf_plateau_search *search;
    const gf_crest *crests;
    member *members;
    uint32_t count;
} joining;

static uint32_t root_of(member *members, uint32_t i)
{
    while (members[i].parent != i)
        i = members[i].parent = members[members[i].parent].parent;
    return i;
}

static void join(member *members, uint32_t earlier, uint32_t later, int links)
{
    members[earlier].loose_links -= (uint32_t)links;
    members[later].loose_links -= (uint32_t)links;
    const uint32_t first = root_of(members, earlier);
    const uint32_t second = root_of(members, later);
    if (first == second)
        return;
    members[second].parent = first;
    /* Swapping successors makes one ring of two. */
    const uint32_t next = members[first].next;
    members[first].next = members[second].next;
    members[second].next = next;
}

static int end_of(const gf_crest *crest)
{
    return crest->x + crest->length;
}

static int links_between_rows(const gf_crest *upper, const gf_crest *lower)
{
    int links = 0;
    for (int shift = -1; shift <= 1; shift++)
        links += gf_max(
            gf_min(end_of(upper), end_of(lower) + shift) - gf_max(upper->x, lower->x + shift), 0);
    return links;
}

static void join_row(const joining *self, row above, row current)
{
    const gf_crest *crests = self->crests;
    for (uint32_t i = current.first; i < current.end; i++) {
        if (i > current.first && end_of(&crests[i - 1]) == crests[i].x)
            join(self->members, i - 1, i, 1);
        while (above.first < above.end && end_of(&crests[above.first]) < crests[i].x)
            above.first++;
        for (uint32_t j = above.first; j < above.end && crests[j].x <= end_of(&crests[i]); j++)
            join(self->members, j, i, links_between_rows(&crests[j], &crests[i]));
    }
}

static int compare_rows(const void *a, const void *b)
{
    return ((const row *)a)->y - ((const row *)b)->y;
}

static bool join_all(const joining *self, gf_error *error)
{
    gf_bytes list = {0};
    for (row next = {0}; next.end < self->count;) {
        next = (row){self->crests[next.end].y, next.end, next.end};
        while (next.end < self->count && self->crests[next.end].y == next.y)
            next.end++;
        if (!gf_bytes_append(&list, &next, sizeof next, error)) {
            gf_bytes_free(&list);
            return false;
        }
    }
    row *rows = (row *)list.data;
    const size_t count = rows ? list.size / sizeof *rows : 0;
    if (count > 1)
        qsort(rows, count, sizeof *rows, compare_rows);
    for (size_t i = 0; i < count; i++)
        join_row(self, i > 0 && rows[i - 1].y + 1 == rows[i].y ? rows[i - 1] : (row){0}, rows[i]);
    gf_bytes_free(&list);
    return true;
}

/* The centroid is at `near` plus `rest` over `pixels`. */
typedef struct {
    int64_t pixels;
    int near[2];
    double rest[2];
} centroid;

static centroid centroid_of(const joining *self, uint32_t root)
{
    int64_t pixels = 0;
    int64_t sum_x = 0;
    int64_t sum_y = 0;
    uint32_t i = root;
    do {
        const gf_crest *crest = &self->crests[i];
        const int64_t length = crest->length;
        pixels += length;
        sum_x += length * crest->x + length * (length - 1) / 2;
        sum_y += length * crest->y;
    } while ((i = self->members[i].next) != root);
    return (centroid){pixels,
                      {(int)(sum_x / pixels), (int)(sum_y / pixels)},
                      {(double)(sum_x % pixels), (double)(sum_y % pixels)}};
}

static gf_summit summit_of(const joining *self, uint32_t root)
{
    const centroid centre = centroid_of(self, root);
    const double pixels = (double)centre.pixels;
    gf_summit best = {.crest = &self->crests[root]};
    double least = INFINITY;
    uint32_t earliest = 0;
    uint32_t i = root;
    do {
        const gf_crest *crest = &self->crests[i];
        /* Within a row, only the pixels on either side of the centroid can be nearest. */
        for (int side = 0; side <= 1; side++) {
            const int column = gf_max(gf_min(centre.near[0] + side, end_of(crest) - 1), crest->x);
            const double x = column - centre.near[0];
            const double y = crest->y - centre.near[1];
            /* pixels * distance^2, less a constant: a whole number, so that ties are exact. */
            const double distance =
                pixels * (x * x + y * y) - 2 * (x * centre.rest[0] + y * centre.rest[1]);
            const uint32_t index = gf_index_at(self->search->indices, column, crest->y);
            if (distance < least || (distance == least && index < earliest)) {
                least = distance;
                earliest = index;
                best = (gf_summit){crest,
                                   column,
                                   {(centre.rest[0] - x * pixels) / pixels,
                                    (centre.rest[1] - y * pixels) / pixels}};
            }
        }
    } while ((i = self->members[i].next) != root);
    return best;
}

static bool judge_plateau(const joining *self, uint32_t root, gf_error *error)
{
    const gf_plateau_search *search = self->search;
    bool whole = true;
    uint32_t i = root;
    do {
        if (self->members[i].loose_links == 0)
            continue;
        const int y = self->crests[i].y;
        if (y != search->rows.top && y != search->rows.bottom - 1)
            return true;
        whole = false;
    } while ((i = self->members[i].next) != root);
    self->members[root].unfinished = !whole;
    if (!whole)
        return true;
    const gf_summit summit = summit_of(self, root);
    return search->found(search->context, &summit, error);
}

bool gf_find_plateaus(const gf_plateau_search *search, const gf_bytes *crests, gf_error *error)
{
    joining self = {search, (const gf_crest *)crests->data,
                    .count = (uint32_t)(crests->size / sizeof(gf_crest))};
    if (self.count == 0)
        return true;
    if (!(self.members = malloc(self.count * sizeof *self.members)))
        return gf_fail_memory(error);
    for (uint32_t i = 0; i < self.count; i++) {
        const uint32_t within = 2 * (uint32_t)(self.crests[i].length - 1);
        self.members[i] = (member){i, i, self.crests[i].links - within, false};
    }
    bool ok = join_all(&self, error);
    for (uint32_t i = 0; ok && i < self.count; i++)
        ok = self.members[i].parent != i || judge_plateau(&self, i, error);
    for (uint32_t i = 0; ok && search->unfinished && i < self.count; i++)
        ok = !self.members[root_of(self.members, i)].unfinished ||
             gf_bytes_append(search->unfinished, &self.crests[i], sizeof(gf_crest), error);
    free(self.members);
    return ok;
}
