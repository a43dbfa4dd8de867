#include "cli/memory.h"

#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/cgroup.h"
#include "base/integers.h"

enum {
    LARGE_BLOCK = 1 << 20,
    /* Code and stacks that come into memory as they are first used. */
    PROGRAM_GROWTH = 4 << 20,
};

static size_t default_memory_budget(void)
{
    size_t limit = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    struct rlimit all;
    struct rlimit data;
    if (getrlimit(RLIMIT_AS, &all) == 0 && getrlimit(RLIMIT_DATA, &data) == 0)
        limit = gf_min_size(limit, gf_min_size((size_t)all.rlim_cur, (size_t)data.rlim_cur));
    return gf_min_size(limit, gf_cgroup_memory_limit("")) / 2;
}

static size_t resident_size(void)
{
    char pages[64] = "";
    FILE *file = fopen("/proc/self/statm", "re");
    const char *resident = file && fgets(pages, sizeof pages, file) ? strchr(pages, ' ') : NULL;
    if (file)
        fclose(file);
    return resident ? strtoul(resident, NULL, 10) * (size_t)sysconf(_SC_PAGESIZE) : 0;
}

/* glibc gives the top of its heap back whenever twice the largest block that it has unmapped is
 * free there. Without a large block to go by, each tiny file of a batch would fault its buffers in
 * again. Setting the threshold instead would stop it from rising further. */
static void keep_small_blocks(void)
{
    void *volatile block = malloc(LARGE_BLOCK);
    free(block);
}

size_t settle_memory_budget(size_t asked)
{
    if (asked == 0) {
        keep_small_blocks();
        return default_memory_budget();
    }
#ifdef M_MMAP_THRESHOLD
    /* glibc would keep freed blocks of up to 32 MiB for the thread that had them, while the budget
     * passes to another. The default budget leaves room for that, and saves the page faults. */
    mallopt(M_MMAP_THRESHOLD, LARGE_BLOCK);
    mallopt(M_TRIM_THRESHOLD, LARGE_BLOCK);
#endif
    const size_t program = resident_size() + PROGRAM_GROWTH;
    return asked - gf_min_size(program, asked / 2);
}

typedef struct memory_request {
    size_t task;
    struct memory_request *next;
} memory_request;

void memory_take(memory_pool *pool, size_t task, size_t size)
{
    pthread_mutex_lock(&pool->lock);
    memory_request **place = &pool->waiting;
    while (*place && (*place)->task < task)
        place = &(*place)->next;
    memory_request request = {task, *place};
    *place = &request;
    while (pool->waiting != &request ||
           (pool->used > 0 && pool->set_aside + pool->used + size > pool->budget))
        pthread_cond_wait(&pool->changed, &pool->lock);
    pool->waiting = request.next;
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

void memory_set_aside(memory_pool *pool, size_t size)
{
    pthread_mutex_lock(&pool->lock);
    pool->set_aside = size;
    pthread_mutex_unlock(&pool->lock);
}
