#include "base/parallel.h"

#include <fenv.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/cgroup.h"
#include "base/integers.h"

int gf_available_cpus(void)
{
    cpu_set_t allowed;
    const int cpus = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                         ? CPU_COUNT(&allowed)
                         : (int)sysconf(_SC_NPROCESSORS_ONLN);
    return (int)gf_min_size((size_t)gf_max(cpus, 1), gf_cgroup_cpu_limit(""));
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
