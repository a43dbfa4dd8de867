#include "fuzzer.h"
#include "kernel_text/kernel_text.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    for (int libvips = 0; libvips < 2; libvips++) {
        gf_kernel kernel;
        double offset;
        gf_error error;
        if (gf_parse_kernel((const char *)data, size, libvips ? GF_KERNEL_LIBVIPS : GF_KERNEL_ROWS,
                            &kernel, &offset, &error))
            gf_kernel_free(&kernel);
    }
    return 0;
}
