/* A photo is known by its content, since its path may change between a kill and the next run. Two
 * witnesses can say that some content is a result: the photo's own provenance, which goes wherever
 * the photo does, and the journals, which also serve where there are no extended attributes. */
#include "cli/resume/in_place.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/resume/receipt.h"
#include "io/content.h"
#include "io/paths.h"
#include "io/provenance.h"

/* All that the journals say of one content. */
typedef struct {
    uint64_t size;
    uint64_t hash;
    unsigned kinds;               /* a bit for each kind of record with this run's settings */
    const stored_record *hinders; /* one that objects to this run, or NULL */
    bool claimed;                 /* one of this run's photos has it, or had */
} known_content;

typedef struct {
    bool examined;
    file_stamp found;     /* its hash only if `known` or `marked` */
    known_content *known; /* NULL if no record is about it */
    bool marked;          /* its provenance says that these settings made it */
    bool replaced;        /* by this run */
    bool vouches;         /* at the end: it bears a provenance, and so needs no record */
} photo;

struct in_place_run {
    journal_set *set;
    const cli_options *options;
    uint64_t settings;
    bool has_receipt;
    known_content *contents; /* sorted */
    size_t content_count;
    photo *photos;
};

static photo *photo_of(const in_place_run *run, const cli_task *task)
{
    return &run->photos[task - run->set->tasks->items];
}

static const char *objection_to_starting(const in_place_run *run, const journal_entry *entry)
{
    if (entry->kind == RECORD_REPLACING)
        return "an unfinished run has filtered some of these photos in place; repeat its command "
               "with --resume, or delete this file to filter them again";
    /* A job array is mostly submitted again because some other shard failed. */
    if (run->options->shard && entry->settings == run->settings)
        return "this shard has already filtered its photos with these settings; add --resume, or "
               "delete this file to filter them again";
    return NULL;
}

static const char *objection_to(const in_place_run *run, const stored_record *record)
{
    const journal_entry *entry = &record->entry;
    if (entry->kind != RECORD_REPLACING && entry->kind != RECORD_REPLACED)
        return NULL;
    if (!run->options->resume)
        return objection_to_starting(run, entry);
    if (entry->settings == run->settings)
        return NULL;
    if (entry->kind == RECORD_REPLACING)
        return "an unfinished run has filtered some of these photos with other settings; resume "
               "with those, or delete this file to filter them again";
    /* A finished photo that has been moved on is free for the next stage of someone's work. */
    return record->task ? "these photos were filtered in place with other settings; leave out "
                          "--resume to filter them again"
                        : NULL;
}

static int by_size(const void *a, const void *b)
{
    const known_content *first = a;
    const known_content *second = b;
    return (first->size > second->size) - (first->size < second->size);
}

static int by_content(const void *a, const void *b)
{
    const known_content *first = a;
    const known_content *second = b;
    const int order = by_size(a, b);
    return order ? order : (first->hash > second->hash) - (first->hash < second->hash);
}

static known_content *look_up(const in_place_run *run, const file_stamp *stamp,
                              int (*compare)(const void *, const void *))
{
    const known_content key = {.size = stamp->size, .hash = stamp->hash};
    return bsearch(&key, run->contents, run->content_count, sizeof key, compare);
}

static bool index_contents(in_place_run *run, gf_error *error)
{
    size_t count = 0;
    const stored_record *stored = journal_set_stored(run->set, &count);
    known_content *contents = run->contents = calloc(count + 1, sizeof *contents);
    if (!contents)
        return gf_fail_memory(error);
    for (size_t i = 0; i < count; i++)
        contents[i] = (known_content){.size = stored[i].entry.result.size,
                                      .hash = stored[i].entry.result.hash};
    qsort(contents, count, sizeof *contents, by_content);
    for (size_t i = 0; i < count; i++)
        if (i == 0 || by_content(&contents[run->content_count - 1], &contents[i]) != 0)
            contents[run->content_count++] = contents[i];

    for (size_t i = 0; i < count; i++) {
        known_content *content = look_up(run, &stored[i].entry.result, by_content);
        if (stored[i].entry.settings == run->settings)
            content->kinds |= 1U << stored[i].entry.kind;
        if (objection_to(run, &stored[i]))
            content->hinders = &stored[i];
    }
    return true;
}

/* Reads a photo whole only if it may be a result, and neither witness knows it to be untouched. */
static bool examine(in_place_run *run, const cli_task *task, gf_error *error)
{
    photo *self = photo_of(run, task);
    if (self->examined)
        return true;
    if (run->content_count)
        gf_distrust_cache(AT_FDCWD, task->real_path);
    struct stat status;
    if (!gf_path_is_regular_file(task->output, &status))
        return true;
    self->found = stamp_without_hash(&status);
    gf_provenance provenance;
    const gf_provenance_state state = gf_provenance_read(task->output, &provenance);
    const bool was_replaced =
        state >= GF_PROVENANCE_DOUBTFUL && provenance.kind == GF_FILE_REPLACEMENT;
    const bool claims_settings = was_replaced && provenance.settings == run->settings;
    const file_stamp *recorded = &journal_set_record(run->set, task)->entry.result;
    if (claims_settings || look_up(run, &self->found, by_size)) {
        if (was_replaced && state == GF_PROVENANCE_VALID)
            self->found.hash = provenance.content;
        else if (stamp_is_current(recorded, &self->found))
            self->found.hash = recorded->hash;
        else if (!stamp_path(task->output, &self->found, error))
            return false;
        self->known = look_up(run, &self->found, by_content);
        self->marked = claims_settings && provenance.content == self->found.hash;
    }
    self->examined = true;
    return true;
}

static bool is_recorded_as(const photo *self, record_kind kind)
{
    return self->known && self->known->kinds >> kind & 1;
}

static bool is_recorded_as_result(const photo *self)
{
    return is_recorded_as(self, RECORD_REPLACING) || is_recorded_as(self, RECORD_REPLACED) ||
           is_recorded_as(self, RECORD_FINISHED);
}

/* What an earlier pass with the same settings made does not count once another has been begun. */
static bool is_filtered(const photo *self)
{
    return is_recorded_as(self, RECORD_REPLACING) ||
           ((self->marked || is_recorded_as_result(self)) && !is_recorded_as(self, RECORD_PENDING));
}

static bool refuse_because_of(const in_place_run *run, const stored_record *record, gf_error *error)
{
    const char *objection = record && record->place ? objection_to(run, record) : NULL;
    return !objection ||
           gf_fail(error, GF_ERROR_ARGUMENT, "%s: %s", record->place->path, objection);
}

/* A photo that cannot be read is left to fail alone, in its job. */
static bool refuse_double_filtering(in_place_run *run, gf_error *error)
{
    bool may_object = false;
    for (size_t i = 0; i < run->content_count; i++)
        may_object |= run->contents[i].hinders != NULL;
    for (size_t i = 0; may_object && i < run->set->tasks->count; i++) {
        const cli_task *task = &run->set->tasks->items[i];
        const task_record *named = &run->set->records[i];
        const photo *self = &run->photos[i];
        if (!refuse_because_of(run, &(stored_record){named->entry, named->place, task}, error))
            return false;
        if (task->output && examine(run, task, error) && self->known &&
            !refuse_because_of(run, self->known->hinders, error))
            return false;
    }
    return true;
}

in_place_run *in_place_load(journal_set *set, uint64_t settings, gf_error *error)
{
    in_place_run *run = malloc(sizeof *run);
    if (run)
        *run = (in_place_run){set, set->options, settings,
                              .photos = calloc(set->tasks->count + 1, sizeof(photo))};
    if (((run && run->photos) || gf_fail_memory(error)) && index_contents(run, error) &&
        refuse_double_filtering(run, error)) {
        run->has_receipt = set->places && set->options->resume &&
                           receipt_covers(set->places->folder, settings, set->tasks);
        return run;
    }
    in_place_free(run);
    return NULL;
}

static bool is_ours(const in_place_run *run, const stored_record *record)
{
    const known_content *content = look_up(run, &record->entry.result, by_content);
    return record->task || (content && content->claimed);
}

/* A photo's new content may be on record already, from a run that was killed before its rename. */
static void claim_contents(in_place_run *run)
{
    for (size_t i = 0; i < run->set->tasks->count; i++) {
        const photo *self = &run->photos[i];
        known_content *made =
            self->replaced ? look_up(run, &run->set->records[i].entry.result, by_content) : NULL;
        if (made)
            made->claimed = true;
        if (self->known)
            self->known->claimed = true;
    }
}

/* What earlier runs made stays known, but is no longer a reason to refuse. */
static record_kind revise_at_start(void *context, const stored_record *record, const char *path)
{
    (void)path;
    if (!is_ours(context, record))
        return record->entry.kind;
    return record->entry.kind == RECORD_PENDING ? RECORD_NONE : RECORD_FINISHED;
}

/* Photos that look filtered already are noted as pending, all in one step. Without that, a second
 * pass that was killed would be resumed as if it were complete. */
bool in_place_start_afresh(in_place_run *run, gf_error *error)
{
    if (!run->set->places)
        return true;
    receipt_remove(run->set->places->folder);
    for (size_t i = 0; i < run->set->tasks->count; i++) {
        const cli_task *task = &run->set->tasks->items[i];
        const photo *self = &run->photos[i];
        journal_entry entry = {0};
        if (task->output && examine(run, task, error) &&
            (self->marked || is_recorded_as_result(self)))
            entry = (journal_entry){RECORD_PENDING, run->settings, .result = self->found};
        journal_set_change(run->set, task, &entry);
    }
    claim_contents(run);
    return journal_set_save(run->set, revise_at_start, run, error);
}

bool in_place_is_done(in_place_run *run, const cli_task *task, bool *done, gf_error *error)
{
    *done = run->has_receipt;
    if (*done)
        return true;
    if (!examine(run, task, error))
        return false;
    *done = is_filtered(photo_of(run, task));
    return true;
}

bool in_place_record(in_place_run *run, const cli_task *task, const file_stamp *result,
                     gf_error *error)
{
    const journal_entry entry = {RECORD_REPLACING, run->settings, .result = *result};
    photo_of(run, task)->replaced = true;
    return journal_set_append(run->set, task, &entry, error);
}

static bool same_content(const file_stamp *a, const file_stamp *b)
{
    return a->size == b->size && a->hash == b->hash;
}

/* The tasks' own records take the place of these. But one that bears a task's path may be about a
 * photo that has moved away, and one that has a task's content may be about a twin elsewhere. */
static record_kind revise_at_end(void *context, const stored_record *record, const char *path)
{
    const in_place_run *run = context;
    const journal_entry *entry = &record->entry;
    if (!is_ours(run, record))
        return entry->kind;
    if (entry->kind == RECORD_PENDING || !path)
        return RECORD_NONE;
    if (!record->task)
        return access(path, F_OK) == 0 ? RECORD_FINISHED : RECORD_NONE;
    const known_content *content = look_up(run, &entry->result, by_content);
    const journal_entry *successor = &journal_set_record(run->set, record->task)->entry;
    const bool superseded =
        (content && content->claimed) || same_content(&entry->result, &successor->result);
    return superseded || photo_of(run, record->task)->vouches ? RECORD_NONE : RECORD_FINISHED;
}

static journal_entry final_entry(const in_place_run *run, const cli_task *task)
{
    const photo *self = photo_of(run, task);
    journal_entry entry = journal_set_record(run->set, task)->entry;
    if (!self->replaced)
        entry = (journal_entry){.settings = run->settings, .result = self->found};
    /* One shard cannot know that the others will finish, and all may be resumed. */
    if (run->options->resume || run->options->shard)
        entry.kind = RECORD_REPLACED;
    else
        entry.kind = self->vouches ? RECORD_NONE : RECORD_FINISHED;
    return self->replaced || is_recorded_as_result(self) ? entry : (journal_entry){0};
}

bool in_place_finish(in_place_run *run, gf_error *error)
{
    if (run->has_receipt)
        return true;
    for (size_t i = 0; i < run->set->tasks->count; i++) {
        const cli_task *task = &run->set->tasks->items[i];
        if (!task->output)
            continue;
        run->photos[i].vouches = gf_has_provenance(task->output);
        const journal_entry entry = final_entry(run, task);
        journal_set_change(run->set, task, &entry);
    }
    claim_contents(run);
    return journal_set_save(run->set, revise_at_end, run, error);
}

void in_place_free(in_place_run *run)
{
    if (!run)
        return;
    free(run->contents);
    free(run->photos);
    free(run);
}
