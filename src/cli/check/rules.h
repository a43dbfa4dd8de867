/* --rules: tolerances and ignores for some of the pictures. docs/golden-tests.md defines the file.
 */
#ifndef CLI_RULES_H
#define CLI_RULES_H

#include "cli/task.h"

typedef struct check_rules check_rules;

/* The command line's own, and those of its file if it names one. `options` must outlive them. */
check_rules *rules_load(const check_options *options, gf_error *error);

/* Accepts NULL. */
void rules_free(check_rules *rules);

/* Sets those fields of `terms` that say what passes. They start as zeros, and are freed with
 * terms_free even after a failure. */
bool rules_apply(const check_rules *rules, const cli_task *task, const char *golden,
                 check_options *terms, gf_error *error);
void terms_free(check_options *terms);

/* The paths of all the masks that they read, each with its NUL. */
const gf_bytes *rules_masks(const check_rules *rules);

/* Whether any rule reads this file as a mask. */
bool rules_use_mask(const check_rules *rules, const char *path);

#endif
