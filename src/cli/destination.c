#include "cli/destination.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "cli/signals.h"
#include "io/content.h"
#include "io/paths.h"

static bool refuse(const char *path, const char *reason, gf_error *error)
{
    gf_error_set(error, GF_ERROR_ARGUMENT, "%s", reason);
    gf_error_prefix(error, "%s", path);
    return false;
}

gf_output_options output_options(const cli_options *options, gf_file_kind kind,
                                 gf_warnings warnings)
{
    return (gf_output_options){.kind = kind,
                               .overwrite = options->overwrite,
                               .temporaries = &temporary_files,
                               .warnings = warnings};
}

/* What cannot be read as an image has no capture time. */
static bool was_taken_at(const char *path, const char *time, bool *same, gf_error *error)
{
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return gf_fail_system(error, path, "cannot read");
    const gf_read_options options = {
        .max_pixels = GF_MAX_PIXELS, .first_frame = true, .pixels_only = true};
    gf_reader *reader = gf_reader_open(descriptor, &options, error);
    const bool ok = reader || (error->kind != GF_ERROR_MEMORY && error->kind != GF_ERROR_IO);
    *same = strcmp(reader ? gf_reader_info(reader)->capture_time : "", time) == 0;
    if (reader)
        gf_reader_close(reader);
    close(descriptor);
    if (!ok)
        gf_error_prefix(error, "%s", path);
    return ok;
}

static bool refuse_second_input(const cli_task *task, gf_error *error)
{
    return refuse(task->output,
                  "looks like a second input, but would be overwritten; use -o DIR or -n to read "
                  "both, or --overwrite",
                  error);
}

/* `gfilter -k sharpen *.jpg`, in a folder of two photos, was not meant to replace the second. */
static bool check_for_second_input(const cli_options *options, const cli_task *task,
                                   const gf_image_info *input, bool *suspect, gf_error *error)
{
    if (strcasecmp(gf_path_extension(task->input), gf_path_extension(task->output)) != 0 ||
        !gf_paths_share_folder(task->input, task->output) || gf_is_own_file(task->output, NULL))
        return true;
    if (options_examine(options))
        return refuse_second_input(task, error);
    bool same_photo = false;
    if (!was_taken_at(task->output, input->capture_time, &same_photo, error))
        return false;
    gf_provenance provenance;
    *suspect =
        !same_photo && gf_provenance_read(task->output, &provenance) == GF_PROVENANCE_UNSUPPORTED;
    return same_photo || *suspect || refuse_second_input(task, error);
}

bool confirm_destination(const destination *settled, const cli_task *task, int written,
                         gf_error *error)
{
    return !settled->suspect || gf_same_content(written, AT_FDCWD, task->output) ||
           refuse_second_input(task, error);
}

/* `--mark in.jpg out.png` was not meant to replace in.jpg. No earlier drawing has a capture time.
 */
bool spare_photo(const cli_options *options, const char *path, gf_error *error)
{
    struct stat status;
    if (!path || options->overwrite || !gf_path_is_regular_file(path, &status) ||
        gf_is_own_file(path, NULL))
        return true;
    bool undated = false;
    return was_taken_at(path, "", &undated, error) &&
           (undated || refuse(path,
                              "is a photo, and a drawing would replace it; name a new file after "
                              "--mark or --diff, or add --overwrite",
                              error));
}

bool settle_destination(const cli_options *options, const cli_task *task,
                        const gf_image_info *input, gf_warnings warnings, destination *settled,
                        gf_error *error)
{
    /* In a folder, the output's name is the input's, and cannot have been mistyped. */
    if (!gf_choose_format(task->output, options->write.format, input->format, task->replaces_input,
                          options->output ? warnings : (gf_warnings){0}, &settled->format, error))
        return false;
    if (!options->output || task->replaces_input)
        return true;
    if (gf_path_is_standard(task->output))
        return !isatty(STDOUT_FILENO) ||
               gf_fail(error, GF_ERROR_ARGUMENT,
                       "standard output is a terminal; redirect it, or name a file");

    if (!*gf_path_name(task->output) || gf_path_is_folder(task->output))
        return refuse(task->output, "is a folder; put -o before it to write into it", error);
    struct stat status;
    if (!gf_path_is_regular_file(task->output, &status) || status.st_size == 0 ||
        options->overwrite || gf_path_is_standard(task->input))
        return true;
    return check_for_second_input(options, task, input, &settled->suspect, error);
}
