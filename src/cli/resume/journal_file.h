/* The journal's stored format, which docs/batches.md defines. Any number of threads and processes
 * may use one file at once. */
#ifndef CLI_JOURNAL_FILE_H
#define CLI_JOURNAL_FILE_H

#include <stdio.h>

#include "cli/resume/stamp.h"

#define JOURNAL_NAME ".gfilter-journal"

typedef enum {
    RECORD_NONE,
    RECORD_WRITTEN,   /* into an output folder */
    RECORD_REPLACING, /* in place, by a run that has not finished */
    RECORD_REPLACED,
    RECORD_FINISHED, /* as the last, but it only tells of the content, and refuses no run */
    RECORD_PENDING,  /* a result that a later run has set out to filter again */
} record_kind;

typedef struct {
    record_kind kind;
    uint64_t settings;
    file_stamp result;
    file_stamp source; /* only for RECORD_WRITTEN */
} journal_entry;

typedef struct {
    /* Gets each record in order, with its path as stored. In a rewrite, returns the kind that it is
     * to have: RECORD_NONE drops it. */
    record_kind (*visit)(void *context, const char *name, const journal_entry *entry);
    /* In a rewrite, unless NULL: adds at least one record with journal_file_print. */
    void (*add)(void *context, FILE *stream);
    void *context;
} journal_visitor;

/* A missing journal is an empty one. */
bool journal_file_read(const char *path, const journal_visitor *visitor, gf_error *error);

/* Creates the journal if need be. A RECORD_REPLACING has reached the disk when this returns. */
bool journal_file_append(const char *path, const char *name, const journal_entry *entry,
                         gf_error *error);

/* Replaces the journal in one step, or removes it if no record is left. */
bool journal_file_rewrite(const char *path, const journal_visitor *visitor, gf_error *error);
void journal_file_print(FILE *stream, const char *name, const journal_entry *entry);

#endif
