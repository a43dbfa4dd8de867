/* The command's names for io/paths.h. */
#ifndef CLI_PATHS_H
#define CLI_PATHS_H

#include "cli/resume/journal_file.h"
#include "io/paths.h"

#define path_is_standard gf_path_is_standard
#define path_name gf_path_name
#define path_extension gf_path_extension
#define path_names_image gf_path_names_image
#define path_folder gf_path_folder
#define path_join gf_path_join
#define path_printf gf_path_printf
#define path_below gf_path_below
#define path_is_folder gf_path_is_folder
#define path_is_regular_file gf_path_is_regular_file
#define same_file gf_same_file
#define paths_are_same_file gf_paths_are_same_file
#define set_system_error gf_set_system_error
#define fail_system gf_fail_system

#endif
