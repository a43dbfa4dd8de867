/* Every option, once. The parser and --help read this table, and a test holds the man page and the
 * completions to it. */
#ifndef CLI_OPTION_TABLE_H
#define CLI_OPTION_TABLE_H

#include "cli/options/options.h"

typedef struct option_spec option_spec;

/* Reads an option's argument, or NULL if it takes none, into its field. */
typedef bool option_reader(const option_spec *spec, const char *text, void *field, gf_error *error);

struct option_spec {
    const char *name;     /* NULL for a heading, whose text is `help` */
    const char *argument; /* its name in --help; NULL if there is none */
    const char *help;     /* NULL shares the line of the option before */
    option_reader *read;
    size_t offset; /* of the field, within cli_options or the latest filter_argument */
    double least;
    double most;
    int since; /* the minor version that added it, which settles abbreviations */
    char letter;
    bool per_filter;
};

enum {
    MAX_OPTIONS = 128
};
extern const option_spec option_table[];
extern const size_t option_count;

#endif
