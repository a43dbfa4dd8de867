#include "cli/memory.h"

#include <stdint.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/cgroup.h"
#include "base/integers.h"

static size_t resource_limit(int resource)
{
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 ? (size_t)limit.rlim_cur : SIZE_MAX;
}

size_t default_memory_budget(void)
{
    const size_t machine = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    const size_t limit =
        gf_min_size(machine, gf_min_size(resource_limit(RLIMIT_AS), resource_limit(RLIMIT_DATA)));
    return gf_min_size(limit, gf_cgroup_memory_limit("")) / 2;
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
