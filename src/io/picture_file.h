/* Image files by their paths. "-" is standard input or output. Errors name the file. */
#ifndef GF_PICTURE_FILE_H
#define GF_PICTURE_FILE_H

#include "codec/codec.h"
#include "io/output_file.h"

/* All zeros is a closed one. */
typedef struct {
    gf_reader *reader;
    int descriptor;
    struct stat status; /* before anything was read */
} gf_input_file;

/* Reads the header. */
bool gf_input_file_open(gf_input_file *file, const char *path, const gf_read_options *options,
                        gf_error *error);

/* May be called again. */
void gf_input_file_close(gf_input_file *file);

/* The whole picture, upright and never CMYK. */
bool gf_load_picture(const char *path, const gf_read_options *options, gf_image *picture,
                     gf_error *error);

/* Metadata comes from `origin`, which may be NULL. */
bool gf_save_picture(const char *path, const gf_image *picture, const gf_reader *origin,
                     const gf_write_options *writing, const gf_output_options *output,
                     gf_error *error);

#endif
