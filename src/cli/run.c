#include "cli/run.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/integers.h"
#include "base/parallel.h"
#include "cli/batch/batch.h"
#include "cli/batch/results.h"
#include "cli/console.h"
#include "cli/destination.h"
#include "cli/signals.h"
#include "io/paths.h"

/* Each worker holds a few descriptors, and a large machine has hundreds of workers. */
static void allow_many_open_files(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

/* One message, rather than the same one for each file. */
static bool check_output_folder(const char *folder, gf_error *error)
{
    char *inside = gf_path_join(folder, ".", error);
    const bool ok = inside && gf_make_parent_folders(inside, error) &&
                    (access(inside, W_OK) == 0 || gf_fail_system(error, folder, "cannot write"));
    free(inside);
    return ok;
}

static bool start_engine(run_context *run, gf_error *error)
{
    const cli_options *options = run->options;
    if ((options->timing || options->trace) &&
        !(run->timeline = timeline_create(
              options->trace, output_options(options, GF_FILE_RESULT, console_warnings), error)))
        return false;
    const gf_engine_options engine_options = {
        .device = options->device,
        .threads = run->threads,
        .tracer = timeline_tracer(run->timeline),
        .warnings = console_warnings,
        .notes = console_details,
    };
    return (run->engine = gf_engine_create(&engine_options, error)) != NULL;
}

/* All that can be refused is refused before anything is written. */
static bool prepare(run_context *run, gf_error *error)
{
    const cli_options *options = run->options;
    if (!signals_start(error) || !task_list_build(&run->tasks, options, error))
        return false;
    if (run->chain && !hash_settings(options, run->chain, &run->settings, error))
        return false;
    if ((options->resume || options->in_place) &&
        !(run->journal = journal_load(options, run->settings, &run->tasks, error)))
        return false;
    if (options->dry_run)
        return true;
    if (options->check.golden && !(run->check = check_begin(options, &run->tasks, error)))
        return false;
    allow_many_open_files();
    return start_engine(run, error) &&
           (!options->output_folder || check_output_folder(options->output_folder, error)) &&
           (!run->journal || journal_begin(run->journal, error));
}

static int trouble(const gf_error *error)
{
    say(SAY_ERROR, "%s", error->message);
    return EXIT_TROUBLE;
}

static int finish_check(const run_context *run, int status)
{
    gf_error error;
    const int verdict = check_finish(run->check);
    if (status != EXIT_TROUBLE && !flush_results(&error))
        return trouble(&error);
    return gf_max(status, verdict);
}

int run_images(const cli_options *options, const gf_chain *chain)
{
    run_context run = {
        .options = options,
        .chain = chain,
        .threads = options->threads ? options->threads : gf_available_cpus(),
        .memory = MEMORY_POOL(settle_memory_budget(options->max_memory)),
    };
    gf_error error;
    const bool started = prepare(&run, &error);
    int status = started ? batch_run(&run) : trouble(&error);
    if (started && run.check)
        status = finish_check(&run, status);
    check_free(run.check);
    const bool is_compiling = run.engine && gf_engine_abandon(run.engine);
    if (run.engine && !is_compiling)
        gf_engine_free(run.engine);
    /* Whoever sees an error may well repeat the command, so a run stays unfinished after any that
     * could turn out otherwise the next time. */
    bool complete = run.settled == run.tasks.count && !ferror(stdout);
    if (started && run.timeline && !timeline_finish(run.timeline, options->timing, &error)) {
        status = trouble(&error);
        complete = false;
    }
    timeline_free(run.timeline);
    if (started && run.journal && !options->dry_run &&
        !journal_finish(run.journal, complete, &error))
        status = trouble(&error);
    journal_free(run.journal);
    task_list_free(&run.tasks);
    signals_stop();
    /* A driver's destructors would pull its compiler from under the thread that is in it. */
    if (is_compiling) {
        fflush(NULL);
        _exit(status);
    }
    return status;
}
