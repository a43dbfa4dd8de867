#include "call.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* Taking the GIL from a busy thread costs 5 ms, so it must be rare. */
static const double seconds_between_looks = 0.1;

static PyObject *warning_class;

struct warning {
    struct warning *earlier;
    char message[];
};

bool add_warning_class(PyObject *module)
{
    warning_class = PyErr_NewExceptionWithDoc("gfilter.GfilterWarning",
                                              "Something was lost, doubtful or kept as a backup.",
                                              PyExc_UserWarning, NULL);
    return PyModule_AddObjectRef(module, "GfilterWarning", warning_class) == 0;
}

PyObject *decode_message(const char *message)
{
    return PyUnicode_DecodeUTF8(message, (Py_ssize_t)strlen(message), "backslashreplace");
}

void queue_warning(void *queue, const char *message)
{
    warning_queue *latest = queue;
    const size_t size = strlen(message) + 1;
    struct warning *warning = malloc(sizeof *warning + size);
    if (!warning)
        return;
    memcpy(warning->message, message, size);
    warning->earlier = atomic_load(latest);
    while (!atomic_compare_exchange_weak(latest, &warning->earlier, warning)) {
    }
}

/* Empties the queue, oldest first. Python's filters can make a warning an exception, which
 * silences the rest. */
static bool take_warnings(warning_queue *queue, bool issue)
{
    struct warning *oldest = NULL;
    for (struct warning *at = atomic_exchange(queue, NULL), *earlier; at; at = earlier) {
        earlier = at->earlier;
        at->earlier = oldest;
        oldest = at;
    }
    for (struct warning *later; oldest; oldest = later) {
        later = oldest->earlier;
        /* Level 2 is the caller of the package's function. */
        issue = issue && PyErr_WarnFormat(warning_class, 2, "%s", oldest->message) == 0;
        free(oldest);
    }
    return issue;
}

void discard_warnings(warning_queue *queue)
{
    take_warnings(queue, false);
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

/* Python runs signal handlers on the process's first thread alone. That is never one of the
 * library's threads, so it is the caller, and `thread` is its state. */
static int look_for_signals(void *user, double done)
{
    (void)done;
    native_call *call = user;
    if (now() < call->next_look || syscall(SYS_gettid) != getpid())
        return 0;
    PyEval_RestoreThread(call->thread);
    const bool raised = PyErr_Occurred() || PyErr_CheckSignals() < 0;
    call->thread = PyEval_SaveThread();
    call->next_look = raised ? 0 : now() + seconds_between_looks;
    return raised;
}

void begin_call(native_call *call, native_context *context, gfilter_file_options *file)
{
    call->run = (gfilter_run_options){.size = sizeof call->run,
                                      .progress = look_for_signals,
                                      .user = call,
                                      .convergence = &call->convergence};
    call->convergence = (gfilter_convergence){.size = sizeof call->convergence};
    atomic_init(&call->warnings, NULL);
    call->context = context;
    call->next_look = now() + seconds_between_looks;
    if (file) {
        file->run = &call->run;
        file->warn = queue_warning;
        file->user = &call->warnings;
    }
    call->thread = PyEval_SaveThread();
}

bool end_call(native_call *call, gfilter_status status)
{
    PyEval_RestoreThread(call->thread);
    /* A signal handler's exception outranks a failure, which the signal may itself have caused by
     * interrupting a system call or a driver's compiler. */
    bool calm = !PyErr_Occurred() && (status == GFILTER_OK || PyErr_CheckSignals() == 0);
    if (calm && call->context)
        calm = take_warnings(&call->context->warnings, true);
    calm = take_warnings(&call->warnings, calm);
    return calm && check_status(status, &call->error);
}

static PyObject *exception_for(gfilter_status status)
{
    switch (status) {
    case GFILTER_ERROR_ARGUMENT:
    case GFILTER_ERROR_LIMIT:
        return PyExc_ValueError;
    case GFILTER_ERROR_IO:
    case GFILTER_ERROR_FORMAT:
        return PyExc_OSError;
    case GFILTER_ERROR_MEMORY:
        return PyExc_MemoryError;
    default:
        return PyExc_RuntimeError;
    }
}

/* The library gives a system call's failure only in strerror's words, which end its message. */
static int errno_in(const char *message)
{
    const char *colon = strrchr(message, ':');
    for (int number = 1; colon && colon[1] == ' ' && number <= EDQUOT; number++)
        if (strcmp(colon + 2, strerror(number)) == 0)
            return number;
    return 0;
}

bool check_status(gfilter_status status, const gfilter_error *error)
{
    if (status == GFILTER_OK)
        return true;
    const int cause = status == GFILTER_ERROR_IO ? errno_in(error->message) : 0;
    PyObject *message = decode_message(error->message);
    /* Given a number, OSError becomes the subclass for it. */
    PyObject *arguments = message && cause ? Py_BuildValue("iN", cause, message) : message;
    if (arguments)
        PyErr_SetObject(exception_for(status), arguments);
    Py_XDECREF(arguments);
    return false;
}
