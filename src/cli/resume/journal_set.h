/* The journals that bear on a run, and their records. A run into a folder has one. A run in place
 * consults every one above its photos, since an earlier run may have been given a parent folder or
 * a subfolder. */
#ifndef CLI_JOURNAL_SET_H
#define CLI_JOURNAL_SET_H

#include "cli/batch/task_list.h"
#include "cli/resume/journal_file.h"

typedef struct journal_place {
    char *folder; /* ends in a slash */
    char *path;
    struct journal_place *next;
} journal_place;

typedef struct {
    journal_entry entry;
    const journal_place *place;
    const cli_task *task; /* whose path it bears, or NULL */
} stored_record;

/* What the journals should say under a task's path. At first, the last that they do say. */
typedef struct {
    journal_entry entry;
    const journal_place *place; /* NULL until there has been an entry */
    bool unsaved;
} task_record;

typedef struct {
    const cli_options *options;
    const task_list *tasks;
    cli_task **sorted; /* by the path that is recorded */
    /* The first takes the records of new files. NULL if there is nothing to write. */
    journal_place *places;
    gf_bytes stored; /* an array of stored_record, as loaded */
    task_record *records;
} journal_set;

/* Only reads. The set must be freed even after a failure. */
bool journal_set_load(journal_set *set, const cli_options *options, const task_list *tasks,
                      gf_error *error);
void journal_set_free(journal_set *set);

const stored_record *journal_set_stored(const journal_set *set, size_t *count);

/* These three may run on many threads, for different tasks. A change waits for the next save. */
task_record *journal_set_record(const journal_set *set, const cli_task *task);
void journal_set_change(journal_set *set, const cli_task *task, const journal_entry *entry);
bool journal_set_append(journal_set *set, const cli_task *task, const journal_entry *entry,
                        gf_error *error);

/* Says what becomes of a stored record: returns the kind that it is to have, or RECORD_NONE to
 * drop it. `path` is NULL where it is only asked whether the record might change. */
typedef record_kind record_reviser(void *context, const stored_record *record, const char *path);

/* Revises the stored records, and adds each task's own. Leaves a journal that is right alone. */
bool journal_set_save(journal_set *set, record_reviser *revise, void *context, gf_error *error);

/* Removes what killed runs left in the outputs' folders. */
bool journal_set_sweep(journal_set *set, gf_error *error);

#endif
