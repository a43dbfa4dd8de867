#include "base/parallel.h"

#include <fenv.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/integers.h"

/* cpu.max holds "QUOTA PERIOD", or "max PERIOD" where there is no limit. */
static int limit_to_cgroup_quota(int cpus)
{
    FILE *file = fopen("/sys/fs/cgroup/cpu.max", "re");
    if (!file)
        return cpus;
    char line[64];
    if (fgets(line, sizeof line, file)) {
        char *rest = NULL;
        const size_t quota = strtoul(line, &rest, 10);
        const size_t period = strtoul(rest, NULL, 10);
        if (quota > 0 && period > 0)
            cpus = (int)gf_min_size((size_t)cpus, gf_divide_up(quota, period));
    }
    fclose(file);
    return cpus;
}

int gf_available_cpus(void)
{
    cpu_set_t allowed;
    const int cpus = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                         ? CPU_COUNT(&allowed)
                         : (int)sysconf(_SC_NPROCESSORS_ONLN);
    return gf_max(limit_to_cgroup_quota(cpus), 1);
}

typedef struct {
    pthread_t handle;
    void (*work)(void *context, int thread);
    void *context;
    int number;
} helper;

static void *run_helper(void *argument)
{
    const helper *self = argument;
    self->work(self->context, self->number);
    return NULL;
}

void gf_run_threads(int threads, void (*work)(void *context, int thread), void *context)
{
    /* New threads inherit the environment. */
    fenv_t callers;
    fegetenv(&callers);
    fesetenv(FE_DFL_ENV);

    helper *helpers = threads > 1 ? calloc((size_t)threads - 1, sizeof *helpers) : NULL;
    int started = 0;
    for (; helpers && started < threads - 1; started++) {
        helpers[started] = (helper){.work = work, .context = context, .number = started + 1};
        if (pthread_create(&helpers[started].handle, NULL, run_helper, &helpers[started]) != 0)
            break;
    }
    work(context, 0);
    for (int i = 0; i < started; i++)
        pthread_join(helpers[i].handle, NULL);
    free(helpers);

    fesetenv(&callers);
}
