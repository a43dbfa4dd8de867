#include "codec/metadata/photoshop.h"

#include <md5.h>

#include "base/integers.h"
#include "codec/metadata/preview.h"

/* The numbers of resources. */
enum {
    RESOLUTION = 1005,
    WORKING_PATH = 1025,
    IPTC = 1028,
    GUIDES = 1032,
    OLD_THUMBNAIL = 1033,
    THUMBNAIL = 1036,
    SLICES = 1050,
    EXIF_COPY = 1058,
    XMP_COPY = 1060,
    IPTC_DIGEST = 1061,
    FIRST_PATH = 2000,
    CLIPPING_PATH = 2999,
};

enum {
    NAME_OFFSET = 6
};

/* A signature, a number, a name and the data, the last two padded to even lengths. */
typedef struct {
    uint8_t *start;
    size_t header_size;
    uint32_t number;
    uint8_t *data;
    size_t size;
} resource;

/* Copies resources onto themselves, leaving out those that are not kept. */
typedef struct {
    gf_bytes *kept;
    gf_span rest;
} compactor;

static compactor begin(gf_bytes *resources)
{
    const compactor self = {resources, gf_span_of(resources)};
    resources->size = 0;
    return self;
}

/* False at the end, or at damage. */
static bool next_resource(compactor *self, resource *next)
{
    const gf_span rest = self->rest;
    if (rest.size <= NAME_OFFSET || rest.data[0] == 0)
        return false;
    const size_t header = NAME_OFFSET + gf_round_up(1 + (size_t)rest.data[NAME_OFFSET], 2) + 4;
    if (header > rest.size || gf_load_be32(rest.data + header - 4) > rest.size - header)
        return false;
    uint8_t *start = self->kept->data + (rest.data - self->kept->data);
    *next = (resource){start, header, gf_load_be16(start + 4), start + header,
                       gf_load_be32(start + header - 4)};
    self->rest = gf_span_after(rest, header + gf_round_up(next->size, 2));
    return true;
}

/* The data may have shrunk. */
static void keep(compactor *self, const resource *one)
{
    gf_bytes *kept = self->kept;
    const bool has_room = self->rest.size || one->data + one->size < kept->data + kept->capacity;
    gf_store_be32(one->data - 4, (uint32_t)one->size);
    memmove(kept->data + kept->size, one->start, one->header_size + one->size);
    kept->size += one->header_size + one->size;
    if (one->size % 2 && has_room)
        kept->data[kept->size++] = 0;
}

static bool is_copy(const resource *one)
{
    return one->number >= EXIF_COPY && one->number <= XMP_COPY;
}

void gf_photoshop_remove_previews(gf_bytes *resources, gf_loss_list *losses)
{
    compactor self = begin(resources);
    for (resource next; next_resource(&self, &next);) {
        const gf_span data = {next.data, next.size};
        if (next.number != OLD_THUMBNAIL && next.number != THUMBNAIL && !gf_holds_picture(data) &&
            !(next.number == XMP_COPY && gf_span_contains(data, GF_LITERAL("/9j/"))))
            keep(&self, &next);
    }
    if (self.rest.size && self.rest.data[0] != 0)
        gf_lose(losses, "damaged Photoshop data");
}

/* A dataset is a marker, its record, its number, a length and the data. Returns the new size. */
static size_t remove_places(uint8_t *iptc, size_t size)
{
    /* Of record 2: the content's location, city, sublocation, state and country. */
    static const uint8_t PLACES[] = {26, 27, 90, 92, 95, 100, 101};
    size_t kept = 0;
    for (size_t at = 0, length; at < size; at += length) {
        const uint8_t *dataset = iptc + at;
        const bool known = size - at >= 5 && dataset[0] == 0x1C;
        length = known ? 5 + gf_load_be16(dataset + 3) : 1;
        /* A length from 32768 up is that of a longer length, which is always four bytes. */
        if (length > 5 + INT16_MAX && size - at >= 9)
            length = 9 + (size_t)gf_load_be32(dataset + 5);
        length = gf_min_size(length, size - at);
        if (known && dataset[1] == 2 && memchr(PLACES, dataset[2], sizeof PLACES))
            continue;
        memmove(iptc + kept, dataset, length);
        kept += length;
    }
    return kept;
}

static void digest_of(const resource *one, uint8_t digest[MD5_DIGEST_LENGTH])
{
    MD5_CTX context;
    MD5Init(&context);
    MD5Update(&context, one->data, one->size);
    MD5Final(digest, &context);
}

void gf_photoshop_remove_location(gf_bytes *resources)
{
    uint8_t before[MD5_DIGEST_LENGTH] = {0}, after[MD5_DIGEST_LENGTH] = {0};
    compactor self = begin(resources);
    for (resource next; next_resource(&self, &next);) {
        if (next.number == IPTC) {
            digest_of(&next, before);
            next.size = remove_places(next.data, next.size);
            digest_of(&next, after);
        }
        if (!is_copy(&next))
            keep(&self, &next);
    }
    /* A digest that no longer matches would tell readers to prefer IPTC to XMP. */
    self = begin(resources);
    for (resource next; next_resource(&self, &next); keep(&self, &next))
        if (next.number == IPTC_DIGEST && next.size == sizeof before &&
            memcmp(next.data, before, sizeof before) == 0)
            memcpy(next.data, after, sizeof after);
}

void gf_photoshop_follow(gf_bytes *resources, const gf_geometry *geometry, gf_loss_list *losses)
{
    enum {
        RESOLUTION_SIZE = 16, /* half for each axis */
        GRID_SIZE = 16,       /* what comes before the guides */
    };
    compactor self = begin(resources);
    for (resource next; next_resource(&self, &next);) {
        const uint32_t number = next.number;
        const bool is_path =
            number == WORKING_PATH || (number >= FIRST_PATH && number <= CLIPPING_PATH);
        if (number == RESOLUTION && next.size == RESOLUTION_SIZE && gf_geometry_swaps(geometry))
            gf_swap_bytes(next.data, next.data + RESOLUTION_SIZE / 2, RESOLUTION_SIZE / 2);
        /* Paths count in fractions of the picture. Photoshop gives every file a slice for the
         * whole, and makes it anew. */
        if (is_path && gf_geometry_moves(geometry))
            gf_lose(losses, "Photoshop's paths");
        else if (number == GUIDES && next.size > GRID_SIZE)
            gf_lose(losses, "Photoshop's guides");
        else if (is_copy(&next))
            gf_lose(losses, "Photoshop's copy of EXIF or XMP");
        else if (number != SLICES)
            keep(&self, &next);
    }
}

gf_span gf_photoshop_iptc(gf_bytes *resources)
{
    compactor self = {resources, gf_span_of(resources)};
    for (resource next; next_resource(&self, &next);)
        if (next.number == IPTC)
            return (gf_span){next.data, next.size};
    return (gf_span){NULL, 0};
}

bool gf_photoshop_wrap_iptc(gf_span iptc, gf_bytes *resources, gf_error *error)
{
    uint8_t header[12] = {'8', 'B', 'I', 'M'};
    gf_store_be16(header + 4, IPTC);
    gf_store_be32(header + 8, (uint32_t)iptc.size);
    return gf_bytes_append(resources, header, sizeof header, error) &&
           gf_append_span(resources, iptc, error) &&
           gf_bytes_append(resources, "", iptc.size % 2, error);
}
