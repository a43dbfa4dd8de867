#include "base/cgroup.h"

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/integers.h"

/* Reads one group's own limit from its folder, or gives SIZE_MAX. */
typedef size_t limit_reader(const char *folder, int version);

static FILE *open_in(const char *folder, const char *name)
{
    char path[PATH_MAX];
    return snprintf(path, sizeof path, "%s/%s", folder, name) < PATH_MAX ? fopen(path, "re") : NULL;
}

/* The file's first number, or its second. 0 if there is none, as for "max" and -1: no limit. */
static size_t read_number(const char *folder, const char *name, bool second)
{
    FILE *file = open_in(folder, name);
    if (!file)
        return 0;
    char line[64];
    const long long number = fgets(line, sizeof line, file)
                                 ? strtoll(second ? strchrnul(line, ' ') : line, NULL, 10)
                                 : 0;
    fclose(file);
    return number > 0 && (unsigned long long)number < SIZE_MAX ? (size_t)number : 0;
}

static size_t read_cpus(const char *folder, int version)
{
    const size_t quota = read_number(folder, version == 1 ? "cpu.cfs_quota_us" : "cpu.max", false);
    if (quota == 0)
        return SIZE_MAX;
    const size_t period = version == 1 ? read_number(folder, "cpu.cfs_period_us", false)
                                       : read_number(folder, "cpu.max", true);
    return period ? gf_divide_up(quota, period) : SIZE_MAX;
}

static size_t read_memory(const char *folder, int version)
{
    const size_t bytes =
        read_number(folder, version == 1 ? "memory.limit_in_bytes" : "memory.max", false);
    return bytes ? bytes : SIZE_MAX;
}

/* Slurm and systemd set the limit on an ancestor of the process's own group. A container may have
 * its own group mounted as the top, so that only the last step finds a folder. */
static size_t limit_along(const char *root, const char *hierarchy, const char *group,
                          limit_reader *read)
{
    char folder[PATH_MAX];
    const int length =
        snprintf(folder, sizeof folder, "%s/sys/fs/cgroup/%s%s", root, hierarchy, group);
    if (length >= PATH_MAX)
        return SIZE_MAX;
    const int version = *hierarchy ? 1 : 2;
    char *below_top = folder + length - strlen(group);
    size_t limit = strcmp(group, "/") != 0 ? read(folder, version) : SIZE_MAX;
    for (char *slash; (slash = strrchr(below_top, '/'));) {
        *slash = '\0';
        limit = gf_min_size(limit, read(folder, version));
    }
    return limit;
}

static bool lists(char *names, const char *wanted)
{
    for (const char *name; (name = strsep(&names, ","));)
        if (strcmp(name, wanted) == 0)
            return true;
    return false;
}

/* Each line is "NUMBER:CONTROLLER,...:GROUP". Version 2 has one hierarchy and names no controller.
 * Version 1 has a folder or a link for each controller. */
static size_t least_limit(const char *root, const char *controller, limit_reader *read)
{
    size_t limit = SIZE_MAX;
    FILE *file = open_in(root, "proc/self/cgroup");
    if (!file)
        return limit;
    for (char line[PATH_MAX]; fgets(line, sizeof line, file);) {
        line[strcspn(line, "\n")] = '\0';
        char *group = line;
        strsep(&group, ":");
        char *controllers = strsep(&group, ":");
        if (!group)
            continue;
        const char *hierarchy = *controllers ? controller : "";
        if (lists(controllers, hierarchy))
            limit = gf_min_size(limit, limit_along(root, hierarchy, group, read));
    }
    fclose(file);
    return limit;
}

size_t gf_cgroup_cpu_limit(const char *root)
{
    return least_limit(root, "cpu", read_cpus);
}

size_t gf_cgroup_memory_limit(const char *root)
{
    return least_limit(root, "memory", read_memory);
}
