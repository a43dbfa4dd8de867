/* Numbered backups, NAME.~1~, as `cp --backup=numbered` names them. */
#ifndef GF_BACKUP_H
#define GF_BACKUP_H

#include <limits.h>
#include <stdbool.h>

typedef struct {
    char name[NAME_MAX + 1];
    bool moved; /* the file no longer has its old name: the file system has no hard links */
} gf_backup;

/* Keeps the file `name` of the open `folder` under the first number that is free, unless a lower
 * one has the same bytes already. Never replaces anything. Sets errno on failure. */
bool gf_back_up(int folder, const char *name, gf_backup *backup);

/* Renames within `folder`, but fails with EEXIST rather than replace a file. */
bool gf_rename_to_free_name(int folder, const char *from, const char *to);

#endif
