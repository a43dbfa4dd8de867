#include "cli/resources.h"

#include <dirent.h>
#include <limits.h>
#include <malloc.h>
#include <pthread.h>
#include <stdint.h>
#include <sys/resource.h>

#include "base/integers.h"
#include "base/parallel.h"

enum {
    /* glibc reserves this for each arena, and gives each thread its own while it can. */
    ARENA_SIZE = 64 << 20,
    /* Images get half of a limit. Arenas get one of these shares, and stacks another. */
    SHARES = 6,
    /* An input, a temporary file and its folder, a golden, the journal twice, and two to spare. */
    DESCRIPTORS_PER_JOB = 8,
    /* For a driver that starts while jobs run, and its cache. */
    DESCRIPTORS_IN_RESERVE = 16,
};

static size_t stack_size(void)
{
    size_t size = 1;
    pthread_attr_t defaults;
    if (pthread_attr_init(&defaults) == 0) {
        pthread_attr_getstacksize(&defaults, &size);
        pthread_attr_destroy(&defaults);
    }
    return size;
}

/* These limits count what is reserved, though hardly any of an arena or a stack is ever touched. */
void fit_address_space(int *threads)
{
    struct rlimit all;
    struct rlimit data;
    if (getrlimit(RLIMIT_AS, &all) != 0 || getrlimit(RLIMIT_DATA, &data) != 0 ||
        (all.rlim_cur == RLIM_INFINITY && data.rlim_cur == RLIM_INFINITY))
        return;
    const size_t share = gf_min_size((size_t)all.rlim_cur, (size_t)data.rlim_cur) / SHARES;
#ifdef M_ARENA_MAX
    mallopt(M_ARENA_MAX, gf_max((int)gf_min_size(share / ARENA_SIZE, INT_MAX), 1));
#endif
    const size_t stacks = gf_max_size(share / stack_size(), 1);
    if (stacks < (size_t)(*threads ? *threads : gf_available_cpus()))
        *threads = (int)stacks;
}

/* Those inherited too. The count is three too high: ".", ".." and the listing's own. */
static size_t count_open_descriptors(void)
{
    size_t count = 0;
    DIR *listing = opendir("/proc/self/fd");
    while (listing && readdir(listing))
        count++;
    if (listing)
        closedir(listing);
    return count;
}

size_t most_open_jobs(void)
{
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) != 0)
        return SIZE_MAX;
    const size_t allowed = (size_t)files.rlim_cur;
    const size_t taken = gf_min_size(count_open_descriptors() + DESCRIPTORS_IN_RESERVE, allowed);
    return gf_max_size((allowed - taken) / DESCRIPTORS_PER_JOB, 1);
}
