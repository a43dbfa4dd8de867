/* Paths that look different and lead to one file, where comparing inodes cannot show it. */
#ifndef CLI_ALIASES_H
#define CLI_ALIASES_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

#include "base/bytes.h"

/* Whether `path` will lead to a regular file that exists now, once its missing folders have been
 * made: `new/../a.jpg` leads nowhere yet. `reached`, of PATH_MAX bytes, gets a path that does. */
bool will_reach_file(const char *path, struct stat *status, char *reached);

/* The same for paths that differ only in letter case. */
uint64_t caseless_hash(const char *path);

/* Whether they differ only in letter case, on a file system that ignores it. They need not exist,
 * and under FUSE each spelling of one that does has an inode number of its own. */
bool are_spellings_of_one_path(const char *a, const char *b);

/* Files that are to be recognised in any spelling. It holds only those under FUSE, since inode
 * numbers tell the rest. All zeros is an empty one. */
typedef struct {
    gf_bytes entries;
    dev_t plain_device; /* the last that was found not to be FUSE's */
} spelling_set;

bool spelling_set_add(spelling_set *set, const char *path, dev_t device, gf_error *error);

/* Between the last addition and the first search. */
void spelling_set_sort(spelling_set *set);
bool spelling_set_has(const spelling_set *set, const char *path);
void spelling_set_free(spelling_set *set);

#endif
