/* A run into a folder can always make an output again, so its rules are short, and are here. Those
 * of a run in place are in in_place.c. */
#include "cli/resume/journal.h"

#include <stdlib.h>
#include <xxhash.h>

#include "base/integers.h"
#include "cli/resume/in_place.h"
#include "io/paths.h"

struct journal {
    journal_set set;
    uint64_t settings;
    in_place_run *in_place; /* NULL for a run into a folder */
    /* For that: the records with our settings and nobody's path, whose files may have been renamed.
     */
    journal_entry *strays;
    size_t stray_count;
};

bool hash_settings(const cli_options *options, const gf_chain *chain, uint64_t *settings,
                   gf_error *error)
{
    const gf_write_options *write = &options->write;
    /* The hash is stored, so an option that 1.0 lacked adds to it only when it is given. */
    const char *const later[] = {
        write->progressive ? " progressive" : "",
        options->keep_nan ? " keep-nan" : "",
        write->strip_location ? " strip-location" : "",
        write->lossless ? " lossless" : "",
        options->to_srgb ? " to-srgb" : "",
    };
    gf_bytes bytes = {0};
    bool ok =
        gf_chain_fingerprint(chain, &bytes, error) &&
        gf_bytes_printf(&bytes, error, "%s %d %d %d %d %d",
                        write->format ? gf_format_extension(write->format) : "", write->quality,
                        (int)write->subsampling, write->compression, write->strip, options->depth);
    for (size_t i = 0; ok && i < GF_COUNT_OF(later); i++)
        ok = gf_bytes_printf(&bytes, error, "%s", later[i]);
    if (ok)
        *settings = XXH3_64bits(bytes.data, bytes.size);
    gf_bytes_free(&bytes);
    return ok;
}

static int order(uint64_t a, uint64_t b, int otherwise)
{
    return a == b ? otherwise : a < b ? -1 : 1;
}

static int by_sizes(const void *first, const void *second)
{
    const journal_entry *a = first;
    const journal_entry *b = second;
    return order(a->result.size, b->result.size, order(a->source.size, b->source.size, 0));
}

static int by_contents(const void *first, const void *second)
{
    const journal_entry *a = first;
    const journal_entry *b = second;
    const int sizes = by_sizes(a, b);
    return sizes ? sizes
                 : order(a->result.hash, b->result.hash, order(a->source.hash, b->source.hash, 0));
}

static bool index_strays(journal *self, gf_error *error)
{
    size_t count = 0;
    const stored_record *stored = journal_set_stored(&self->set, &count);
    if (!(self->strays = calloc(count + 1, sizeof *self->strays)))
        return gf_fail_memory(error);
    for (size_t i = 0; i < count; i++)
        if (!stored[i].task && stored[i].entry.settings == self->settings)
            self->strays[self->stray_count++] = stored[i].entry;
    qsort(self->strays, self->stray_count, sizeof *self->strays, by_contents);
    return true;
}

journal *journal_load(const cli_options *options, uint64_t settings, const task_list *tasks,
                      gf_error *error)
{
    journal *self = calloc(1, sizeof *self);
    if (!self) {
        (void)gf_fail_memory(error);
        return NULL;
    }
    self->settings = settings;
    if (journal_set_load(&self->set, options, tasks, error) &&
        (options->in_place ? (self->in_place = in_place_load(&self->set, settings, error)) != NULL
                           : index_strays(self, error)))
        return self;
    journal_free(self);
    return NULL;
}

bool journal_begin(journal *self, gf_error *error)
{
    const cli_options *options = self->set.options;
    if (!options->resume)
        return in_place_start_afresh(self->in_place, error);
    /* A lock may not show on another machine, so a shard leaves other temporary files alone. Its
     * own go when their outputs are written again. */
    return options->shard || journal_set_sweep(&self->set, error);
}

/* Finds out whether the task's two files are a recorded pair under new names. */
static bool adopt_stray(journal *self, const cli_task *task, bool *done, gf_error *error)
{
    struct stat result;
    if (self->stray_count == 0 || !gf_path_is_regular_file(task->output, &result))
        return true;
    journal_entry entry = {RECORD_WRITTEN, self->settings, .result.size = (uint64_t)result.st_size,
                           .source.size = (uint64_t)task->identity.size};
    if (!bsearch(&entry, self->strays, self->stray_count, sizeof entry, by_sizes))
        return true;
    if (!stamp_path(task->output, &entry.result, error) ||
        !stamp_path(task->input, &entry.source, error))
        return false;
    *done = bsearch(&entry, self->strays, self->stray_count, sizeof entry, by_contents) != NULL;
    if (*done)
        journal_set_change(&self->set, task, &entry);
    return true;
}

bool journal_has_record(journal *self, const cli_task *task)
{
    const journal_entry *entry = &journal_set_record(&self->set, task)->entry;
    return self->set.options->resume && entry->kind != RECORD_NONE &&
           entry->kind != RECORD_PENDING && entry->settings == self->settings;
}

bool journal_is_done(journal *self, const cli_task *task, bool *done, gf_error *error)
{
    if (self->in_place)
        return in_place_is_done(self->in_place, task, done, error);
    journal_entry entry = journal_set_record(&self->set, task)->entry;
    *done = false;
    if (entry.kind == RECORD_NONE || entry.settings != self->settings)
        return adopt_stray(self, task, done, error);
    if (!stamp_matches(&entry.result, task->output, done, error) ||
        (*done && !stamp_matches(&entry.source, task->input, done, error)))
        return false;
    journal_set_change(&self->set, task, &entry);
    return true;
}

bool journal_record(journal *self, const cli_task *task, const file_stamp *source,
                    gf_output_file *result, gf_error *error)
{
    struct stat status;
    if (fstat(gf_output_file_descriptor(result), &status) != 0)
        return gf_fail_system(error, task->output, "cannot read");
    journal_entry entry = {RECORD_WRITTEN, self->settings, stamp_without_hash(&status), *source};
    if (!gf_output_file_hash(result, &entry.result.hash, error))
        return false;
    return self->in_place ? in_place_record(self->in_place, task, &entry.result, error)
                          : journal_set_append(&self->set, task, &entry, error);
}

static record_kind drop_superseded(void *context, const stored_record *record, const char *path)
{
    (void)context;
    (void)path;
    return record->task ? RECORD_NONE : record->entry.kind;
}

bool journal_finish(journal *self, bool complete, gf_error *error)
{
    if (self->in_place)
        return !complete || in_place_finish(self->in_place, error);
    return journal_set_save(&self->set, drop_superseded, NULL, error);
}

void journal_free(journal *self)
{
    if (!self)
        return;
    in_place_free(self->in_place);
    free(self->strays);
    journal_set_free(&self->set);
    free(self);
}
