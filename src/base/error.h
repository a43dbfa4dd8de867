/* How failures travel: a function returns false (or NULL) and fills its caller's gf_error. */
#ifndef GF_ERROR_H
#define GF_ERROR_H

#include <stdbool.h>

typedef enum {
    GF_ERROR_ARGUMENT = 1, /* a filter, kernel or option that makes no sense */
    GF_ERROR_INPUT,        /* a damaged or unsupported file */
    GF_ERROR_IO,
    GF_ERROR_LIMIT,
    GF_ERROR_MEMORY,
    GF_ERROR_DEVICE,
    GF_ERROR_UNSUITED, /* the device cannot run this job, but may run the next */
    GF_ERROR_PENDING,  /* the device can run it once a program is compiled */
    GF_ERROR_CANCELLED,
} gf_error_kind;

/* The message is one line: the cause and, where there is one, the remedy. */
typedef struct {
    gf_error_kind kind;
    char message[1024];
} gf_error;

void gf_error_set(gf_error *error, gf_error_kind kind, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Puts the formatted text and ": " before the message. */
void gf_error_prefix(gf_error *error, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* For `return gf_fail(...)`. Macros, so that static analysis sees the false. */
#define gf_fail(error, kind, ...) (gf_error_set(error, kind, __VA_ARGS__), false)
#define gf_fail_memory(error) gf_fail(error, GF_ERROR_MEMORY, "out of memory")

/* Remedies that lie in a setting. The library cannot know how its user reaches one, so messages
 * take these words from gf_hint: gf_fail(error, kind, "too large; %s", gf_hint(GF_HINT_...)). */
typedef enum {
    GF_HINT_MAX_PIXELS,
    GF_HINT_FIRST_FRAME,
    GF_HINT_FORMAT,
    GF_HINT_USE_JPEG,
    GF_HINT_QUALITY,
    GF_HINT_DEPTH,
    GF_HINT_KEEP_NAN,
    GF_HINT_OVERWRITE,
    GF_HINT_UPDATE,
    GF_HINT_DIFF,
    GF_HINT_USE_CPU,
    GF_HINT_MAX_MEMORY,
    GF_HINT_LIST_DEVICES,
    GF_HINT_LIST_FILTERS,
    GF_HINT_ANCHOR,
    GF_HINT_ITERATIONS,
    GF_HINT_KERNEL,
    GF_HINT_FFT,
} gf_hint_topic;

/* In the terms of gfilter.h (hints.c), unless the program that is being linked defines this
 * function itself, as the command does to name its flags. */
const char *gf_hint(gf_hint_topic topic);

/* Receives what the user should hear of although the work goes on. `warn` may be NULL. */
typedef struct {
    void (*warn)(void *context, const char *message);
    void *context;
} gf_warnings;

void gf_warn(const gf_warnings *warnings, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

#endif
