#include "cli/task.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "cli/console.h"
#include "io/paths.h"

file_identity identity_of(const struct stat *status)
{
    return (file_identity){status->st_dev, status->st_ino, status->st_size, status->st_mtim};
}

int compare_identities(const void *a, const void *b)
{
    const file_identity *first = a;
    const file_identity *second = b;
    if (first->device != second->device)
        return first->device < second->device ? -1 : 1;
    return (first->inode > second->inode) - (first->inode < second->inode);
}

bool blame_input(const cli_task *task, gf_error *error)
{
    gf_error_prefix(error, "%s", gf_path_is_standard(task->input) ? "standard input" : task->input);
    return false;
}

bool blame_output(const cli_task *task, gf_error *error)
{
    gf_error_prefix(error, "%s",
                    gf_path_is_standard(task->output) ? "standard output" : task->output);
    return false;
}

static void collect_warning(void *context, const char *message)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    task_result *result = context;
    gf_error error;
    pthread_mutex_lock(&lock);
    if (!gf_bytes_append(&result->warnings, message, strlen(message) + 1, &error))
        say(SAY_WARNING, "%s", message);
    pthread_mutex_unlock(&lock);
}

gf_warnings result_warnings(task_result *result)
{
    return (gf_warnings){collect_warning, result};
}

const char *result_next_warning(const task_result *result, const char *previous)
{
    const char *first = (const char *)result->warnings.data;
    const size_t offset = previous ? (size_t)(previous - first) + strlen(previous) + 1 : 0;
    return offset < result->warnings.size ? first + offset : NULL;
}

void result_free(task_result *result)
{
    gf_bytes_free(&result->warnings);
    free(result->outcome.top);
    *result = (task_result){0};
}
