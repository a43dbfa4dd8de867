/* Every back end against a double-precision reference and against the others, bit for bit.
 *
 *     test_backends [PATTERN]   runs the tests whose names match, such as '*blur*'
 *     GFILTER_TEST_DEVICE       as --device: opencl (the default), gpu, an index, or cpu for none
 *     GFILTER_TEST_ROUNDS       multiplies the random rounds; above 1, OpenCL runs every kernel */
#include <stdio.h>

#include "backends/groups.h"
#include "backends/trial.h"
#include "support/testing.h"

int main(int argc, char **argv)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    const int failures =
        open_back_ends() ? run_sweeps() + run_operations() + run_faults() + run_diffusion() : 1;
    return close_back_ends() && failures == 0 ? 0 : 1;
}
