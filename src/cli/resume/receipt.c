#include "cli/resume/receipt.h"

#include <sys/xattr.h>
#include <xxhash.h>

static const char attribute[] = "user.gfilter.finished";

/* A sum, so that the order of the operands does not matter. */
static uint64_t describe_files(uint64_t settings, const task_list *tasks)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < tasks->count; i++) {
        struct stat status;
        if (!tasks->items[i].output || stat(tasks->items[i].output, &status) != 0)
            continue;
        const int64_t facts[] = {(int64_t)status.st_ino, status.st_size, status.st_mtim.tv_sec,
                                 status.st_mtim.tv_nsec};
        sum += XXH3_64bits_withSeed(facts, sizeof facts, settings);
    }
    return sum;
}

void receipt_remove(const char *folder)
{
    removexattr(folder, attribute);
}

bool receipt_covers(const char *folder, uint64_t settings, const task_list *tasks)
{
    uint64_t receipt = 0;
    return getxattr(folder, attribute, &receipt, sizeof receipt) == sizeof receipt &&
           receipt == describe_files(settings, tasks);
}
