/* What this process's control groups allow it, under version 1 or 2. */
#ifndef GF_CGROUP_H
#define GF_CGROUP_H

#include <stddef.h>

/* Both give SIZE_MAX where there is no limit. `root` is put before /proc and /sys: "" for this
 * machine's. A fraction of a CPU counts as a whole one. */
size_t gf_cgroup_cpu_limit(const char *root);
size_t gf_cgroup_memory_limit(const char *root);

#endif
