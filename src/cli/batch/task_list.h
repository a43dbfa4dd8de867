/* Everything that a run will read and write, settled and checked before it starts. */
#ifndef CLI_TASK_LIST_H
#define CLI_TASK_LIST_H

#include "cli/aliases.h"
#include "cli/task.h"

typedef struct {
    cli_task *items; /* in input order; with --shard, only this shard's */
    size_t count;
    size_t found; /* the tasks of all shards */
    size_t capacity;
    size_t passed_over;       /* entries of folders that are not images */
    size_t missed_subfolders; /* for want of -r */
    file_identity *inputs;    /* of all shards, sorted */
    size_t input_count;
    spelling_set spellings; /* of the same images */
} task_list;

/* The list must be freed even after a failure. */
bool task_list_build(task_list *list, const cli_options *options, gf_error *error);
void task_list_free(task_list *list);

/* Pointers to the tasks in the order of `compare`, which gets pointers to two of them as from
 * qsort. The caller frees the array. */
cli_task **task_list_sorted(const task_list *list, int (*compare)(const void *, const void *),
                            gf_error *error);

/* Fails if writing to `path` would destroy an input. */
bool task_list_protect(const task_list *list, const char *path, gf_error *error);

/* Whether a relative path is this process's to handle. Always so without --shard. */
bool in_shard(const cli_options *options, const char *relative);

#endif
