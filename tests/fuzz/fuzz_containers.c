/* NumPy's header, WebP's chunks and HEIF's boxes. */
#include "codec/external/heif_boxes.h"
#include "fuzzer.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const gf_span file = {data, size};
    gf_reader reader = {.options.first_frame = true};
    gf_error error;
    gf_heif_check_boxes(&reader, file, &error);
    gf_heif_is_tile(file, 2);
    gf_heif_is_turned(file);
    convert_file(file, GF_FORMAT_NPY, GF_FORMAT_WEBP);
    return 0;
}
