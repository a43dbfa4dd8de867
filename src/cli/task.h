/* One input file: what is to be done with it, and what came of that. */
#ifndef CLI_TASK_H
#define CLI_TASK_H

#include <sys/stat.h>
#include <time.h>

#include "cli/options/options.h"
#include "golden/digest.h"

/* A file as it was when the run began. All zeros if it could not be examined. */
typedef struct {
    dev_t device;
    ino_t inode;
    off_t size;
    struct timespec modified;
} file_identity;

file_identity identity_of(const struct stat *status);

/* Orders by device and inode, for qsort. */
int compare_identities(const void *a, const void *b);

typedef struct {
    char *input;
    const char *relative; /* below --base or the folder given, else its name; freed with `input` */
    char *output;         /* NULL if nothing is written */
    char *real_path;      /* with --in-place: the input, absolute and without links */
    file_identity identity;
    bool in_folder; /* found in a folder, rather than named */
    bool is_link;
    bool replaces_input;
    bool is_duplicate; /* another task reaches the same file, so this one is skipped */
    char *problem;     /* if not NULL, why the task is bound to fail */
} cli_task;

/* These put the file's name before the message. They return false, for use after `return`. */
bool blame_input(const cli_task *task, gf_error *error);
bool blame_output(const cli_task *task, gf_error *error);

typedef enum {
    STATUS_OK,
    STATUS_SKIPPED,
    STATUS_DIFFERENT,
    STATUS_ERROR,
    STATUS_COUNT,
} task_status;

typedef struct {
    task_status status;
    gf_error error;     /* for STATUS_ERROR; names the file */
    const char *reason; /* for STATUS_SKIPPED */
    gf_bytes warnings;  /* one after another, each with its NUL */
    gf_layout layout;   /* of the input, upright; zeros if it was not opened */
    gf_outcome outcome;
    gf_digest digest;           /* empty without --hash */
    struct check_result *check; /* NULL without --check */
} task_result;

/* Collects into `result->warnings`. May be called from any thread. */
gf_warnings result_warnings(task_result *result);

/* The warning after `previous`, which is NULL for the first. NULL after the last. */
const char *result_next_warning(const task_result *result, const char *previous);
void result_free(task_result *result);

#endif
