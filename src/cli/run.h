/* A whole run over images, from listing the files to the last report. */
#ifndef CLI_RUN_H
#define CLI_RUN_H

#include "cli/options/options.h"

/* `chain` is NULL without -k. Says what went wrong, and returns the exit status. */
int run_images(const cli_options *options, const gf_chain *chain);

#endif
