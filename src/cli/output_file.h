/* The command's name for a function of io/temporary.h. */
#ifndef CLI_OUTPUT_FILE_H
#define CLI_OUTPUT_FILE_H

#include "io/output_file.h"

#define is_temporary_name(name) (gf_is_temporary_name(name) || gf_is_ownership_note_name(name))

#endif
