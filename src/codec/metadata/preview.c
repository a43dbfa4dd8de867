#include "codec/metadata/preview.h"

#include "base/integers.h"
#include "codec/jpeg/jpeg.h"

enum {
    MOST_SEGMENTS = 64,
    SMALLEST_PICTURE = 32,
};

gf_jpeg_outline gf_outline_jpeg(gf_span bytes)
{
    gf_jpeg_outline outline = {0};
    size_t at = 2;
    for (int i = 0; i < MOST_SEGMENTS && !outline.size && at + 4 <= bytes.size; i++) {
        const int marker = bytes.data[at + 1];
        if (bytes.data[at] != 0xFF || marker < GF_JPEG_SOF0)
            break;
        const gf_span data = gf_span_after(bytes, at + 4);
        outline.has_exif |= marker == GF_JPEG_APP1 && gf_span_starts(data, GF_JPEG_EXIF);
        if (marker < GF_JPEG_DHT && data.size >= 6) {
            outline.height = (int)gf_load_be16(data.data + 1);
            outline.width = (int)gf_load_be16(data.data + 3);
            outline.components = data.data[5];
        }
        if (marker == GF_JPEG_SOS)
            outline.size = at;
        at += marker == 0xFF ? 1 : 2 + gf_load_be16(bytes.data + at + 2);
    }
    return outline;
}

/* Each is given SMALLEST_PICTURE bytes or more, and returns 0 if they start no such picture. */

static size_t jpeg_size(gf_span bytes)
{
    const size_t header = gf_outline_jpeg(bytes).size;
    return header ? header + gf_span_find(gf_span_after(bytes, header), GF_LITERAL("\xFF\xD9")) + 2
                  : 0;
}

static size_t png_size(gf_span bytes)
{
    return gf_span_find(bytes, GF_LITERAL("IEND")) + 8;
}

/* A texture, as phones keep them: half a byte a pixel in the first version, else up to one. */
static size_t pkm_size(gf_span bytes)
{
    const size_t pixels = (size_t)gf_load_be16(bytes.data + 8) * gf_load_be16(bytes.data + 10);
    const uint32_t type = gf_load_be16(bytes.data + 6);
    const bool known = (bytes.data[4] == '1' || bytes.data[4] == '2') && bytes.data[5] == '0';
    return known ? 16 + (type <= 1 || type == 4 ? pixels / 2 : pixels) : 0;
}

static size_t bmp_size(gf_span bytes)
{
    const uint32_t version = gf_load_le32(bytes.data + 14);
    const bool known = version == 40 || version == 108 || version == 124;
    return known && gf_load_le16(bytes.data + 26) == 1 ? gf_load_le32(bytes.data + 2) : 0;
}

static size_t webp_size(gf_span bytes)
{
    return (size_t)gf_load_le32(bytes.data + 4) + 8;
}

/* The end is a block of no length and a semicolon, which the pixels may hold too: take the last. */
static size_t gif_size(gf_span bytes)
{
    if ((bytes.data[4] != '7' && bytes.data[4] != '9') || bytes.data[5] != 'a' ||
        !memchr(bytes.data, 0, SMALLEST_PICTURE))
        return 0;
    size_t size = bytes.size;
    while (size > SMALLEST_PICTURE && (bytes.data[size - 2] != 0 || bytes.data[size - 1] != ';'))
        size--;
    return size > SMALLEST_PICTURE ? size : bytes.size;
}

typedef struct {
    size_t offset;
    const char *signature;
    size_t (*size)(gf_span bytes);
    const char *in_base64;
} picture_kind;

static const picture_kind KINDS[] = {
    {1, "\xD8\xFF", jpeg_size, "/9j/"}, /* some makers overwrite the first byte */
    {0, "\x89PNG\r\n\x1A\n", png_size, "iVBORw0KGgo"},
    {0, "PKM ", pkm_size, "UEtNID"},
    {0, "BM", bmp_size, NULL},
    {8, "WEBPVP8", webp_size, "UklGR"},
    {0, "GIF8", gif_size, "R0lGOD"},
};

static gf_span find_picture(gf_span bytes, const picture_kind *kind)
{
    for (;; bytes = gf_span_after(bytes, 1)) {
        const gf_span rest = gf_span_after(bytes, kind->offset);
        bytes = gf_span_after(bytes, gf_span_find(rest, gf_span_of_text(kind->signature)));
        if (bytes.size < SMALLEST_PICTURE)
            return (gf_span){NULL, 0};
        const size_t size = kind->size(bytes);
        if (size)
            return gf_span_first(bytes, size);
    }
}

bool gf_holds_picture(gf_span bytes)
{
    for (size_t i = 0; i < GF_COUNT_OF(KINDS); i++)
        if (find_picture(bytes, &KINDS[i]).size)
            return true;
    return false;
}

void gf_blank_pictures(gf_bytes *bytes)
{
    for (size_t i = 0; i < GF_COUNT_OF(KINDS); i++) {
        gf_span rest = gf_span_of(bytes);
        for (gf_span picture; (picture = find_picture(rest, &KINDS[i])).size;) {
            const size_t start = (size_t)(picture.data - bytes->data);
            memset(bytes->data + start, 0, picture.size);
            rest = gf_span_after(gf_span_of(bytes), start + picture.size);
        }
    }
}

bool gf_is_encoded_picture(gf_span text)
{
    for (size_t i = 0; i < GF_COUNT_OF(KINDS); i++)
        if (KINDS[i].in_base64 && gf_span_starts(text, gf_span_of_text(KINDS[i].in_base64)))
            return true;
    return gf_span_starts(text, GF_LITERAL("data:image/"));
}
