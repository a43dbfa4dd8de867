#include "codec/metadata/preview.h"

#include "codec/jpeg/jpeg.h"

enum {
    MOST_SEGMENTS = 64
};

/* The length of a run of segments that ends with the start of a scan, else 0. */
static size_t header_size(gf_span bytes)
{
    size_t at = 0;
    for (int i = 0; i < MOST_SEGMENTS && at + 4 <= bytes.size; i++) {
        const int marker = bytes.data[at + 1];
        if (bytes.data[at] != 0xFF || marker < GF_JPEG_SOF0)
            return 0;
        if (marker == GF_JPEG_SOS)
            return at;
        at += marker == 0xFF ? 1 : 2 + gf_load_be16(bytes.data + at + 2);
    }
    return 0;
}

gf_span gf_find_preview(gf_span bytes)
{
    /* Some makers overwrite the first byte, so the search is for the second and third. */
    for (size_t start = 0; start < bytes.size; start++) {
        start += gf_span_find(gf_span_after(bytes, start + 1), GF_LITERAL("\xD8\xFF"));
        const gf_span picture = gf_span_after(bytes, start);
        const size_t header = header_size(gf_span_after(picture, 2));
        if (header == 0)
            continue;
        const size_t scan =
            gf_span_find(gf_span_after(picture, 2 + header), GF_LITERAL("\xFF\xD9"));
        return gf_span_first(picture, 2 + header + scan + 2);
    }
    return (gf_span){NULL, 0};
}
