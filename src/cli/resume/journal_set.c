#include "cli/resume/journal_set.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/aliases.h"
#include "cli/resume/journal_places.h"
#include "io/paths.h"
#include "io/temporary.h"

/* What a pass over one journal needs. */
typedef struct {
    journal_set *set;
    const journal_place *place;
    record_reviser *revise;
    void *context;
    bool out_of_memory;
} journal_pass;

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

task_record *journal_set_record(const journal_set *set, const cli_task *task)
{
    return &set->records[task - set->tasks->items];
}

const stored_record *journal_set_stored(const journal_set *set, size_t *count)
{
    *count = set->stored.size / sizeof(stored_record);
    return (const stored_record *)set->stored.data;
}

/* Relative where it can be, so that a folder can be moved with its journal. */
static const char *stored_name(const journal_place *place, const cli_task *task)
{
    const char *relative = gf_path_below(key_of(task), place->folder);
    return relative ? relative : key_of(task);
}

/* Fills `path`, of PATH_MAX bytes. Returns false for a record of the other kind of run. */
static bool locate(const journal_pass *pass, const char *name, stored_record *record, char *path)
{
    const journal_set *set = pass->set;
    if ((record->entry.kind != RECORD_WRITTEN) != set->options->in_place ||
        snprintf(path, PATH_MAX, "%s%s", *name == '/' ? "" : pass->place->folder, name) >= PATH_MAX)
        return false;
    cli_task **found =
        bsearch(path, set->sorted, set->tasks->count, sizeof(cli_task *), compare_with_key);
    record->place = pass->place;
    record->task = found ? *found : NULL;
    return true;
}

static record_kind load_record(void *context, const char *name, const journal_entry *entry)
{
    journal_pass *pass = context;
    stored_record record = {.entry = *entry};
    char path[PATH_MAX];
    gf_error error;
    if (!locate(pass, name, &record, path))
        return entry->kind;
    pass->out_of_memory |= !gf_bytes_append(&pass->set->stored, &record, sizeof record, &error);
    if (record.task && entry->kind != RECORD_FINISHED && entry->kind != RECORD_PENDING)
        *journal_set_record(pass->set, record.task) = (task_record){*entry, pass->place, false};
    return entry->kind;
}

static bool load_place(journal_set *set, const char *folder, gf_error *error)
{
    journal_place **last = &set->places;
    for (; *last; last = &(*last)->next)
        if (strcmp((*last)->folder, folder) == 0 ||
            are_spellings_of_one_path((*last)->folder, folder))
            return true;
    journal_place *added = *last = calloc(1, sizeof *added);
    if (!added)
        return gf_fail_memory(error);
    journal_pass pass = {.set = set, .place = added};
    return (added->folder = gf_path_join(folder, "", error)) &&
           (added->path = gf_path_join(folder, JOURNAL_NAME, error)) &&
           journal_file_read(added->path, &(journal_visitor){load_record, NULL, &pass}, error) &&
           (!pass.out_of_memory || gf_fail_memory(error));
}

static bool load_place_if_any(void *set, const char *folder, gf_error *error)
{
    char *path = gf_path_join(folder, JOURNAL_NAME, error);
    const bool ok = path && (access(path, R_OK) != 0 || load_place(set, folder, error));
    free(path);
    return ok;
}

static bool visit_task_folders(journal_set *set, folder_visitor *visit, gf_error *error)
{
    const char *previous = "";
    for (size_t i = 0; i < set->tasks->count; previous = key_of(set->sorted[i++]))
        if (!visit_new_folders(key_of(set->sorted[i]), previous, visit, set, error))
            return false;
    return true;
}

bool journal_set_load(journal_set *set, const cli_options *options, const task_list *tasks,
                      gf_error *error)
{
    *set = (journal_set){options, tasks, .records = calloc(tasks->count + 1, sizeof(task_record))};
    if (!set->records)
        return gf_fail_memory(error);
    if (!(set->sorted = task_list_sorted(tasks, by_key, error)))
        return false;
    if (!options->in_place)
        return load_place(set, options->output_folder, error);
    if (tasks->count == 0 || !set->sorted[tasks->count - 1]->output)
        return true;
    char *home = journal_home(tasks, error);
    const bool ok = home && load_place(set, home, error) &&
                    visit_new_folders(home, "", load_place_if_any, set, error) &&
                    visit_task_folders(set, load_place_if_any, error);
    free(home);
    return ok;
}

void journal_set_free(journal_set *set)
{
    for (journal_place *next; set->places; set->places = next) {
        next = set->places->next;
        free(set->places->folder);
        free(set->places->path);
        free(set->places);
    }
    gf_bytes_free(&set->stored);
    free(set->sorted);
    free(set->records);
}

static bool same_entry(const journal_entry *a, const journal_entry *b)
{
    return a->kind == b->kind && a->settings == b->settings &&
           memcmp(&a->result, &b->result, sizeof a->result) == 0 &&
           memcmp(&a->source, &b->source, sizeof a->source) == 0;
}

void journal_set_change(journal_set *set, const cli_task *task, const journal_entry *entry)
{
    task_record *record = journal_set_record(set, task);
    if (same_entry(&record->entry, entry))
        return;
    *record = (task_record){*entry, record->place ? record->place : set->places, true};
}

bool journal_set_append(journal_set *set, const cli_task *task, const journal_entry *entry,
                        gf_error *error)
{
    task_record *record = journal_set_record(set, task);
    const journal_place *place = record->place ? record->place : set->places;
    if (!journal_file_append(place->path, stored_name(place, task), entry, error))
        return false;
    *record = (task_record){*entry, place, false};
    return true;
}

static record_kind revise_record(void *context, const char *name, const journal_entry *entry)
{
    const journal_pass *pass = context;
    stored_record record = {.entry = *entry};
    char path[PATH_MAX];
    return locate(pass, name, &record, path) ? pass->revise(pass->context, &record, path)
                                             : entry->kind;
}

static void add_task_records(void *context, FILE *stream)
{
    const journal_pass *pass = context;
    const task_list *tasks = pass->set->tasks;
    for (size_t i = 0; i < tasks->count; i++) {
        const task_record *record = &pass->set->records[i];
        if (record->place == pass->place && record->entry.kind != RECORD_NONE)
            journal_file_print(stream, stored_name(pass->place, &tasks->items[i]), &record->entry);
    }
}

/* A record that is dropped only to come back as its task's is no change. */
static bool has_stale_records(const journal_pass *pass)
{
    size_t count = 0;
    const stored_record *stored = journal_set_stored(pass->set, &count);
    for (size_t i = 0; i < count; i++) {
        const stored_record *each = &stored[i];
        if (each->place == pass->place &&
            !(each->task &&
              same_entry(&each->entry, &journal_set_record(pass->set, each->task)->entry)) &&
            pass->revise(pass->context, each, NULL) != each->entry.kind)
            return true;
    }
    return false;
}

static bool save_place(journal_pass *pass, gf_error *error)
{
    bool adds = false;
    bool unsaved = false;
    for (size_t i = 0; i < pass->set->tasks->count; i++) {
        task_record *record = &pass->set->records[i];
        if (record->place == pass->place) {
            adds |= record->entry.kind != RECORD_NONE;
            unsaved |= record->unsaved;
            record->unsaved = false;
        }
    }
    const journal_visitor visitor = {revise_record, adds ? add_task_records : NULL, pass};
    return (!unsaved && !has_stale_records(pass)) ||
           journal_file_rewrite(pass->place->path, &visitor, error);
}

/* A record that moves goes to the first journal, which is saved before the one that it leaves. */
bool journal_set_save(journal_set *set, record_reviser *revise, void *context, gf_error *error)
{
    for (const journal_place *place = set->places; place; place = place->next)
        if (!save_place(&(journal_pass){set, place, revise, context, false}, error))
            return false;
    return true;
}

static bool sweep_folder(void *context, const char *folder, gf_error *error)
{
    (void)error;
    const journal_set *set = context;
    if (gf_path_below(folder, set->places->folder))
        gf_temporaries_sweep(folder);
    return true;
}

bool journal_set_sweep(journal_set *set, gf_error *error)
{
    return visit_task_folders(set, sweep_folder, error);
}
