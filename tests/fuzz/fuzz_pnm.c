#include "fuzzer.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    convert_file((gf_span){data, size}, GF_FORMAT_PGM, GF_FORMAT_PPM);
    convert_file((gf_span){data, size}, GF_FORMAT_PFM, GF_FORMAT_PFM);
    return 0;
}
