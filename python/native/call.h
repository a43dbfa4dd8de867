/* A call into the library as Python wants it: without the GIL, stopped by Ctrl-C, and ending in
 * exceptions and warnings. */
#ifndef NATIVE_CALL_H
#define NATIVE_CALL_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <stdbool.h>

#include "gfilter.h"

/* Warnings wait here for the GIL. Any thread may add one, and no lock is held that a fork could
 * leave locked. */
typedef struct warning *_Atomic warning_queue;

/* A `warn` function for the library. */
void queue_warning(void *queue, const char *message);
void discard_warnings(warning_queue *queue);

typedef struct {
    gfilter_context *library;
    warning_queue warnings;
} native_context;

/* It must not move between its beginning and its end. */
typedef struct {
    gfilter_error error;
    gfilter_run_options run;
    gfilter_convergence convergence;
    warning_queue warnings;

    native_context *context; /* or NULL */
    PyThreadState *thread;
    double next_look; /* for signals, in seconds */
} native_call;

/* Releases the GIL. `context` and `file` may be NULL. */
void begin_call(native_call *call, native_context *context, gfilter_file_options *file);

/* Takes the GIL again and issues the warnings. Returns false with an exception set. */
bool end_call(native_call *call, gfilter_status status);

/* The same result for a quick call, which kept the GIL. */
bool check_status(gfilter_status status, const gfilter_error *error);

/* A library's message as a str. It may hold file names in any encoding. */
PyObject *decode_message(const char *message);

bool add_warning_class(PyObject *module);

static inline PyObject *none_if(bool succeeded)
{
    return succeeded ? Py_NewRef(Py_None) : NULL;
}

#endif
