#include "filter/spec.h"

#include <stdio.h>
#include <sys/stat.h>

#include "base/integers.h"
#include "base/number.h"
#include "filter/arguments.h"
#include "filter/catalog.h"
#include "filter/kernel_file.h"
#include "kernel_text/kernel_text.h"
#include "ops/table.h"

static bool blame(const char *culprit, gf_error *error)
{
    gf_error_prefix(error, "%s", culprit);
    return false;
}

static bool from_file(const char *path, gf_filter *filter, gf_error *error)
{
    filter->operation = &gf_linear_operation;
    filter->term_count = 1;
    if (!gf_load_kernel(path, &filter->terms[0].whole, &filter->offset, error))
        return blame(path, error);
    return gf_bytes_printf(&filter->label, error, "%s", path);
}

static bool from_text(const char *label, const char *text, gf_filter *filter, gf_error *error)
{
    filter->operation = &gf_linear_operation;
    filter->term_count = 1;
    if (!gf_parse_kernel(text, strlen(text), GF_KERNEL_ROWS, &filter->terms[0].whole,
                         &filter->offset, error))
        return blame(label, error);
    return gf_bytes_printf(&filter->label, error, "%s", label);
}

static bool from_named(const gf_named_filter *named, const char *spec, gf_filter *filter,
                       gf_error *error)
{
    const char *colon = strchr(spec, ':');
    double *values = filter->arguments;
    filter->named = named;
    const gf_syntax *syntax = filter->operation->syntax;
    if (syntax)
        return syntax->parse(colon ? colon + 1 : "", values, error)
                   ? gf_bytes_printf(&filter->label, error, "%s", spec)
                   : blame(spec, error);
    if (!gf_read_arguments(filter, colon ? colon + 1 : NULL, error) ||
        (named->make && !named->make(values, filter, error)))
        return blame(spec, error);
    return gf_bytes_printf(&filter->label, error, "%s", gf_write_arguments(filter).text);
}

/* It ends in an extension, or has a slash that is not a division's. */
static bool looks_like_path(const char *spec)
{
    const char *dot = strrchr(spec, '.');
    if (strpbrk(spec, "[{\n"))
        return false;
    if (dot && gf_is_letter(dot[1]) && gf_is_letter(dot[2]))
        return true;
    const char *slash = strchr(spec, '/');
    return slash && (gf_is_letter(*spec) || gf_is_letter(slash[1]) || slash == spec);
}

static bool looks_like_matrix(const char *spec)
{
    return strpbrk(spec, "[{;\n") || (!gf_is_letter(*spec) && strpbrk(spec, "0123456789"));
}

static bool fail_unknown(const char *spec, const char *search_path, gf_error *error)
{
    /* "blur 3", "blur=3" and "blur(3)" mean "blur:3". */
    char name[NAME_MAX + 1];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(spec, ": =(,"), spec);
    const gf_operation *operation = NULL;
    const gf_named_filter *named = gf_find_named_filter(name, &operation);
    if (named)
        return gf_fail(error, GF_ERROR_ARGUMENT, "unknown filter '%.200s'; the form is %s", spec,
                       gf_write_form(operation, named).text);
    char nearest[NAME_MAX + 1];
    if (!gf_find_nearest_name(search_path, name, nearest, error))
        return false;
    const char *hint = gf_hint(GF_HINT_LIST_FILTERS);
    if (!*nearest)
        return gf_fail(error, GF_ERROR_ARGUMENT, "unknown filter '%.200s'; %s", spec, hint);
    return gf_fail(error, GF_ERROR_ARGUMENT, "unknown filter '%.200s'; did you mean '%s'? %s", spec,
                   nearest, hint);
}

bool gf_read_spec(const char *spec, const char *search_path, gf_filter *filter, gf_error *error)
{
    char name[PATH_MAX];
    char path[PATH_MAX];
    if (!*spec)
        return gf_fail(error, GF_ERROR_ARGUMENT,
                       "the filter is empty; give a name, a kernel file or a matrix");
    const size_t name_length = strcspn(spec, ":");
    snprintf(name, sizeof name, "%.*s", (int)gf_min_size(name_length, sizeof name), spec);

    struct stat status;
    const bool exists = stat(spec, &status) == 0;
    const bool is_file = exists && !S_ISDIR(status.st_mode);

    /* The names of version 1.0, all of linear filters, come before the working folder's files.
     * Later ones yield to them, so that a new name never changes what a command means. */
    const bool on_path = gf_find_kernel_file(search_path, name, path);
    const gf_named_filter *named = gf_find_named_filter(name, &filter->operation);
    const gf_embedded_file *fixed = gf_find_fixed_kernel(name);
    if (named && !on_path && (filter->operation == &gf_linear_operation || !is_file))
        return from_named(named, spec, filter, error);
    if (fixed && !on_path && !spec[name_length])
        return from_text(name, fixed->text, filter, error);

    if (is_file && (!on_path || strpbrk(spec, "./")))
        return from_file(spec, filter, error);
    if ((on_path || fixed) && spec[name_length])
        return gf_fail(error, GF_ERROR_ARGUMENT, "%.200s: the kernel %s takes no arguments", spec,
                       on_path ? path : name);
    if (on_path)
        return from_file(path, filter, error);
    if (looks_like_path(spec) || (exists && !looks_like_matrix(spec)))
        return from_file(spec, filter, error);
    if (looks_like_matrix(spec))
        return from_text("matrix", spec, filter, error);
    return fail_unknown(spec, search_path, error);
}
