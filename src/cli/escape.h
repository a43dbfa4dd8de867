#include "base/escape.h"

#define print_plain gf_print_plain
#define print_field gf_print_field
#define print_json_string gf_print_json_string
#define unescape_field gf_unescape_field
