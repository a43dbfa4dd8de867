#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/batch/results.h"
#include "cli/console.h"
#include "cli/options/help.h"
#include "cli/resources.h"
#include "cli/run.h"
#include "io/picture_file.h"

/* If standard error were closed, a photo could get its number, and a warning be written into it.
 * The stand-ins are opened the wrong way round, so that using them still fails. */
static void occupy_standard_descriptors(void)
{
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        if (fcntl(descriptor, F_GETFD) < 0 &&
            open("/dev/null", descriptor == STDIN_FILENO ? O_WRONLY : O_RDONLY) < 0)
            exit(EXIT_TROUBLE);
}

static bool add_filter(const cli_options *options, const filter_argument *filter, gf_chain *chain,
                       gf_error *error)
{
    const gf_read_options reading = {.max_pixels = options->max_pixels,
                                     .first_frame = options->first_frame,
                                     .pixels_only = true};
    gf_image mask = {0};
    gf_filter_options settings = filter->options;
    settings.regions = (const gf_rectangle *)filter->regions.data;
    settings.region_count = (int)(filter->regions.size / sizeof(gf_rectangle));
    settings.mask = filter->mask ? &mask : NULL;
    settings.mask_name = filter->mask;
    const bool ok = (!filter->mask || gf_load_picture(filter->mask, &reading, &mask, error)) &&
                    gf_chain_add(chain, filter->spec, &settings, getenv("GFILTER_PATH"), error);
    gf_image_free(&mask);
    return ok;
}

static bool build_chain(const cli_options *options, gf_chain **chain, gf_error *error)
{
    if (options->filter_count == 0 ||
        (options->action != ACTION_RUN && options->action != ACTION_EXPLAIN))
        return true;
    if (!(*chain = gf_chain_create(options->border, options->linear, error)))
        return false;
    for (int i = 0; i < options->filter_count; i++)
        if (!add_filter(options, &options->filters[i], *chain, error))
            return false;
    return true;
}

/* The actions that read no image. */
static bool print_information(const cli_options *options, const gf_chain *chain, bool *passed,
                              gf_error *error)
{
    gf_bytes text = {0};
    bool ok = true;
    if (options->action == ACTION_HELP)
        print_help();
    else if (options->action == ACTION_VERSION)
        print_version();
    else if (options->action == ACTION_LIST_FILTERS)
        ok = gf_list_filters(getenv("GFILTER_PATH"), &text, error);
    else if (options->action == ACTION_LIST_DEVICES)
        ok = gf_list_devices(&text, error);
    else if (options->action == ACTION_SELF_TEST)
        ok = gf_self_test(options->device, &text, passed, error);
    else
        ok = gf_chain_explain(chain, &text, error);
    if (ok && text.size > 0)
        fwrite(text.data, 1, text.size, stdout);
    gf_bytes_free(&text);
    return ok && flush_results(error);
}

int main(int argc, char **argv)
{
    occupy_standard_descriptors();
    cli_options options;
    gf_chain *chain = NULL;
    gf_error error;
    bool ok = options_parse(&options, argc, argv, &error);
    console_start(options.quiet, options.verbose);
    fit_address_space(&options.threads);
    ok = ok && build_chain(&options, &chain, &error);

    int status = EXIT_TROUBLE;
    bool passed = true;
    if (ok && options.action == ACTION_RUN)
        status = run_images(&options, chain);
    else if (ok && print_information(&options, chain, &passed, &error))
        status = passed ? EXIT_SUCCESS : EXIT_TROUBLE;
    else
        say(SAY_ERROR, "%s", error.message);
    if (chain)
        gf_chain_free(chain);
    options_free(&options);
    return status;
}
