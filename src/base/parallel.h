/* Threads for the length of one call. */
#ifndef GF_PARALLEL_H
#define GF_PARALLEL_H

/* The CPUs that this process may use, by its affinity mask and its cgroup's quota. */
int gf_available_cpus(void);

/* Runs `work` on up to `threads` threads, the caller's among them as number 0, and waits for all.
 * Fewer may start, so `work` must take its tasks from a shared counter. Each runs with the default
 * floating-point environment, whatever rounding or flushing the caller has set. */
void gf_run_threads(int threads, void (*work)(void *context, int thread), void *context);

#endif
