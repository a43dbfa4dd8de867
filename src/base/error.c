#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

void gf_error_set(gf_error *error, gf_error_kind kind, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    error->kind = kind;
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
}

void gf_error_prefix(gf_error *error, const char *format, ...)
{
    const gf_error cause = *error;
    char prefix[sizeof error->message / 2];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(prefix, sizeof prefix, format, arguments);
    va_end(arguments);
    gf_error_set(error, cause.kind, "%s: %s", prefix, cause.message);
}

void gf_warn(const gf_warnings *warnings, const char *format, ...)
{
    if (!warnings || !warnings->warn)
        return;
    char message[sizeof(gf_error)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    warnings->warn(warnings->context, message);
}
