#include "fuzzer.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    convert_file((gf_span){data, size}, GF_FORMAT_BMP, GF_FORMAT_TGA);
    return 0;
}
