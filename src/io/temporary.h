/* The hidden file in which a new file is written before it gets its name. */
#ifndef GF_TEMPORARY_H
#define GF_TEMPORARY_H

#include <pthread.h>
#include <stdbool.h>
#include <sys/queue.h>
#include <sys/types.h>

#define GF_TEMPORARY_NAME_SIZE 32

typedef struct gf_temporary gf_temporary;

/* A program's temporary files, for it to remove when a signal ends it. */
typedef struct {
    pthread_rwlock_t running; /* shared by all who are changing a folder */
    pthread_mutex_t list_lock;
    LIST_HEAD(, gf_temporary) list;
} gf_temporaries;

/* A signal must not starve behind a stream of writers. */
#define GF_NO_TEMPORARIES                                                                          \
    {                                                                                              \
        .running = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP,                              \
        .list_lock = PTHREAD_MUTEX_INITIALIZER                                                     \
    }

/* For a process that is about to die: waits for the renames under way, removes the files, and lets
 * no more be made. It takes locks, so call it from a thread, not from a signal handler. */
void gf_temporaries_abandon(gf_temporaries *all);

/* Puts off gf_temporaries_abandon. Not to be nested. Both accept NULL. */
void gf_temporaries_hold(gf_temporaries *all);
void gf_temporaries_release(gf_temporaries *all);

struct gf_temporary {
    gf_temporaries *owner; /* may be NULL */
    int folder;
    char name[GF_TEMPORARY_NAME_SIZE]; /* empty while there is no file */
    LIST_ENTRY(gf_temporary) link;
};

/* Given `owner` and `folder`, returns the descriptor of a file that is to become `target`, or -1
 * with errno set. The descriptor must stay open for as long as the file is wanted. */
int gf_temporary_create(gf_temporary *temporary, const char *target, mode_t mode);

/* Where locks do not work, the name may by now be another writer's. */
bool gf_temporary_is_intact(const gf_temporary *temporary, int descriptor);

/* After a rename: the name is no longer ours to remove. */
void gf_temporary_forget(gf_temporary *temporary);

/* The same, for a file that must outlive us under this name: no sweep will remove it. */
void gf_temporary_preserve(gf_temporary *temporary, int descriptor);

/* Does nothing if there is no file. */
void gf_temporary_remove(gf_temporary *temporary);

/* The temporary file of the first living writer of `path`, which is no link, or -1. It can be
 * locked with flock once that writer is done. */
int gf_temporary_open_rival(const char *path);

/* Removes the temporary files that killed processes have left in `folder`. */
void gf_temporaries_sweep(const char *folder);
bool gf_is_temporary_name(const char *name);

#endif
