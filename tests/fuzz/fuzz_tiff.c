#include "fuzzer.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    convert_file((gf_span){data, size}, GF_FORMAT_TIFF, GF_FORMAT_TIFF);
    return 0;
}
