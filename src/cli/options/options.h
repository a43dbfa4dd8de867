/* The command line, parsed and checked. Strings point into argv. */
#ifndef CLI_OPTIONS_H
#define CLI_OPTIONS_H

#include "codec/codec.h"
#include "filter/chain.h"
#include "pipeline/engine.h"

enum {
    EXIT_DIFFERENT = 1,
    EXIT_TROUBLE = 2,
};

typedef enum {
    ACTION_RUN,
    ACTION_HELP,
    ACTION_VERSION,
    ACTION_LIST_FILTERS,
    ACTION_LIST_DEVICES,
    ACTION_SELF_TEST,
    ACTION_EXPLAIN,
} cli_action;

typedef struct {
    const char *spec;
    gf_filter_options options; /* without the regions and the mask */
    gf_bytes regions;          /* gf_rectangle after gf_rectangle */
    const char *mask;
} filter_argument;

/* Paths that were not given are NULL. */
typedef struct {
    const char *golden;
    double tolerance; /* in 8-bit levels, unless it is raw */
    bool tolerance_is_raw;
    double max_differing; /* pixels, or per cent of them */
    bool max_differing_is_percent;
    gf_bytes ignored;      /* gf_rectangle after gf_rectangle */
    gf_bytes ignore_masks; /* paths, each with its NUL */
    bool ignore_antialiasing;
    bool ignore_hidden;
    const char *rules;
    const char *diff;
    const char *report;
    const char *junit;
    const char *summary;
    bool update;
    bool hash;
} check_options;

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): there is one, grouped by topic */
typedef struct {
    cli_action action;

    filter_argument filters[GF_MAX_FILTERS];
    int filter_count;
    gf_border border;
    bool linear;

    char **inputs; /* the operands, without OUT */
    int input_count;
    const char *files_from;
    bool null_separated;
    bool recursive;
    const char *base;
    gf_bytes excluded; /* globs, each with its NUL */
    uint64_t max_pixels;
    bool first_frame;
    bool to_srgb;

    /* At most one of these four is set. With none, nothing is written either. */
    const char *output;
    const char *output_folder;
    bool in_place;
    bool no_output;

    gf_write_options write; /* the format is GF_FORMAT_UNKNOWN without --format */
    int depth;              /* 8, 16, 32 for floats, or 0 for the input's */
    bool keep_nan;
    bool preserve_times;
    bool overwrite;
    bool no_clobber;

    gf_top_request top;
    bool top_is_implied; /* by --peaks with --threshold, so its count is only a limit */
    bool stats;
    const char *mark;
    bool stretch;
    check_options check;

    gf_device_choice device;
    int threads;       /* 0 for every CPU */
    size_t max_memory; /* 0 for the default */
    bool resume;
    int shard; /* from 1; 0 without --shard */
    int shard_count;
    bool dry_run;
    bool verify;

    bool verbose;
    bool quiet;
    bool timing;
    bool json;
    const char *trace;
} cli_options;

/* Whether results are printed for each input, so that no image need be written. */
static inline bool options_examine(const cli_options *options)
{
    return options->top.count || options->stats || options->check.hash || options->check.golden;
}

/* Reorders argv. Also reads GFILTER_DEVICE. The options must be freed even after a failure. */
bool options_parse(cli_options *options, int argc, char **argv, gf_error *error);
void options_free(cli_options *options);

#endif
