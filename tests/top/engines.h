/* Runs jobs on each instruction set, and on the device in GFILTER_TEST_DEVICE (as --device;
 * `opencl` by default, `cpu` for none). */
#ifndef TESTS_TOP_ENGINES_H
#define TESTS_TOP_ENGINES_H

#include "support/testing.h"
#include "top/naive.h"

bool same_pixel(const gf_top_pixel *a, const gf_top_pixel *b);
gf_top_pixel grey_hit(int x, int y, float level);
void expect_list(gf_job job, const gf_top_pixel *expected, size_t count);
void expect_naive_list(const gf_job *job, const gf_image *ranked);
void expect_naive_statistics(gf_job job, uint64_t *seed);

/* The whole of main. An argument picks tests by name, with * and ?. */
#define RUN_ON_ENGINES(argc, argv, tests)                                                          \
    finish_engines(start_engines(argc, argv) ? cmocka_run_group_tests(tests, NULL, NULL) : 1)
bool start_engines(int argc, char **argv);
int finish_engines(int failures);

#endif
