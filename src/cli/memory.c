#include "cli/memory.h"

#include <sys/resource.h>
#include <unistd.h>

#include "base/cgroup.h"
#include "base/integers.h"

size_t default_memory_budget(void)
{
    size_t limit = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    struct rlimit address_space;
    if (getrlimit(RLIMIT_AS, &address_space) == 0 && address_space.rlim_cur < limit)
        limit = (size_t)address_space.rlim_cur;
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
