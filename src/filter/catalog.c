#include "filter/catalog.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>

#include "base/integers.h"
#include "base/number.h"
#include "filter/arguments.h"
#include "ops/table.h"

enum {
    FARTHEST_SPELLING = 5, /* by edit_distance */
    SHORTEST_START = 3,
};

/* The files of filters/. Each opens with a comment that describes it. */
extern const gf_embedded_file gf_fixed_kernels[];

/* What a name on the search path may leave out, in the order tried. */
static const char *const EXTENSIONS[] = {"", ".txt", ".csv", ".tsv", ".json", ".mat", ".con"};

/* Copies the search path's next folder and moves past it. */
static bool next_folder(const char **search_path, char folder[PATH_MAX])
{
    while (*search_path && **search_path) {
        const char *start = *search_path;
        const size_t length = strcspn(start, ":");
        *search_path += length + (start[length] == ':');
        if (length > 0 && length < PATH_MAX) {
            snprintf(folder, PATH_MAX, "%.*s", (int)length, start);
            return true;
        }
    }
    return false;
}

static bool is_file_in(const char *folder, const char *name, const char *extension,
                       char path[PATH_MAX])
{
    struct stat status;
    return snprintf(path, PATH_MAX, "%s/%s%s", folder, name, extension) < PATH_MAX &&
           stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

bool gf_find_kernel_file(const char *search_path, const char *name, char path[PATH_MAX])
{
    char folder[PATH_MAX];
    while (*name && *name != '/' && next_folder(&search_path, folder))
        for (size_t i = 0; i < GF_COUNT_OF(EXTENSIONS); i++)
            if (is_file_in(folder, name, EXTENSIONS[i], path))
                return true;
    return false;
}

const gf_named_filter *gf_find_named_filter(const char *name, const gf_operation **operation)
{
    for (const gf_operation *const *row = gf_operations; *row; row++) {
        *operation = *row;
        for (const gf_named_filter *named = (*row)->filters; named && named->name; named++)
            if (strcmp(named->name, name) == 0)
                return named;
    }
    return NULL;
}

const gf_embedded_file *gf_find_fixed_kernel(const char *name)
{
    char file_name[NAME_MAX + 1];
    if (snprintf(file_name, sizeof file_name, "%s.txt", name) > NAME_MAX)
        return NULL;
    return gf_embedded_find(gf_fixed_kernels, file_name);
}

typedef struct {
    char name[NAME_MAX + 1];
    const char *synopsis;
    const char *summary; /* up to a newline */
} entry;

typedef struct {
    bool (*visit)(void *context, const entry *filter, gf_error *error);
    void *context;
} visitor;

/* Visits a kernel by its file's name, if that has one of the extensions. */
static bool visit_file(const visitor *guest, const char *file_name, const char *summary,
                       gf_error *error)
{
    const char *dot = strrchr(file_name, '.');
    const char *extension = dot ? dot : file_name + strlen(file_name);
    entry filter = {.synopsis = filter.name, .summary = summary};
    snprintf(filter.name, sizeof filter.name, "%.*s", (int)(extension - file_name), file_name);
    for (size_t i = 0; i < GF_COUNT_OF(EXTENSIONS); i++)
        if (strcmp(extension, EXTENSIONS[i]) == 0)
            return guest->visit(guest->context, &filter, error);
    return true;
}

/* Like a folder in PATH, one that cannot be read is passed over. */
static bool visit_folder(const visitor *guest, const char *folder, gf_error *error)
{
    struct dirent **files = NULL;
    const int count = scandir(folder, &files, NULL, alphasort);
    bool visited = count >= 0 || errno != ENOMEM || gf_fail_memory(error);
    for (int i = 0; i < count; i++) {
        char path[PATH_MAX];
        const char *name = files[i]->d_name;
        if (visited && *name != '.' && is_file_in(folder, name, "", path))
            visited = visit_file(guest, name, path, error);
        free(files[i]);
    }
    free(files);
    return visited;
}

static bool visit_named(const visitor *guest, const gf_operation *operation, gf_error *error)
{
    for (const gf_named_filter *named = operation->filters; named && named->name; named++) {
        const gf_synopsis synopsis = gf_write_form(operation, named);
        entry filter = {.synopsis = synopsis.text, .summary = named->summary};
        snprintf(filter.name, sizeof filter.name, "%s", named->name);
        if (!guest->visit(guest->context, &filter, error))
            return false;
    }
    return true;
}

static bool visit_all(const visitor *guest, const char *search_path, gf_error *error)
{
    for (const gf_operation *const *row = gf_operations; *row; row++)
        if (!visit_named(guest, *row, error))
            return false;
    for (const gf_embedded_file *file = gf_fixed_kernels; file->name; file++) {
        const char *summary = *file->text == '#' ? file->text + strspn(file->text, "# ") : "";
        if (!visit_file(guest, file->name, summary, error))
            return false;
    }
    char folder[PATH_MAX];
    while (next_folder(&search_path, folder))
        if (!visit_folder(guest, folder, error))
            return false;
    return true;
}

/* A line starts with the filter's name, up to a colon or a space: completions rely on that. */
static bool list_filter(void *text, const entry *filter, gf_error *error)
{
    return gf_bytes_printf(text, error, "%-36s  %.*s\n", filter->synopsis,
                           (int)strcspn(filter->summary, "\n"), filter->summary);
}

bool gf_list_filters(const char *search_path, gf_bytes *text, gf_error *error)
{
    return visit_all(&(visitor){list_filter, text}, search_path, error);
}

static bool same_letter(char a, char b)
{
    return a == b || (gf_is_letter(a) && (a ^ b) == ('a' ^ 'A'));
}

/* Levenshtein's distance, in which leaving a letter out costs half as much as a wrong one: people
 * shorten names, and "gauss" should find "gaussian". */
static int edit_distance(const char *typed, const char *name)
{
    int costs[NAME_MAX + 1];
    const int length = (int)strnlen(name, NAME_MAX);
    for (int i = 0; i <= length; i++)
        costs[i] = i;
    for (; *typed; typed++) {
        int diagonal = costs[0];
        costs[0] += 2;
        for (int i = 1; i <= length; i++) {
            const int replaced = diagonal + (same_letter(*typed, name[i - 1]) ? 0 : 2);
            diagonal = costs[i];
            costs[i] = gf_min(replaced, gf_min(costs[i] + 2, costs[i - 1] + 1));
        }
    }
    return costs[length];
}

typedef struct {
    const char *typed;
    char *nearest;
    int distance;
} name_search;

/* A slip or two, or one name is the start of the other, as in "lap" and "gaussian_blur". */
static bool is_near(const char *typed, const char *name, int distance)
{
    const size_t shorter = gf_min_size(strlen(typed), strlen(name));
    return distance <= gf_min((int)strlen(typed), FARTHEST_SPELLING) ||
           (shorter >= SHORTEST_START && strncasecmp(typed, name, shorter) == 0);
}

static bool compare_name(void *context, const entry *filter, gf_error *error)
{
    (void)error;
    name_search *search = context;
    const int distance = edit_distance(search->typed, filter->name);
    if (distance < search->distance && is_near(search->typed, filter->name, distance)) {
        search->distance = distance;
        memcpy(search->nearest, filter->name, sizeof filter->name);
    }
    return true;
}

bool gf_find_nearest_name(const char *search_path, const char *name, char nearest[NAME_MAX + 1],
                          gf_error *error)
{
    *nearest = 0;
    name_search search = {name, nearest, INT_MAX};
    return visit_all(&(visitor){compare_name, &search}, search_path, error);
}
