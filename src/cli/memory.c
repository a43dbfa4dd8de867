#include "cli/memory.h"

#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/integers.h"

/* SIZE_MAX if the file is missing or says "max". */
static size_t read_limit(const char *mount, const char *group, const char *name)
{
    char text[PATH_MAX];
    if (snprintf(text, sizeof text, "%s%s/%s", mount, group, name) >= PATH_MAX)
        return SIZE_MAX;
    FILE *file = fopen(text, "re");
    if (!file)
        return SIZE_MAX;
    const size_t limit = fgets(text, sizeof text, file) ? strtoul(text, NULL, 10) : 0;
    fclose(file);
    return limit > 0 ? limit : SIZE_MAX;
}

/* Slurm and systemd set the limit on an ancestor of the process's own group. */
static size_t limit_along(const char *mount, char *group, const char *name)
{
    size_t limit = read_limit(mount, group, name);
    for (char *slash; (slash = strrchr(group, '/'));) {
        *slash = '\0';
        limit = gf_min_size(limit, read_limit(mount, group, name));
    }
    return limit;
}

static size_t cgroup_limit(void)
{
    static const char version_1[] = ":memory:";
    static const char version_2[] = "0::";
    size_t limit = SIZE_MAX;
    FILE *file = fopen("/proc/self/cgroup", "re");
    if (!file)
        return limit;
    for (char line[PATH_MAX]; fgets(line, sizeof line, file);) {
        line[strcspn(line, "\n")] = '\0';
        char *found = strstr(line, version_1);
        if (found)
            limit =
                gf_min_size(limit, limit_along("/sys/fs/cgroup/memory", found + strlen(version_1),
                                               "memory.limit_in_bytes"));
        else if (strncmp(line, version_2, strlen(version_2)) == 0)
            limit = gf_min_size(
                limit, limit_along("/sys/fs/cgroup", line + strlen(version_2), "memory.max"));
    }
    fclose(file);
    return limit;
}

size_t default_memory_budget(void)
{
    size_t limit = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    struct rlimit address_space;
    if (getrlimit(RLIMIT_AS, &address_space) == 0 && address_space.rlim_cur < limit)
        limit = (size_t)address_space.rlim_cur;
    return gf_min_size(limit, cgroup_limit()) / 2;
}

void memory_take(memory_pool *pool, size_t size)
{
    pthread_mutex_lock(&pool->lock);
    const size_t ticket = pool->next_ticket++;
    while (ticket != pool->serving || (pool->used > 0 && pool->used + size > pool->budget))
        pthread_cond_wait(&pool->changed, &pool->lock);
    pool->serving++;
    pool->used += size;
    pthread_cond_broadcast(&pool->changed);
    pthread_mutex_unlock(&pool->lock);
}

void memory_return(memory_pool *pool, size_t size)
{
    pthread_mutex_lock(&pool->lock);
    pool->used -= size;
    pthread_cond_broadcast(&pool->changed);
    pthread_mutex_unlock(&pool->lock);
}
