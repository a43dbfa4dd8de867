#include "cli/check/rules.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/integers.h"
#include "cli/batch/selection.h"
#include "cli/options/table.h"
#include "io/paths.h"

#define VERSION "1"
#define BYTE_ORDER_MARK "\xEF\xBB\xBF"
#define BLANKS " \t\r\n"

/* In a rule's terms, a negative number was not given. */
static const check_options no_terms = {.tolerance = -1, .max_differing = -1};

typedef struct {
    char *glob;
    bool strict; /* it sets aside all that came before */
    check_options terms;
} rule;

struct check_rules {
    const check_options *options;
    char *folder;               /* the file's, as typed */
    char real_folder[PATH_MAX]; /* the same without links, or empty */
    gf_bytes list;              /* of rule */
    gf_bytes masks;             /* the paths of all, each with its NUL */
};

static size_t count_rules(const check_rules *rules)
{
    return rules->list.size / sizeof(rule);
}

static rule *rule_at(const check_rules *rules, size_t index)
{
    return (rule *)rules->list.data + index;
}

void terms_free(check_options *terms)
{
    gf_bytes_free(&terms->ignored);
    gf_bytes_free(&terms->ignore_masks);
}

void rules_free(check_rules *rules)
{
    if (!rules)
        return;
    for (size_t i = 0; i < count_rules(rules); i++) {
        free(rule_at(rules, i)->glob);
        terms_free(&rule_at(rules, i)->terms);
    }
    gf_bytes_free(&rules->list);
    gf_bytes_free(&rules->masks);
    free(rules->folder);
    free(rules);
}

/* Reading */

/* Cuts the next word out of the line and takes its quotes off. It is NULL at the end or a comment.
 */
static bool next_word(char **line, char **word, gf_error *error)
{
    char *in = *line + strspn(*line, BLANKS);
    char *out = in;
    *word = *in && *in != '#' ? in : NULL;
    if (!*word)
        return true;
    char quote = '\0';
    for (; *in && (quote || !strchr(BLANKS, *in)); in++) {
        if (quote ? *in == quote : *in == '"' || *in == '\'')
            quote = (char)(quote ? '\0' : *in);
        else
            *out++ = *in;
    }
    *line = *in ? in + 1 : in;
    *out = '\0';
    return !quote || gf_fail(error, GF_ERROR_ARGUMENT, "a quote is not closed");
}

static const option_spec *option_named(const char *word)
{
    static const char *const allowed[] = {"--tolerance", "--max-differing", "--ignore",
                                          "--ignore-antialiasing", "--ignore-hidden"};
    for (size_t i = 0; i < GF_COUNT_OF(allowed); i++)
        for (size_t k = 0; strcmp(word, allowed[i]) == 0 && k < option_count; k++)
            if (option_table[k].name && strcmp(option_table[k].name, word + 2) == 0)
                return &option_table[k];
    return NULL;
}

static bool read_option(char *word, char **line, rule *into, gf_error *error)
{
    if (strcmp(word, "--strict") == 0) {
        terms_free(&into->terms);
        into->terms = no_terms;
        into->strict = true;
        return true;
    }
    char *argument = strchr(word, '=');
    if (argument)
        *argument++ = '\0';
    const option_spec *spec = option_named(word);
    if (!spec)
        return gf_fail(error, GF_ERROR_ARGUMENT,
                       "expected --tolerance, --max-differing, --ignore, --ignore-antialiasing, "
                       "--ignore-hidden or --strict, not '%s'",
                       word);
    if (spec->argument && !argument && !next_word(line, &argument, error))
        return false;
    if (!spec->argument != !argument)
        return gf_fail(error, GF_ERROR_ARGUMENT, "%s %s argument", word,
                       argument ? "takes no" : "needs an");
    void *field = (char *)&into->terms + (spec->offset - offsetof(cli_options, check));
    if (spec->read(spec, argument, field, error))
        return true;
    gf_error_prefix(error, "%s", word);
    return false;
}

/* A mistyped name is one error now, not one for each picture. */
static bool register_masks(check_rules *rules, const gf_bytes *masks, gf_error *error)
{
    for (const char *path = NULL; (path = gf_next_string(masks, path));)
        if (access(path, R_OK) != 0)
            return gf_fail_system(error, path, "cannot read the mask");
    return gf_bytes_append(&rules->masks, masks->data, masks->size, error);
}

static bool resolve_masks(const char *folder, gf_bytes *masks, gf_error *error)
{
    gf_bytes resolved = {0};
    bool ok = true;
    for (const char *name = NULL; ok && (name = gf_next_string(masks, name));)
        ok = gf_bytes_printf(&resolved, error, "%s%s%s%c", *name == '/' ? "" : folder,
                             *name == '/' ? "" : "/", name, '\0');
    gf_bytes_free(masks);
    *masks = resolved;
    return ok;
}

static bool read_version(const char *version, char *rest, gf_error *error)
{
    if (strcmp(version, VERSION) != 0)
        return gf_fail(error, GF_ERROR_ARGUMENT,
                       "version %s needs a newer gfilter; this one reads version " VERSION,
                       version);
    char *word = NULL;
    return next_word(&rest, &word, error) &&
           (!word || gf_fail(error, GF_ERROR_ARGUMENT, "the version needs a line of its own"));
}

static bool read_line(check_rules *rules, char *line, gf_error *error)
{
    char *glob = NULL;
    char *word = NULL;
    if (!next_word(&line, &glob, error) || (glob && !next_word(&line, &word, error)))
        return false;
    if (!glob)
        return true;
    if (!word || strncmp(glob, "--", 2) == 0)
        return gf_fail(error, GF_ERROR_ARGUMENT,
                       "expected a pattern and then options, such as *.png --tolerance 2");
    if (strcmp(glob, "version") == 0 && *word != '-')
        return read_version(word, line, error);

    if (!gf_bytes_append(&rules->list, &(rule){.terms = no_terms}, sizeof(rule), error))
        return false;
    rule *added = rule_at(rules, count_rules(rules) - 1);
    if (!(added->glob = gf_path_printf(error, "%s", glob)))
        return false;
    while (word)
        if (!read_option(word, &line, added, error) || !next_word(&line, &word, error))
            return false;
    return resolve_masks(rules->folder, &added->terms.ignore_masks, error) &&
           register_masks(rules, &added->terms.ignore_masks, error);
}

/* A carriage return ends a line too, or a comment would swallow the rules after it. */
static bool read_lines(check_rules *rules, char *text, gf_error *error)
{
    if (strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        text += strlen(BYTE_ORDER_MARK);
    while (text)
        if (!read_line(rules, strsep(&text, "\r"), error))
            return false;
    return true;
}

static bool read_file(check_rules *rules, const char *path, gf_error *error)
{
    if (!(rules->folder = gf_path_folder(path, error)))
        return false;
    FILE *file = realpath(rules->folder, rules->real_folder) ? fopen(path, "re") : NULL;
    if (!file)
        return gf_fail_system(error, path, "cannot read");
    char *line = NULL;
    size_t capacity = 0;
    bool ok = true;
    ssize_t length = 0;
    for (size_t number = 1; ok && (length = getline(&line, &capacity, file)) >= 0; number++) {
        ok = strlen(line) == (size_t)length
                 ? read_lines(rules, line, error)
                 : gf_fail(error, GF_ERROR_ARGUMENT, "this is not UTF-8 text");
        if (!ok)
            gf_error_prefix(error, "%s:%zu", path, number);
    }
    ok = ok && (feof(file) || gf_fail_system(error, path, "cannot read"));
    free(line);
    fclose(file);
    return ok;
}

check_rules *rules_load(const check_options *options, gf_error *error)
{
    check_rules *rules = calloc(1, sizeof *rules);
    if (!rules) {
        (void)gf_fail_memory(error);
        return NULL;
    }
    rules->options = options;
    if (register_masks(rules, &options->ignore_masks, error) &&
        (!options->rules || read_file(rules, options->rules, error)))
        return rules;
    rules_free(rules);
    return NULL;
}

/* Applying */

static bool add_terms(check_options *terms, const check_options *more, gf_error *error)
{
    if (more->tolerance >= 0) {
        terms->tolerance = more->tolerance;
        terms->tolerance_is_raw = more->tolerance_is_raw;
    }
    if (more->max_differing >= 0) {
        terms->max_differing = more->max_differing;
        terms->max_differing_is_percent = more->max_differing_is_percent;
    }
    terms->ignore_antialiasing |= more->ignore_antialiasing;
    terms->ignore_hidden |= more->ignore_hidden;
    return gf_bytes_append(&terms->ignored, more->ignored.data, more->ignored.size, error) &&
           gf_bytes_append(&terms->ignore_masks, more->ignore_masks.data, more->ignore_masks.size,
                           error);
}

/* The way from the rules' folder to the file, or the empty string if it lies elsewhere. */
static const char *path_from_rules(const check_rules *rules, const char *path, char real[PATH_MAX])
{
    const char *below =
        count_rules(rules) && realpath(path, real) ? gf_path_below(real, rules->real_folder) : NULL;
    return below ? below : "";
}

bool rules_apply(const check_rules *rules, const cli_task *task, const char *golden,
                 check_options *terms, gf_error *error)
{
    char real_input[PATH_MAX];
    char real_golden[PATH_MAX];
    const char *to_input = path_from_rules(rules, task->input, real_input);
    const char *to_golden = path_from_rules(rules, golden, real_golden);
    bool ok = add_terms(terms, rules->options, error);
    for (size_t i = 0; ok && i < count_rules(rules); i++) {
        const rule *each = rule_at(rules, i);
        if (!glob_matches(each->glob, to_input, task->relative, false) &&
            !glob_matches(each->glob, to_golden, "", false))
            continue;
        if (each->strict) {
            terms_free(terms);
            *terms = (check_options){0};
        }
        ok = add_terms(terms, &each->terms, error);
    }
    return ok;
}

const gf_bytes *rules_masks(const check_rules *rules)
{
    return &rules->masks;
}

bool rules_use_mask(const check_rules *rules, const char *path)
{
    for (const char *mask = NULL; (mask = gf_next_string(&rules->masks, mask));)
        if (gf_paths_are_same_file(mask, path))
            return true;
    return false;
}
