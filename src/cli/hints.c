/* Takes the place of base/hints.c, so that the library's messages name the flag that helps. */
#include "base/error.h"

const char *gf_hint(gf_hint_topic topic)
{
    switch (topic) {
    case GF_HINT_MAX_PIXELS:
        return "--max-pixels raises it";
    case GF_HINT_FIRST_FRAME:
        return "--first-frame accepts that";
    case GF_HINT_FORMAT:
        return "choose one with --format";
    case GF_HINT_USE_JPEG:
        return "try -f jpeg";
    case GF_HINT_QUALITY:
        return "choose one with -q";
    case GF_HINT_DEPTH:
        return "add --depth 16";
    case GF_HINT_KEEP_NAN:
        return "--keep-nan keeps NaN";
    case GF_HINT_OVERWRITE:
        return "--overwrite replaces it outright";
    case GF_HINT_UPDATE:
        return "--update creates it";
    case GF_HINT_DIFF:
        return "--diff draws every pixel";
    case GF_HINT_USE_CPU:
        return "try -d cpu";
    case GF_HINT_MAX_MEMORY:
        return "try a smaller --max-memory, or -d cpu";
    case GF_HINT_LIST_DEVICES:
        return "see --list-devices";
    case GF_HINT_LIST_FILTERS:
        return "--list-filters shows them all";
    case GF_HINT_ANCHOR:
        return "--anchor is for a single kernel";
    case GF_HINT_ITERATIONS:
        return "-i repeats a filter";
    case GF_HINT_KERNEL:
        return "-k takes a filter's name, a text file or an image";
    case GF_HINT_FFT:
        return "--method fft takes up to 1023 x 1023";
    }
    return "";
}
