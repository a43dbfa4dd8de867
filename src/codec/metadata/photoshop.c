#include "codec/metadata/photoshop.h"

#include "base/integers.h"
#include "codec/metadata/preview.h"

enum {
    OLD_THUMBNAIL = 1033,
    THUMBNAIL = 1036,
    XMP_COPY = 1060,
    NAME_OFFSET = 6,
};

/* A signature, a number, a name and the data, the last two padded to even lengths. 0 if damaged. */
static size_t resource_size(gf_span rest)
{
    if (rest.size <= NAME_OFFSET || rest.data[0] == 0)
        return 0;
    const size_t header = NAME_OFFSET + gf_round_up(1 + (size_t)rest.data[NAME_OFFSET], 2) + 4;
    if (header > rest.size)
        return 0;
    const size_t size = gf_load_be32(rest.data + header - 4);
    return size > rest.size - header ? 0 : gf_min_size(header + gf_round_up(size, 2), rest.size);
}

static bool shows_the_picture(gf_span resource)
{
    const uint32_t number = gf_load_be16(resource.data + 4);
    return number == OLD_THUMBNAIL || number == THUMBNAIL || gf_find_preview(resource).size ||
           (number == XMP_COPY && gf_span_contains(resource, GF_LITERAL("/9j/")));
}

bool gf_photoshop_remove_previews(gf_bytes *resources)
{
    gf_span rest = gf_span_of(resources);
    resources->size = 0;
    for (size_t size; (size = resource_size(rest)) != 0; rest = gf_span_after(rest, size)) {
        if (shows_the_picture(gf_span_first(rest, size)))
            continue;
        memmove(resources->data + resources->size, rest.data, size);
        resources->size += size;
    }
    return rest.size == 0 || rest.data[0] == 0;
}

bool gf_photoshop_wrap_iptc(gf_span iptc, gf_bytes *resources, gf_error *error)
{
    uint8_t header[12] = {'8', 'B', 'I', 'M', 4, 4};
    gf_store_be32(header + 8, (uint32_t)iptc.size);
    return gf_bytes_append(resources, header, sizeof header, error) &&
           gf_append_span(resources, iptc, error) &&
           gf_bytes_append(resources, "", iptc.size % 2, error);
}
