#include "cli/options/options.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/integers.h"
#include "cli/options/table.h"
#include "io/paths.h"

#define fail_usage(error, ...) gf_fail(error, GF_ERROR_ARGUMENT, __VA_ARGS__)

enum {
    FIRST_LONG_CODE = 256
};

typedef struct {
    cli_options *options;
    bool given[MAX_OPTIONS];
    const char *before_filters; /* a filter's option that came before any -k */
    const char *expanded;       /* a word after --exclude that the shell may have made */
} parser;

static int option_code(size_t index)
{
    return option_table[index].letter ? option_table[index].letter : FIRST_LONG_CODE + (int)index;
}

static const option_spec *option_with_code(int code)
{
    for (size_t i = 0; i < option_count; i++)
        if (option_code(i) == code)
            return &option_table[i];
    return NULL;
}

static bool was_given(const parser *self, const char *name)
{
    for (size_t i = 0; i < option_count; i++)
        if (self->given[i] && strcmp(option_table[i].name, name) == 0)
            return true;
    return false;
}

static void describe_for_getopt(char *letters, struct option *names)
{
    *letters++ = ':';
    for (size_t i = 0; i < option_count; i++) {
        const option_spec *spec = &option_table[i];
        if (spec->name)
            *names++ = (struct option){spec->name, spec->argument != NULL, NULL, option_code(i)};
        if (spec->letter)
            *letters++ = spec->letter;
        if (spec->letter && spec->argument)
            *letters++ = ':';
    }
}

static bool fail_argument(const option_spec *spec, gf_error *error)
{
    return spec->argument
               ? fail_usage(error, "--%s needs an argument: %s", spec->name, spec->argument)
               : fail_usage(error, "--%s takes no argument", spec->name);
}

/* Scripts abbreviate, so only the oldest options that fit an abbreviation compete for it: --ke
 * stays --kernel beside the later --keep-nan. NULL unless exactly one wins. */
static const option_spec *oldest_starting_with(const char *start, size_t length)
{
    const option_spec *oldest = NULL;
    bool tied = false;
    for (const option_spec *spec = option_table; spec < option_table + option_count; spec++) {
        if (!spec->name || strncmp(spec->name, start, length) != 0 ||
            (oldest && spec->since > oldest->since))
            continue;
        tied = oldest && spec->since == oldest->since;
        oldest = spec;
    }
    return tied ? NULL : oldest;
}

/* Takes over where getopt_long gave up on a long option, and sets optarg as it would have. */
static bool settle_abbreviation(char **argv, const option_spec **spec, gf_error *error)
{
    char *word = argv[optind - 1];
    char *end = strchrnul(word, '=');
    if (!(*spec = oldest_starting_with(word + 2, (size_t)(end - word) - 2)))
        return fail_usage(error, "unknown or ambiguous option %s; see --help", word);
    optarg = *end ? end + 1 : (*spec)->argument && argv[optind] ? argv[optind++] : NULL;
    return !optarg == !(*spec)->argument || fail_argument(*spec, error);
}

/* Finds the option for which getopt_long returned `code`. */
static bool identify_option(int code, char **argv, const option_spec **spec, gf_error *error)
{
    if ((*spec = option_with_code(code)))
        return true;
    if (optopt == 0)
        return settle_abbreviation(argv, spec, error);
    if ((*spec = option_with_code(optopt)))
        return fail_argument(*spec, error);
    return fail_usage(error,
                      "unknown option -%c; see --help, or put -- before a file's name that "
                      "starts with a dash",
                      optopt);
}

static bool take_option(parser *self, const option_spec *spec, gf_error *error)
{
    cli_options *options = self->options;
    char *holder = (char *)options;
    if (spec->per_filter) {
        holder = (char *)&options->filters[gf_max(options->filter_count - 1, 0)];
        if (options->filter_count == 0)
            self->before_filters = spec->name;
    }
    self->given[spec - option_table] = true;
    if (spec->read(spec, optarg, holder + spec->offset, error))
        return true;
    gf_error_prefix(error, "--%s", spec->name);
    return false;
}

/* `-k blur 3 --in-place a.jpg` must not blur the photo by the default amount. */
static bool check_word_after_filter(const char *word, gf_error *error)
{
    return !word || !strpbrk(word, "0123456789.,;") || word[strspn(word, "0123456789.,;%x")] ||
           access(word, F_OK) == 0 ||
           fail_usage(error,
                      "%s: no such file; a filter is one word, such as -k blur:3 or -k '1 2 1'",
                      word);
}

/* Unquoted, `--exclude *.png` excludes the first match and makes inputs of the others. */
static void note_expanded_pattern(parser *self, char **argv)
{
    const char *next = argv[optind];
    struct stat status;
    if (next && optarg == argv[optind - 1] && gf_path_is_regular_file(optarg, &status) &&
        gf_path_is_regular_file(next, &status) && strcmp(optarg, next) != 0)
        self->expanded = next;
}

static bool settle_search(const parser *self, gf_error *error)
{
    static const char *const parts[] = {"darkest", "distinct", "mark"};
    cli_options *options = self->options;
    gf_top_request *top = &options->top;
    options->top_is_implied = !top->count && top->peaks && top->has_threshold;
    if (options->top_is_implied)
        top->count = GF_MAX_TOP;
    if (!top->count && top->peaks)
        return fail_usage(error, "--peaks needs --top or --threshold");
    if (!top->count && top->has_threshold)
        return fail_usage(error, "--threshold needs --top or --peaks");
    for (size_t i = 0; !top->count && i < GF_COUNT_OF(parts); i++)
        if (was_given(self, parts[i]))
            return fail_usage(error, "--%s needs --top", parts[i]);
    return !options->stretch || options->mark || options->check.report ||
           fail_usage(error, "--stretch needs --mark or --report; --scale and --offset change the "
                             "pixels themselves");
}

static bool check_combinations(const parser *self, gf_error *error)
{
    static const char converts[] = " (-k identity only converts)";
    /* An option, what it needs, and perhaps a hint. */
    static const char *const needs[][3] = {
        {"output-dir", "kernel", converts},
        {"in-place", "kernel", converts},
        {"subpixel", "peaks"},
        {"tolerance", "check"},
        {"max-differing", "check"},
        {"diff", "check"},
        {"report", "check"},
        {"junit", "check"},
        {"summary", "check"},
        {"rules", "check"},
        {"ignore", "check"},
        {"ignore-antialiasing", "check"},
        {"ignore-hidden", "check"},
        {"update", "check"},
        {"null", "files-from"},
        {"explain", "kernel"},
        {"linear", "kernel"},
        {"region", "kernel"},
        {"mask", "kernel"},
        {"luma", "kernel"},
        {"scale", "kernel"},
        {"deconvolve", "kernel"},
        {"method", "kernel"},
    };
    static const char *const excludes[][2] = {
        {"output-dir", "in-place"}, {"output-dir", "no-output"}, {"in-place", "no-output"},
        {"in-place", "format"},     {"in-place", "no-clobber"},  {"overwrite", "no-clobber"},
        {"check", "resume"},        {"check", "no-clobber"},     {"check", "in-place"},
        {"verbose", "quiet"},
    };
    for (size_t i = 0; i < GF_COUNT_OF(needs); i++)
        if (was_given(self, needs[i][0]) && !was_given(self, needs[i][1]))
            return fail_usage(error, "--%s needs --%s%s", needs[i][0], needs[i][1],
                              needs[i][2] ? needs[i][2] : "");
    for (size_t i = 0; i < GF_COUNT_OF(excludes); i++)
        if (was_given(self, excludes[i][0]) && was_given(self, excludes[i][1]))
            return fail_usage(error, "--%s and --%s cannot be used together", excludes[i][0],
                              excludes[i][1]);
    if (self->options->base && !self->options->output_folder && !self->options->check.golden)
        return fail_usage(error, "--base needs -o DIR or --check");
    if (self->expanded && self->options->in_place)
        return fail_usage(error,
                          "%s: would be replaced, but may have been meant for --exclude; put a "
                          "pattern in quotes, or write --exclude=NAME",
                          self->expanded);
    if (self->before_filters && self->options->filter_count != 1)
        return fail_usage(error, "--%s must follow the -k that it applies to",
                          self->before_filters);
    return true;
}

/* Decides whether the last operand is OUT. */
static bool settle_form(cli_options *options, gf_error *error)
{
    const bool is_batch = options->output_folder || options->in_place;
    const bool examines = options_examine(options);
    if (options->resume && !is_batch)
        return fail_usage(error, "--resume needs -o DIR or --in-place");
    if (options->filter_count == 0 && !examines)
        return fail_usage(error,
                          options->input_count == 2
                              ? "no filter: give one with -k (-k identity only converts)"
                              : "nothing to do: give -k, --top, --stats, --hash or --check; see "
                                "--help");
    if (options->input_count == 0 && !options->files_from)
        return fail_usage(error, "no input: name a file or a folder, or - for standard input");
    if (options->filter_count == 0 || is_batch || options->no_output)
        return true;

    if (options->input_count == 2 && !options->files_from) {
        options->output = options->inputs[--options->input_count];
        return true;
    }
    if (options->input_count > 1 || (options->files_from && !examines))
        return fail_usage(error, "several inputs need -o DIR, --in-place, or -n to write nothing");
    return examines || fail_usage(error, "no output: add OUT, -o DIR or --in-place");
}

static bool check_standard_output(const cli_options *options, gf_error *error)
{
    const check_options *check = &options->check;
    const char *const paths[] = {options->output, options->mark, options->trace, check->diff,
                                 check->report,   check->junit,  check->summary};
    int users = options->json || options_examine(options);
    for (size_t i = 0; i < GF_COUNT_OF(paths); i++)
        users += paths[i] && gf_path_is_standard(paths[i]);
    return users <= 1 ||
           fail_usage(error, "standard output cannot take both a file and the results; name a "
                             "file in place of -");
}

/* `--trace *.jpg` must not cost the first photo. */
static bool check_text_outputs(const cli_options *options, gf_error *error)
{
    const char *const outputs[][3] = {{options->trace, "trace", "json"},
                                      {options->check.report, "report", "html"},
                                      {options->check.junit, "junit", "xml"},
                                      {options->check.summary, "summary", "md"}};
    for (size_t i = 0; i < GF_COUNT_OF(outputs); i++)
        if (outputs[i][0] && gf_path_names_image(outputs[i][0]))
            return fail_usage(
                error, "%s: is an image's name, but --%s writes text; name a .%s file after it",
                outputs[i][0], outputs[i][1], outputs[i][2]);
    return true;
}

static bool read_environment(const parser *self, gf_error *error)
{
    const char *device = getenv("GFILTER_DEVICE");
    if (!device || !*device || was_given(self, "device") ||
        gf_device_parse(device, &self->options->device, error))
        return true;
    gf_error_prefix(error, "GFILTER_DEVICE");
    return false;
}

bool options_parse(cli_options *options, int argc, char **argv, gf_error *error)
{
    *options = (cli_options){.max_pixels = GF_DEFAULT_MAX_PIXELS, .write.compression = 1};
    parser self = {.options = options};
    char letters[2 * MAX_OPTIONS + 2] = "";
    struct option names[MAX_OPTIONS + 1] = {0};
    describe_for_getopt(letters, names);

    for (int code; (code = getopt_long(argc, argv, letters, names, NULL)) != -1;) {
        const option_spec *spec = NULL;
        if (!identify_option(code, argv, &spec, error) || !take_option(&self, spec, error) ||
            (spec->letter == 'k' && !check_word_after_filter(argv[optind], error)))
            return false;
        if (strcmp(spec->name, "exclude") == 0)
            note_expanded_pattern(&self, argv);
        if (options->action == ACTION_HELP || options->action == ACTION_VERSION)
            return true;
    }
    options->inputs = argv + optind;
    options->input_count = argc - optind;
    if (!settle_search(&self, error) || !check_combinations(&self, error) ||
        !read_environment(&self, error))
        return false;
    return options->action != ACTION_RUN ||
           (settle_form(options, error) && check_standard_output(options, error) &&
            check_text_outputs(options, error));
}

void options_free(cli_options *options)
{
    for (size_t i = 0; i < GF_COUNT_OF(options->filters); i++)
        gf_bytes_free(&options->filters[i].regions);
    gf_bytes_free(&options->excluded);
    gf_bytes_free(&options->check.ignored);
    gf_bytes_free(&options->check.ignore_masks);
}
