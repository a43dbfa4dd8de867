/* Paths that look different and lead to one file, where comparing inodes cannot show it. */
#ifndef CLI_ALIASES_H
#define CLI_ALIASES_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

/* Whether `path` will lead to a regular file that exists now, once its missing folders have been
 * made: `new/../a.jpg` leads nowhere yet. */
bool will_reach_file(const char *path, struct stat *status);

/* The same for paths that differ only in letter case. */
uint64_t caseless_hash(const char *path);

/* Whether they differ only in letter case, on a file system that ignores it. They need not exist,
 * and under FUSE each spelling of one that does has an inode number of its own. */
bool are_spellings_of_one_path(const char *a, const char *b);

#endif
