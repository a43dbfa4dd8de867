#include "io/picture_file.h"

#include <fcntl.h>
#include <unistd.h>

#include "io/paths.h"

bool gf_input_file_open(gf_input_file *file, const char *path, const gf_read_options *options,
                        gf_error *error)
{
    *file = (gf_input_file){.descriptor = gf_path_is_standard(path)
                                              ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                              : open(path, O_RDONLY | O_NOCTTY | O_CLOEXEC)};
    if (file->descriptor < 0)
        return gf_fail_system(error, path, "cannot read");
    if (fstat(file->descriptor, &file->status) != 0)
        gf_set_system_error(error, path, "cannot read");
    else if (!(file->reader = gf_reader_open(file->descriptor, options, error)))
        gf_error_prefix(error, "%s", path);
    if (!file->reader)
        close(file->descriptor);
    return file->reader != NULL;
}

void gf_input_file_close(gf_input_file *file)
{
    if (!file->reader)
        return;
    gf_reader_close(file->reader);
    close(file->descriptor);
    file->reader = NULL;
}

bool gf_load_picture(const char *path, const gf_read_options *options, gf_image *picture,
                     gf_error *error)
{
    gf_input_file file;
    if (!gf_input_file_open(&file, path, options, error))
        return false;
    const bool loaded = gf_read_image(file.reader, picture, error);
    if (!loaded)
        gf_error_prefix(error, "%s", path);
    gf_input_file_close(&file);
    return loaded;
}

bool gf_save_picture(const char *path, const gf_image *picture, const gf_reader *origin,
                     const gf_write_options *writing, const gf_output_options *output,
                     gf_error *error)
{
    gf_output_file *file = gf_output_file_open(path, output, error);
    if (!file)
        return false;
    gf_writer *writer =
        gf_writer_open(gf_output_file_descriptor(file), &picture->layout, origin, writing, error);
    const bool written = writer && gf_write_image(writer, picture, error);
    gf_writer_close(writer);
    if (!written)
        gf_error_prefix(error, "%s", path);
    const bool saved = written && gf_output_file_commit(file, error);
    gf_output_file_close(file);
    return saved;
}
