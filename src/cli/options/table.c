#include "cli/options/table.h"

#include <ctype.h>
#include <float.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/integers.h"
#include "base/number.h"

#define fail_expecting(error, what, text)                                                          \
    gf_fail(error, GF_ERROR_ARGUMENT, "expected %s, not '%s'", what, text)

/* Returns what follows a finite decimal number at the start of `text`, or NULL. */
static const char *scan_number(const char *text, double *value)
{
    char *rest = NULL;
    *value = strtod(text, &rest);
    const bool decimal = (size_t)(rest - text) <= strspn(text, "0123456789+-.eE");
    return rest > text && decimal && isfinite(*value) ? rest : NULL;
}

static bool scan_whole(const char *text, char end, double least, double most, double *value)
{
    const char *rest = scan_number(text, value);
    return rest && *rest == end && *value >= least && *value <= most && *value == floor(*value);
}

/* Exactly `count` whole numbers, none below `least`. */
static bool scan_list(const char *text, char separator, int least, int *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const char end = (char)(i + 1 < count ? separator : '\0');
        double value = 0;
        if (!scan_whole(text, end, least, INT_MAX, &value))
            return false;
        values[i] = (int)value;
        text = strchr(text, end) + 1;
    }
    return true;
}

/* All readers have one signature, and most need only part of it. */
#define READER(name)                                                                               \
    static bool name(__attribute__((unused)) const option_spec *spec,                              \
                     __attribute__((unused)) const char *text, void *field,                        \
                     __attribute__((unused)) gf_error *error)

READER(read_flag)
{
    *(bool *)field = true;
    return true;
}

READER(read_action)
{
    *(cli_action *)field = (cli_action)spec->least;
    return true;
}

READER(read_path)
{
    *(const char **)field = text;
    return *text || fail_expecting(error, "a path", text);
}

READER(read_glob)
{
    return *text ? gf_bytes_append(field, text, strlen(text) + 1, error)
                 : fail_expecting(error, "a pattern such as '*-small.jpg'", text);
}

READER(read_real)
{
    double *value = field;
    const char *rest = scan_number(text, value);
    return (rest && !*rest && *value >= spec->least && *value <= spec->most) ||
           gf_fail(error, GF_ERROR_ARGUMENT, "expected a number from %.0f to %.0f, not '%s'",
                   spec->least, spec->most, text);
}

/* A raw level may be as large as a float picture's values. */
static bool read_level(const option_spec *spec, const char *text, double *value, bool *raw,
                       gf_error *error)
{
    const double largest_raw = 1e30;
    size_t length = strlen(text);
    *raw = gf_strip_raw(text, &length);
    const double least = *raw && spec->least < 0 ? -largest_raw : spec->least;
    const double most = *raw ? largest_raw : spec->most;
    return (scan_number(text, value) == text + length && *value >= least && *value <= most) ||
           gf_fail(error, GF_ERROR_ARGUMENT,
                   "expected a number from %.0f to %.0f, or one such as 100raw in the file's own "
                   "range, not '%s'",
                   spec->least, spec->most, text);
}

READER(read_offset)
{
    gf_filter_options *filter = field;
    return read_level(spec, text, &filter->offset, &filter->offset_is_raw, error);
}

READER(read_threshold)
{
    gf_top_request *top = field;
    top->has_threshold = true;
    return read_level(spec, text, &top->threshold, &top->threshold_is_raw, error);
}

READER(read_tolerance)
{
    check_options *check = field;
    return read_level(spec, text, &check->tolerance, &check->tolerance_is_raw, error);
}

/* Fractions too, as in a filter's arguments: 1/65535 brings a float picture's counts to white. */
READER(read_scale)
{
    gf_filter_options *filter = field;
    filter->has_scale = true;
    return (!strchr(text, ',') && gf_parse_number(text, strlen(text), &filter->scale) &&
            fabs(filter->scale) <= FLT_MAX) ||
           fail_expecting(error, "a factor such as 2.5 or 1/16", text);
}

static bool read_whole(const option_spec *spec, const char *text, double *value, gf_error *error)
{
    return scan_whole(text, '\0', spec->least, spec->most, value) ||
           gf_fail(error, GF_ERROR_ARGUMENT, "expected a whole number from %.0f to %.0f, not '%s'",
                   spec->least, spec->most, text);
}

READER(read_int)
{
    double value = 0;
    if (!read_whole(spec, text, &value, error))
        return false;
    *(int *)field = (int)value;
    return true;
}

READER(read_count)
{
    double value = 0;
    if (!read_whole(spec, text, &value, error))
        return false;
    *(size_t *)field = (size_t)value;
    return true;
}

/* A number with an optional K, M, G or T, each `base` times the one before. Returns the rest. */
static const char *scan_scaled(const char *text, double base, double *value)
{
    static const char prefixes[] = "KMGT";
    const char *rest = scan_number(text, value);
    const char *prefix = rest && *rest ? strchr(prefixes, toupper((unsigned char)*rest)) : NULL;
    if (!prefix)
        return rest;
    *value *= pow(base, (double)(prefix - prefixes + 1));
    return rest + 1;
}

READER(read_memory)
{
    double value = 0;
    const char *unit = scan_scaled(text, 1024, &value);
    if (!unit || (*unit && strcasecmp(unit, "B") != 0 && strcasecmp(unit, "iB") != 0) || value < 1)
        return fail_expecting(error, "a size such as 500M or 4G", text);
    *(size_t *)field = (size_t)fmin(value, (double)(SIZE_MAX / 4));
    return true;
}

READER(read_pixels)
{
    double value = 0;
    const char *rest = scan_scaled(text, 1000, &value);
    if (!rest || *rest || value < 1 || value > GF_MAX_PIXELS)
        return fail_expecting(error, "a count from 1 to 4000M", text);
    *(uint64_t *)field = (uint64_t)value;
    return true;
}

READER(read_filter)
{
    cli_options *options = field;
    if (options->filter_count == GF_MAX_FILTERS)
        return gf_fail(error, GF_ERROR_LIMIT, "a chain has at most %d filters", GF_MAX_FILTERS);
    options->filters[options->filter_count++].spec = text;
    return true;
}

READER(read_anchor)
{
    gf_filter_options *filter = field;
    int point[2];
    if (!scan_list(text, ',', 0, point, GF_COUNT_OF(point)))
        return fail_expecting(error, "X,Y, counted from 0", text);
    filter->has_anchor = true;
    filter->anchor_x = point[0];
    filter->anchor_y = point[1];
    return true;
}

READER(read_rectangle)
{
    int numbers[4];
    if (!scan_list(text, ',', -INT_MAX, numbers, GF_COUNT_OF(numbers)) || numbers[2] < 1 ||
        numbers[3] < 1)
        return fail_expecting(error, "X,Y,W,H in whole pixels, with W and H at least 1", text);
    const gf_rectangle rectangle = {numbers[0], numbers[1], numbers[2], numbers[3]};
    return gf_bytes_append(field, &rectangle, sizeof rectangle, error);
}

/* If the last one won, as with other options, a face under the first would silently stay sharp. */
READER(read_mask)
{
    return *(const char **)field
               ? gf_fail(error, GF_ERROR_ARGUMENT, "a filter takes one; repeat its -k for another")
               : read_path(spec, text, field, error);
}

READER(read_method)
{
    *(gf_method *)field = strcmp(text, "direct") == 0 ? GF_METHOD_DIRECT
                          : strcmp(text, "fft") == 0  ? GF_METHOD_FFT
                                                      : GF_METHOD_DEFAULT;
    return *(gf_method *)field != GF_METHOD_DEFAULT || fail_expecting(error, "direct or fft", text);
}

READER(read_border)
{
    return gf_border_parse(text, field, error);
}

READER(read_format)
{
    *(gf_format *)field = gf_format_named(text);
    return *(gf_format *)field != GF_FORMAT_UNKNOWN ||
           fail_expecting(error,
                          "png, jpeg, tiff, webp, avif, heic, bmp, tga, pgm, ppm, pfm, npy or fits",
                          text);
}

READER(read_depth)
{
    *(int *)field = strcmp(text, "8") == 0       ? 8
                    : strcmp(text, "16") == 0    ? 16
                    : strcmp(text, "float") == 0 ? 32
                                                 : 0;
    return *(int *)field != 0 || fail_expecting(error, "8, 16 or float", text);
}

READER(read_subsampling)
{
    static const char *const names[] = {
        [GF_SUBSAMPLING_444] = "444", [GF_SUBSAMPLING_422] = "422", [GF_SUBSAMPLING_420] = "420"};
    for (gf_subsampling each = GF_SUBSAMPLING_444; each < GF_COUNT_OF(names); each++) {
        if (strcmp(text, names[each]) == 0) {
            *(gf_subsampling *)field = each;
            return true;
        }
    }
    return fail_expecting(error, "444, 422 or 420", text);
}

READER(read_peaks)
{
    gf_top_request *top = field;
    top->peaks = true;
    return read_real(spec, text, &top->peak_distance, error);
}

READER(read_max_differing)
{
    check_options *check = field;
    const char *rest = scan_number(text, &check->max_differing);
    check->max_differing_is_percent = rest && strcmp(rest, "%") == 0;
    const bool valid = check->max_differing_is_percent
                           ? check->max_differing >= 0 && check->max_differing <= 100
                           : scan_whole(text, '\0', 0, GF_MAX_PIXELS, &check->max_differing);
    return valid || fail_expecting(error, "a number of pixels, or a share such as 0.5%", text);
}

/* What looks like numbers is held to be a rectangle, so that a slip gets the right message. */
READER(read_ignore)
{
    check_options *check = field;
    return !text[strspn(text, "0123456789+-., ")] && access(text, F_OK) != 0
               ? read_rectangle(spec, text, &check->ignored, error)
               : gf_bytes_append(&check->ignore_masks, text, strlen(text) + 1, error);
}

READER(read_device)
{
    return gf_device_parse(text, field, error);
}

READER(read_shard)
{
    cli_options *options = field;
    int fraction[2];
    if (!scan_list(text, '/', 1, fraction, GF_COUNT_OF(fraction)) || fraction[0] > fraction[1])
        return fail_expecting(error, "I/N, with I from 1 to N", text);
    options->shard = fraction[0];
    options->shard_count = fraction[1];
    return true;
}

#define INTO(reader, field) .read = (reader), .offset = offsetof(cli_options, field)
#define INTO_FILTER(reader, field)                                                                 \
    .read = (reader), .offset = offsetof(filter_argument, field), .per_filter = true
#define FLAG(field) INTO(read_flag, field)
#define PATH(field) INTO(read_path, field)
#define ACTION(value) INTO(read_action, action), .least = (value)
#define RANGE(from, to) .least = (from), .most = (to)

const option_spec option_table[] = {
    {.help = "Filters, which run in order; -i to --mask apply to the -k before them"},
    {"kernel", "FILTER", "NAME[:ARG,...], a kernel file, image or matrix", read_filter,
     .letter = 'k'},
    {"iterations", "N", "apply the filter N times", INTO_FILTER(read_int, options.iterations),
     RANGE(1, GF_MAX_ITERATIONS), .letter = 'i'},
    {"normalize", NULL, "scale the weights to sum 1; turn by 180 degrees",
     INTO_FILTER(read_flag, options.normalize)},
    {"flip", INTO_FILTER(read_flag, options.flip)},
    {"anchor", "X,Y", "the weight on the pixel; filter only brightness",
     INTO_FILTER(read_anchor, options)},
    {"luma", INTO_FILTER(read_flag, options.luma), .since = 1},
    {"deconvolve", "N", "undo a blur in N steps; sum direct or by fft",
     INTO_FILTER(read_int, options.deconvolve), RANGE(1, GF_MAX_ITERATIONS), .since = 1},
    {"method", "HOW", INTO_FILTER(read_method, options.method), .since = 1},
    {"abs", NULL, "then absolute values; times F; plus levels",
     INTO_FILTER(read_flag, options.absolute)},
    {"scale", "F", INTO_FILTER(read_scale, options), .since = 1},
    {"offset", "LEVELS", INTO_FILTER(read_offset, options), RANGE(-1e6, 1e6)},
    {"region", "X,Y,W,H", "change only these pixels; or a mask's white",
     INTO_FILTER(read_rectangle, regions), .since = 1},
    {"mask", "FILE", INTO_FILTER(read_mask, mask), .since = 1},
    {"border", "MODE", "clamp (default), reflect, mirror, wrap, zero, keep",
     INTO(read_border, border), .letter = 'b'},
    {"linear", NULL, "filter in linear light", FLAG(linear)},
    {"list-filters", NULL, "list the names; show each kernel as it was read",
     ACTION(ACTION_LIST_FILTERS)},
    {"explain", ACTION(ACTION_EXPLAIN)},

    {.help = "Files"},
    {"output-dir", "DIR", "write into DIR; go into subfolders", PATH(output_folder), .letter = 'o'},
    {"recursive", FLAG(recursive), .letter = 'r'},
    {"in-place", NULL, "replace the inputs; write no image", FLAG(in_place)},
    {"no-output", FLAG(no_output), .letter = 'n'},
    {"files-from", "FILE", "more inputs, one a line; ended by NUL instead", PATH(files_from)},
    {"null", FLAG(null_separated), .letter = '0'},
    {"base", "DIR", "keep paths below DIR; pass over what matches", PATH(base), .since = 1},
    {"exclude", "GLOB", INTO(read_glob, excluded), .since = 1},
    {"overwrite", NULL, "keep no backup; skip inputs whose output exists", FLAG(overwrite)},
    {"no-clobber", FLAG(no_clobber)},
    {"resume", NULL, "keep a journal; redo only what is missing or stale", FLAG(resume)},
    {"dry-run", NULL, "only list the work; do part I of N, from 1", FLAG(dry_run)},
    {"shard", "I/N", .read = read_shard},
    {"format", "FORMAT", "png, jpeg, tiff, webp, avif, heic, bmp, pfm, ...",
     INTO(read_format, write.format), .letter = 'f'},
    {"quality", "1..100", "for lossy formats (JPEG: the source's, or 92)",
     INTO(read_int, write.quality), RANGE(1, 100), .letter = 'q'},
    {"subsampling", "444|422|420", "for JPEG (default: the source's), HEIC and AVIF",
     INTO(read_subsampling, write.subsampling)},
    {"progressive", NULL, "for JPEG; for WebP, HEIC and AVIF", FLAG(write.progressive), .since = 1},
    {"lossless", FLAG(write.lossless), .since = 1},
    {"compression", "0..9", "for PNG, TIFF, WebP: fast to small (default 1)",
     INTO(read_int, write.compression), RANGE(0, 9)},
    {"depth", "8|16|float", "change the samples; leave NaN in floats", INTO(read_depth, depth)},
    {"keep-nan", FLAG(keep_nan), .since = 1},
    {"strip", NULL, "drop all but colour and orientation; only places", FLAG(write.strip)},
    {"strip-location", FLAG(write.strip_location), .since = 1},
    {"preserve-times", NULL, "keep the source's date; convert its colours", FLAG(preserve_times),
     .since = 1},
    {"to-srgb", FLAG(to_srgb), .since = 1},
    {"first-frame", NULL, "drop further images; refuse larger (1000M)", FLAG(first_frame)},
    {"max-pixels", "N", INTO(read_pixels, max_pixels)},

    {.help = "Measuring (LEVELS are 8-bit or, as in 900raw, in the file's own range)"},
    {"top", "K", "list the K brightest pixels, or the darkest", INTO(read_count, top.count),
     RANGE(1, GF_MAX_TOP)},
    {"darkest", FLAG(top.darkest)},
    {"peaks", "D", "only local maxima D apart; each brightness once", INTO(read_peaks, top),
     RANGE(0, 1e9)},
    {"distinct", FLAG(top.distinct)},
    {"threshold", "LEVELS", "only hits this bright; peaks between pixels",
     INTO(read_threshold, top), RANGE(-1e9, 1e9), .since = 1},
    {"subpixel", FLAG(top.subpixel), .since = 1},
    {"stats", NULL, "print min, max, mean and stddev of brightness", FLAG(stats), .since = 1},
    {"mark", "FILE", "draw rings on the hits; show the data's own range", PATH(mark)},
    {"stretch", FLAG(stretch), .since = 1},

    {.help = "Golden images"},
    {"check", "GOLDEN", "compare with an image or folder; rewrite it", PATH(check.golden)},
    {"update", FLAG(check.update)},
    {"tolerance", "LEVELS", "the difference allowed in a pixel (default 0)",
     INTO(read_tolerance, check), RANGE(0, 1e9)},
    {"max-differing", "N|P%", "the pixels allowed past it (default 0)",
     INTO(read_max_differing, check)},
    {"ignore", "X,Y,W,H|FILE", "leave out a rectangle, or a mask's white", INTO(read_ignore, check),
     .since = 1},
    {"ignore-antialiasing", NULL, "excuse shifted edges; invisible colour",
     FLAG(check.ignore_antialiasing), .since = 1},
    {"ignore-hidden", FLAG(check.ignore_hidden), .since = 1},
    {"rules", "FILE", "read these by picture; write a Markdown table", PATH(check.rules),
     .since = 1},
    {"summary", "FILE", PATH(check.summary), .since = 1},
    {"diff", "PATH", "draw the differences; print the pixels' digest", PATH(check.diff)},
    {"hash", FLAG(check.hash)},
    {"report", "FILE", "write an HTML page; write JUnit XML", PATH(check.report)},
    {"junit", "FILE", PATH(check.junit)},

    {.help = "Running"},
    {"device", "DEVICE", "auto (default), gpu, opencl, cpu or an index", INTO(read_device, device),
     .letter = 'd'},
    {"list-devices", NULL, "list the devices; check their arithmetic", ACTION(ACTION_LIST_DEVICES)},
    {"self-test", ACTION(ACTION_SELF_TEST)},
    {"jobs", "N", "threads (every CPU); a budget such as 4G", INTO(read_int, threads),
     RANGE(1, 1024), .letter = 'j'},
    {"max-memory", "SIZE", INTO(read_memory, max_memory)},
    {"verify", NULL, "compare with plain C; print JSON for each input", FLAG(verify)},
    {"json", FLAG(json)},
    {"verbose", NULL, "say which device ran and why; say only errors", FLAG(verbose),
     .letter = 'v'},
    {"quiet", FLAG(quiet)},
    {"timing", NULL, "time each stage; write a timeline for Perfetto", FLAG(timing)},
    {"trace", "FILE", PATH(trace)},
    {"help", NULL, "this text; the version, codecs and instruction set", ACTION(ACTION_HELP),
     .letter = 'h'},
    {"version", ACTION(ACTION_VERSION)},
};

const size_t option_count = GF_COUNT_OF(option_table);
_Static_assert(GF_COUNT_OF(option_table) <= MAX_OPTIONS, "raise MAX_OPTIONS");
