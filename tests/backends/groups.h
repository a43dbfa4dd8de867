/* Each returns the number of its tests that failed. */
#ifndef TESTS_GROUPS_H
#define TESTS_GROUPS_H

int run_sweeps(void);
int run_operations(void);
int run_faults(void);
int run_diffusion(void);

#endif
