#include "base/error.h"

__attribute__((weak)) const char *gf_hint(gf_hint_topic topic)
{
    switch (topic) {
    case GF_HINT_MAX_PIXELS:
        return "a larger max_pixels raises it";
    case GF_HINT_FIRST_FRAME:
        return "the first-frame option accepts that";
    case GF_HINT_FORMAT:
        return "name one";
    case GF_HINT_USE_JPEG:
        return "try the format \"jpeg\"";
    case GF_HINT_QUALITY:
        return "give a quality";
    case GF_HINT_DEPTH:
        return "convert it to 16 bits";
    case GF_HINT_KEEP_NAN:
        return "the keep-NaN option keeps NaN";
    case GF_HINT_OVERWRITE:
        return "the overwrite option replaces it outright";
    case GF_HINT_UPDATE:
        return "an update creates it";
    case GF_HINT_DIFF:
        return "a drawing of the difference has every pixel";
    case GF_HINT_USE_CPU:
        return "try the device \"cpu\"";
    case GF_HINT_MAX_MEMORY:
        return "try a smaller max_memory, or the device \"cpu\"";
    case GF_HINT_LIST_DEVICES:
        return "the gfilter command lists the devices";
    case GF_HINT_LIST_FILTERS:
        return "the manual lists them all";
    case GF_HINT_ANCHOR:
        return "an anchor is for a single kernel";
    case GF_HINT_ITERATIONS:
        return "iterations repeat a filter";
    case GF_HINT_KERNEL:
        return "give a filter's name, a text file or an image";
    case GF_HINT_FFT:
        return "the method FFT takes up to 1023 x 1023";
    }
    return "";
}
