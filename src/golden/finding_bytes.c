/* A finding as bytes: each structure as it lies in memory, followed by what its pointers lead to,
 * and at the end a hash of it all. One walk serves both ways, so they cannot disagree. */
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "golden/finding.h"

/* Seeds the hash, so that another layout is refused as damage is. Raise it with each change. */
static const uint64_t layout_seed =
    (uint64_t)1 << 32 | sizeof(gf_finding) << 16 | sizeof(gf_report_pictures);

typedef struct {
    gf_bytes *packed; /* NULL when unpacking */
    const uint8_t *next;
    size_t left;
    gf_error *error;
} transfer;

static bool fail_foreign(gf_error *error)
{
    return gf_fail(error, GF_ERROR_ARGUMENT,
                   "an entry is damaged, or from another version of gfilter");
}

static bool carry(transfer *self, void *value, size_t size)
{
    if (self->packed)
        return gf_bytes_append(self->packed, value, size, self->error);
    if (size > self->left)
        return fail_foreign(self->error);
    memcpy(value, self->next, size);
    self->next += size;
    self->left -= size;
    return true;
}

/* Returns the block, or when unpacking a new one, with a NUL behind it. No bytes give NULL. */
static void *carry_block(transfer *self, void *block, size_t *size, bool *ok)
{
    if (!(*ok = *ok && carry(self, size, sizeof *size)) || *size == 0)
        return block;
    if (!self->packed && (*size > self->left || !(block = calloc(*size + 1, 1))))
        *ok = *size > self->left ? fail_foreign(self->error) : gf_fail_memory(self->error);
    *ok = *ok && carry(self, block, *size);
    return block;
}

static char *carry_text(transfer *self, char *text, bool *ok)
{
    return carry_block(self, text, &(size_t){text ? strlen(text) + 1 : 0}, ok);
}

static bool carry_set(transfer *self, gf_picture_set *set)
{
    bool ok = carry(self, &set->view, sizeof set->view);
    for (gf_picture_layer layer = 0; layer < GF_LAYER_COUNT; layer++) {
        gf_encoded_picture *picture = &set->layers[layer];
        ok = ok && carry(self, &picture->format, sizeof picture->format);
        picture->file.data = carry_block(self, picture->file.data, &picture->file.size, &ok);
    }
    return ok;
}

static bool carry_pictures(transfer *self, gf_report_pictures **pictures)
{
    for (;; pictures = &(*pictures)->smaller) {
        size_t until = *pictures ? (*pictures)->until : 0;
        if (!carry(self, &until, sizeof until))
            return false;
        if (until == 0)
            return true;
        if (!*pictures && !(*pictures = calloc(1, sizeof **pictures)))
            return gf_fail_memory(self->error);
        (*pictures)->until = until;
        if (!carry_set(self, &(*pictures)->whole) || !carry_set(self, &(*pictures)->close_up))
            return false;
    }
}

static bool carry_finding(transfer *self, gf_finding *finding)
{
    gf_judgement *judgement = &finding->judgement;
    gf_regions *regions = &judgement->regions;
    bool ok = carry(self, &finding->accepted, sizeof finding->accepted) &&
              carry(self, judgement, offsetof(gf_judgement, regions)) &&
              carry(self, &regions->count, sizeof regions->count);
    size_t size = regions->listed * sizeof *regions->largest;
    regions->largest = carry_block(self, regions->largest, &size, &ok);
    regions->listed = size / sizeof *regions->largest;
    finding->name = carry_text(self, finding->name, &ok);
    finding->golden = carry_text(self, finding->golden, &ok);
    finding->trouble = carry_text(self, finding->trouble, &ok);
    return ok && carry_pictures(self, &finding->pictures);
}

bool gf_finding_pack(const gf_finding *finding, gf_bytes *packed, gf_error *error)
{
    transfer self = {.packed = packed, .error = error};
    gf_finding walked = *finding;
    if (!carry_finding(&self, &walked))
        return false;
    uint64_t hash = XXH3_64bits_withSeed(packed->data, packed->size, layout_seed);
    return carry(&self, &hash, sizeof hash);
}

bool gf_finding_unpack(const void *packed, size_t size, gf_finding *finding, gf_error *error)
{
    uint64_t hash = 0;
    if (!packed || size < sizeof hash)
        return fail_foreign(error);
    transfer self = {.next = packed, .left = size - sizeof hash, .error = error};
    memcpy(&hash, self.next + self.left, sizeof hash);
    return hash == XXH3_64bits_withSeed(packed, self.left, layout_seed)
               ? carry_finding(&self, finding)
               : fail_foreign(error);
}
