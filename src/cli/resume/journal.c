#include "cli/resume/journal.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

#include "cli/resume/journal_file.h"
#include "cli/resume/journal_places.h"
#include "cli/resume/receipt.h"
#include "io/output_file.h"
#include "io/paths.h"

/* One journal on disk. A run in place consults every one above its photos, since an earlier run
 * may have been given a parent folder or a subfolder. */
typedef struct place {
    journal *owner;
    char *folder; /* ends in a slash */
    char *path;
    bool has_stale_records;
    struct place *next;
} place;

typedef struct {
    journal_entry entry; /* the latest */
    place *place;        /* NULL if there is no entry */
    bool outdated;       /* the journal holds something else */
} task_record;

struct journal {
    const cli_options *options;
    const task_list *tasks;
    uint64_t settings;
    bool has_receipt;
    int pin;           /* a descriptor of the journal that is being removed, or -1 */
    cli_task **sorted; /* by key */
    task_record *records;
    place *places; /* the first takes the records of new files; NULL if there is nothing to write */
};

static const char *key_of(const cli_task *task)
{
    return !task->output ? "" : task->real_path ? task->real_path : task->output;
}

static int by_key(const void *a, const void *b)
{
    return strcmp(key_of(*(cli_task *const *)a), key_of(*(cli_task *const *)b));
}

static int compare_with_key(const void *key, const void *task)
{
    return strcmp(key, key_of(*(cli_task *const *)task));
}

static task_record *record_of(const journal *self, const cli_task *task)
{
    return &self->records[task - self->tasks->items];
}

/* Relative where it can be, so that a folder can be moved with its journal. */
static const char *stored_name(const place *where, const cli_task *task)
{
    const char *relative = gf_path_below(key_of(task), where->folder);
    return relative ? relative : key_of(task);
}

/* NULL for a record of another run's file. */
static task_record *find_record(const place *where, const char *name, const journal_entry *entry)
{
    const journal *self = where->owner;
    char key[PATH_MAX];
    if ((entry->kind != RECORD_WRITTEN) != self->options->in_place ||
        snprintf(key, sizeof key, "%s%s", *name == '/' ? "" : where->folder, name) >= PATH_MAX)
        return NULL;
    cli_task **found =
        bsearch(key, self->sorted, self->tasks->count, sizeof(cli_task *), compare_with_key);
    return found ? record_of(self, *found) : NULL;
}

static bool load_record(void *context, const char *name, const journal_entry *entry)
{
    place *where = context;
    task_record *record = find_record(where, name, entry);
    if (record)
        *record = (task_record){*entry, where, record->place != NULL};
    return true;
}

static bool load_place(journal *self, const char *folder, gf_error *error)
{
    place **last = &self->places;
    for (; *last; last = &(*last)->next)
        if (strcmp((*last)->folder, folder) == 0)
            return true;
    place *added = *last = calloc(1, sizeof *added);
    if (!added)
        return gf_fail_memory(error);
    added->owner = self;
    return (added->folder = gf_path_join(folder, "", error)) &&
           (added->path = gf_path_join(folder, JOURNAL_NAME, error)) &&
           journal_file_read(added->path, &(journal_visitor){load_record, NULL, added}, error);
}

static bool load_place_if_any(void *context, const char *folder, gf_error *error)
{
    char *path = gf_path_join(folder, JOURNAL_NAME, error);
    const bool ok = path && (access(path, R_OK) != 0 || load_place(context, folder, error));
    free(path);
    return ok;
}

static bool visit_task_folders(journal *self, folder_visitor *visit, gf_error *error)
{
    const char *previous = "";
    for (size_t i = 0; i < self->tasks->count; previous = key_of(self->sorted[i++]))
        if (!visit_new_folders(key_of(self->sorted[i]), previous, visit, self, error))
            return false;
    return true;
}

static bool load_places(journal *self, gf_error *error)
{
    if (!self->options->in_place)
        return load_place(self, self->options->output_folder, error);
    if (self->tasks->count == 0 || !self->sorted[self->tasks->count - 1]->output)
        return true;
    char *home = journal_home(self->tasks, error);
    const bool ok = home && load_place(self, home, error) &&
                    visit_new_folders(home, "", load_place_if_any, self, error) &&
                    visit_task_folders(self, load_place_if_any, error);
    self->has_receipt =
        ok && self->options->resume && receipt_covers(home, self->settings, self->tasks);
    free(home);
    return ok;
}

/* All that decides the bytes of an output, besides its source and its name. */
static bool hash_settings(journal *self, const gf_chain *chain, gf_error *error)
{
    const gf_write_options *write = &self->options->write;
    gf_bytes bytes = {0};
    const bool ok = gf_chain_fingerprint(chain, &bytes, error) &&
                    gf_bytes_printf(&bytes, error, "%s %d %d %d %d %d",
                                    write->format ? gf_format_extension(write->format) : "",
                                    write->quality, (int)write->subsampling, write->compression,
                                    write->strip, self->options->depth);
    if (ok)
        self->settings = XXH3_64bits(bytes.data, bytes.size);
    gf_bytes_free(&bytes);
    return ok;
}

static const char *objection_to_starting(const journal *self, const journal_entry *entry)
{
    if (entry->kind == RECORD_REPLACING)
        return "an unfinished run has filtered some of these photos in place; repeat its command "
               "with --resume, or delete this file to filter them again";
    /* A job array is mostly submitted again because some other shard failed. */
    if (self->options->shard && entry->settings == self->settings)
        return "this shard has already filtered its photos with these settings; add --resume, or "
               "delete this file to filter them again";
    return NULL;
}

static const char *objection_to(const journal *self, const journal_entry *entry)
{
    if (!self->options->resume)
        return objection_to_starting(self, entry);
    if (entry->settings == self->settings)
        return NULL;
    if (entry->kind == RECORD_REPLACING)
        return "an unfinished run has filtered some of these photos with other settings; resume "
               "with those, or delete this file to filter them again";
    return "these photos were filtered in place with other settings; leave out --resume to filter "
           "them again";
}

static bool refuse_double_filtering(const journal *self, gf_error *error)
{
    for (size_t i = 0; self->options->in_place && i < self->tasks->count; i++) {
        const task_record *record = &self->records[i];
        const char *objection = record->place ? objection_to(self, &record->entry) : NULL;
        if (objection) {
            gf_error_set(error, GF_ERROR_ARGUMENT, "%s", objection);
            gf_error_prefix(error, "%s", record->place->path);
            return false;
        }
    }
    return true;
}

journal *journal_load(const cli_options *options, const gf_chain *chain, const task_list *tasks,
                      gf_error *error)
{
    journal *self = calloc(1, sizeof *self);
    if (self)
        *self = (journal){options, tasks, .pin = -1,
                          .records = calloc(tasks->count + 1, sizeof(task_record))};
    if (((self && self->records) || gf_fail_memory(error)) &&
        (self->sorted = task_list_sorted(tasks, by_key, error)) &&
        hash_settings(self, chain, error) && load_places(self, error) &&
        refuse_double_filtering(self, error))
        return self;
    journal_free(self);
    return NULL;
}

static bool is_foreign_record(void *context, const char *name, const journal_entry *entry)
{
    return !find_record(context, name, entry);
}

static bool add_own_records(void *context, FILE *stream)
{
    const place *where = context;
    const journal *self = where->owner;
    bool added = false;
    for (size_t i = 0; i < self->tasks->count; i++) {
        const task_record *record = &self->records[i];
        if (record->place == where && record->entry.kind != RECORD_NONE) {
            journal_file_print(stream, stored_name(where, &self->tasks->items[i]), &record->entry);
            added = true;
        }
    }
    return added;
}

static void change_records(journal *self, record_kind kind)
{
    for (size_t i = 0; i < self->tasks->count; i++) {
        task_record *record = &self->records[i];
        record->outdated |= record->entry.kind != kind;
        record->entry.kind = kind;
    }
}

/* Brings the journals into line with our records, and leaves other runs' records as they are. */
static bool save_records(journal *self, gf_error *error)
{
    for (size_t i = 0; i < self->tasks->count; i++)
        if (self->records[i].place && self->records[i].outdated)
            self->records[i].place->has_stale_records = true;
    for (place *where = self->places; where; where = where->next) {
        const journal_visitor visitor = {is_foreign_record, add_own_records, where};
        if (where->has_stale_records && !journal_file_rewrite(where->path, &visitor, error))
            return false;
        where->has_stale_records = false;
    }
    return true;
}

static bool sweep_folder(void *context, const char *folder, gf_error *error)
{
    (void)error;
    const journal *self = context;
    if (gf_path_below(folder, self->places->folder))
        gf_temporaries_sweep(folder);
    return true;
}

bool journal_begin(journal *self, gf_error *error)
{
    /* A lock may not show on another machine, so a shard leaves other temporary files alone. Its
     * own go when their outputs are written again. */
    if (self->options->resume)
        return self->options->shard || visit_task_folders(self, sweep_folder, error);
    if (self->places)
        receipt_remove(self->places->folder);
    change_records(self, RECORD_NONE);
    const bool ok = save_records(self, error);
    memset(self->records, 0, self->tasks->count * sizeof *self->records);
    return ok;
}

uint64_t journal_settings(const journal *self)
{
    return self->settings;
}

bool journal_is_done(journal *self, const cli_task *task, bool *done, gf_error *error)
{
    task_record *record = record_of(self, task);
    journal_entry *entry = &record->entry;
    *done = self->has_receipt;
    if (*done || !record->place || entry->settings != self->settings)
        return true;
    const journal_entry before = *entry;
    const bool ok =
        stamp_matches(&entry->result, task->output, done, error) &&
        (!*done || task->replaces_input || stamp_matches(&entry->source, task->input, done, error));
    record->outdated |= entry->result.changed != before.result.changed ||
                        entry->source.changed != before.source.changed;
    return ok;
}

bool journal_record(journal *self, const cli_task *task, const file_stamp *source, int result,
                    gf_error *error)
{
    task_record *record = record_of(self, task);
    place *where = record->place ? record->place : self->places;
    journal_entry entry = {.kind = source ? RECORD_WRITTEN : RECORD_REPLACING,
                           .settings = self->settings};
    if (source)
        entry.source = *source;
    if (!stamp_file(result, task->output, &entry.result, error) ||
        !journal_file_append(where->path, stored_name(where, task), &entry, error))
        return false;
    *record = (task_record){entry, where, record->place != NULL};
    return true;
}

bool journal_finish(journal *self, bool clean, gf_error *error)
{
    const cli_options *options = self->options;
    if (!options->in_place)
        return save_records(self, error);
    if (!clean || !self->places)
        return true;
    /* One shard cannot know that the others will finish, and all may be resumed. */
    const bool stays = options->resume || options->shard;
    if (!stays) {
        receipt_leave(self->places->folder, self->settings, self->tasks);
        /* Freeing the file's blocks takes milliseconds, which must not come before the exit. */
        self->pin = open(self->places->path, O_PATH | O_CLOEXEC);
    }
    change_records(self, stays ? RECORD_REPLACED : RECORD_NONE);
    return save_records(self, error);
}

void journal_free(journal *self)
{
    if (!self)
        return;
    for (place *next; self->places; self->places = next) {
        next = self->places->next;
        free(self->places->folder);
        free(self->places->path);
        free(self->places);
    }
    if (self->pin >= 0)
        close(self->pin);
    free(self->sorted);
    free(self->records);
    free(self);
}
