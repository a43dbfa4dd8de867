/* The memory budget that a run's jobs share. */
#ifndef CLI_MEMORY_H
#define CLI_MEMORY_H

#include <pthread.h>
#include <stddef.h>

typedef struct {
    size_t budget;
    size_t used;
    size_t set_aside;
    struct memory_request *waiting; /* in input order */
    pthread_mutex_t lock;
    pthread_cond_t changed;
} memory_pool;

#define MEMORY_POOL(bytes)                                                                         \
    {                                                                                              \
        .budget = (bytes), .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER  \
    }

/* What the jobs may share: what the program leaves of `asked`, or for 0, half of what the machine,
 * the control group and the resource limits allow. Call it before any other thread starts. */
size_t settle_memory_budget(size_t asked);

/* Waits until `size` fits. What exceeds the whole budget waits until it is alone. Of the jobs that
 * wait, that of the lowest `task` goes first: small ones then cannot starve a large one, and
 * results do not pile up behind one that is late. */
void memory_take(memory_pool *pool, size_t task, size_t size);
void memory_return(memory_pool *pool, size_t size);

/* Says how much is now held outside any job. */
void memory_set_aside(memory_pool *pool, size_t size);

#endif
