/* The native back end, an operation at a time. An argument picks tests by name, with * and ?. */
#include <stdio.h>

#include "cpu/trial.h"

int main(int argc, char **argv)
{
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    for (gf_isa isa = GF_ISA_PORTABLE; isa <= GF_ISA_AVX512; isa++)
        printf(isa <= gf_best_isa() ? "Testing %s\n" : "SKIPPED: %s, which this processor lacks\n",
               gf_isa_name(isa));
    return run_filter_tests() + run_example_tests() + run_opaque_tests() + run_pixel_tests();
}
