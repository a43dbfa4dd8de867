#include "cli/options/help.h"

#include <stdio.h>

#include "base/integers.h"
#include "cli/options/table.h"

enum {
    HELP_COLUMN = 30
};

static const char examples[] =
    "gfilter: filters images, with the same pixels on the GPU and the CPU\n"
    "\n"
    "  gfilter -k sharpen in.jpg out.jpg             one image; - is stdin or stdout\n"
    "  gfilter -k resize:1600 -k unsharp -r -o web/ photos/\n"
    "  gfilter -k laplace -i 500 in.png out.png      500 steps of diffusion\n"
    "  gfilter -k '1 2 1; 2 4 2; 1 2 1' --normalize in.png out.png\n"
    "  gfilter -k blur:1.5 --top 10 --peaks 10 --mark stars.png in.jpg\n"
    "  gfilter -k sharpen -r --check golden/ inputs/\n"
    "\n"
    "Usage: gfilter -k FILTER... IN OUT\n"
    "       gfilter -k FILTER... (-o DIR | --in-place | -n) IN...\n"
    "       gfilter (--top K | --stats | --hash | --check GOLDEN) IN...\n"
    "\n";

/* Returns how many columns it took. */
static int print_option(const option_spec *spec, const char *lead)
{
    int width = printf("%s", lead);
    if (spec->letter)
        width += printf("-%c, ", spec->letter);
    width += printf("--%s", spec->name);
    return spec->argument ? width + printf(" %s", spec->argument) : width;
}

void print_help(void)
{
    fputs(examples, stdout);
    for (size_t i = 0; i < option_count;) {
        const option_spec *first = &option_table[i++];
        if (!first->name) {
            printf("%s:\n", first->help);
            continue;
        }
        int width = print_option(first, "  ");
        for (; i < option_count && !option_table[i].help; i++)
            width += print_option(&option_table[i], "; ");
        printf("%*s%s\n", gf_max(HELP_COLUMN - width, 2), "", first->help);
    }
    puts("\nExit status: 0 success, 1 a difference was found, 2 trouble. More: man gfilter");
}

void print_version(void)
{
    printf("gfilter %s\ncodecs: %s\ninstruction set: %s\n", GFILTER_VERSION_TEXT,
           gf_codec_versions(), gf_isa_name(gf_best_isa()));
}
