/* A file that appears whole or not at all: it is written under a temporary name, then renamed.
 * A symbolic link is followed. A device, a pipe or "-" is written to directly.
 * Error messages name the file. */
#ifndef CLI_OUTPUT_FILE_H
#define CLI_OUTPUT_FILE_H

#include <stdio.h>

#include "base/error.h"

typedef struct output_file output_file;

/* `path` must outlive the result. Its folder must exist. */
output_file *output_file_open(const char *path, gf_error *error);

/* Write through one of these two, not both. They stay the file's to close. */
int output_file_descriptor(const output_file *file);
FILE *output_file_stream(output_file *file, gf_error *error);

/* Optional, between writes: starts the disk on what a commit would otherwise have to wait for. */
void output_file_write_behind(output_file *file);

/* Reports any failed write and gives the file its name. If that replaces a file, the new one
 * gets its permissions and reaches the disk first. */
bool output_file_commit(output_file *file, gf_error *error);

/* Without a commit, leaves things as they were before the file was opened. Accepts NULL. */
void output_file_close(output_file *file);

/* For a process that is about to die: removes its temporary files and lets no more be made. */
void output_files_abandon(void);

/* Removes the temporary files that killed processes have left in `folder`. */
void output_files_sweep(const char *folder);
bool is_temporary_name(const char *name);

#endif
