/* Checksums would stop nearly every mutation, so each input is also tried with them put right. */
#include "codec/png/deflate.h"
#include "codec/png/png.h"
#include "fuzzer.h"

/* With `store`, the content of an IDAT chunk is taken for rows and wrapped in a stream. */
static bool repair(gf_span input, bool store, gf_bytes *file, gf_error *error)
{
    bool ok = gf_append_span(file, GF_PNG_SIGNATURE, error);
    for (gf_span rest = gf_span_after(input, GF_PNG_SIGNATURE.size); ok && rest.size >= 8;) {
        const char *type = (const char *)rest.data + 4;
        const gf_span data = gf_span_first(gf_span_after(rest, 8), gf_load_be32(rest.data));
        const size_t start = file->size;
        ok = gf_png_begin_chunk(file, type, error);
        if (store && memcmp(type, "IDAT", 4) == 0) {
            ok = ok && gf_deflate_at(&(gf_deflater){0}, data, 0, file, error);
        } else {
            ok = ok && gf_append_span(file, data, error);
        }
        ok = ok && gf_png_end_chunk(file, start, error);
        rest = gf_span_after(rest, data.size + GF_PNG_CHUNK_OVERHEAD);
    }
    return ok;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const gf_span input = {data, size};
    convert_file(input, GF_FORMAT_PNG, GF_FORMAT_PNG);
    for (int store = 0; store < 2; store++) {
        gf_bytes file = {0};
        gf_error error;
        if (repair(input, store, &file, &error))
            convert_file(gf_span_of(&file), GF_FORMAT_PNG, GF_FORMAT_PNG);
        gf_bytes_free(&file);
    }
    return 0;
}
