#include "cli/destination.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "cli/paths.h"

static bool refuse(const char *path, const char *reason, gf_error *error)
{
    gf_error_set(error, GF_ERROR_ARGUMENT, "%s", reason);
    gf_error_prefix(error, "%s", path);
    return false;
}

bool format_for_path(const char *path, gf_format fallback, gf_format *format, gf_error *error)
{
    const char *foreign = gf_foreign_format_named(path_extension(path));
    *format = gf_format_named(path_extension(path));
    if (*format == GF_FORMAT_UNKNOWN)
        *format = fallback;
    return !foreign || gf_fail(error, GF_ERROR_ARGUMENT,
                               "%s: cannot write %s; name it .png or .jpg", path, foreign);
}

static bool choose_format(const cli_options *options, const cli_task *task, gf_format input,
                          gf_format *format, gf_error *error)
{
    const gf_format asked = options->write.format;
    *format = asked == GF_FORMAT_UNKNOWN ? input : asked;
    if (task->replaces_input)
        return *format == input ||
               refuse(task->output, "a replacement keeps the file's format; write to a new name",
                      error);
    return asked != GF_FORMAT_UNKNOWN || format_for_path(task->output, input, format, error);
}

/* What cannot be read as an image has no capture time. */
static bool was_taken_at(const char *path, const char *time, bool *same, gf_error *error)
{
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return fail_system(error, path, "cannot read");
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

/* `gfilter -k sharpen *.jpg`, in a folder of two photos, must not cost the second. */
static bool refuse_second_photo(const cli_options *options, const cli_task *task,
                                const gf_image_info *input, gf_error *error)
{
    if (strcasecmp(path_extension(task->input), path_extension(task->output)) != 0 ||
        !paths_share_folder(task->input, task->output))
        return true;
    bool same_photo = false;
    const bool examines = options->top.count || options->check.hash || options->check.golden;
    if (!examines && !was_taken_at(task->output, input->capture_time, &same_photo, error))
        return false;
    return same_photo || refuse(task->output,
                                "looks like a second input, but would be overwritten; use -o DIR "
                                "or -n to read both, or --overwrite",
                                error);
}

/* `--mark in.jpg out.png` must not cost in.jpg. No earlier drawing has a capture time. */
bool spare_photo(const cli_options *options, const char *path, gf_error *error)
{
    struct stat status;
    if (!path || options->overwrite || !path_is_regular_file(path, &status))
        return true;
    bool undated = false;
    return was_taken_at(path, "", &undated, error) &&
           (undated || refuse(path,
                              "is a photo, and a drawing would replace it; name a new file after "
                              "--mark or --diff, or add --overwrite",
                              error));
}

bool settle_destination(const cli_options *options, const cli_task *task,
                        const gf_image_info *input, gf_format *format, gf_error *error)
{
    if (!choose_format(options, task, input->format, format, error))
        return false;
    if (!options->output || task->replaces_input)
        return true;
    if (path_is_standard(task->output))
        return !isatty(STDOUT_FILENO) ||
               gf_fail(error, GF_ERROR_ARGUMENT,
                       "standard output is a terminal; redirect it, or name a file");

    if (!*path_name(task->output) || path_is_folder(task->output))
        return refuse(task->output, "is a folder; put -o before it to write into it", error);
    struct stat status;
    if (!path_is_regular_file(task->output, &status) || status.st_size == 0 || options->overwrite ||
        path_is_standard(task->input))
        return true;
    return refuse_second_photo(options, task, input, error);
}
