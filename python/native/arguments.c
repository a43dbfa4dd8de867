#include "arguments.h"

int as_context(PyObject *capsule, native_context **context)
{
    *context = PyCapsule_GetPointer(capsule, CONTEXT_CAPSULE);
    return *context != NULL;
}

int as_chain(PyObject *capsule, gfilter_chain **chain)
{
    *chain = PyCapsule_GetPointer(capsule, CHAIN_CAPSULE);
    return *chain != NULL;
}

/* Anything this large is past the library's limits, and it words the refusal. */
static int at_most_int(Py_ssize_t length)
{
    return length < INT_MAX ? (int)length : INT_MAX;
}

/* An array's memory stays put for as long as the array is referred to, so the view can go. */
int as_image(PyObject *array, gfilter_image *image)
{
    Py_buffer view;
    if (PyObject_GetBuffer(array, &view, PyBUF_STRIDES) < 0)
        return 0;
    *image = (gfilter_image){
        .size = sizeof *image,
        .pixels = view.buf,
        .height = at_most_int(view.shape[0]),
        .width = at_most_int(view.shape[1]),
        .channels = view.ndim > 2 ? at_most_int(view.shape[2]) : 1,
        .sample = view.itemsize == 1   ? GFILTER_U8
                  : view.itemsize == 2 ? GFILTER_U16
                                       : GFILTER_F32,
        .stride = view.strides[0],
    };
    PyBuffer_Release(&view);
    return 1;
}

int as_rectangles(PyObject *packed, rectangle_list *list)
{
    list->items = (const void *)PyBytes_AsString(packed);
    if (list->items)
        list->count = (size_t)PyBytes_Size(packed) / sizeof *list->items;
    return list->items != NULL;
}

bool parse_keywords(PyObject *keywords, const char *format, char **names, ...)
{
    PyObject *none = PyTuple_New(0);
    va_list targets;
    va_start(targets, names);
    const bool parsed =
        none && PyArg_VaParseTupleAndKeywords(none, keywords, format, names, targets);
    va_end(targets);
    Py_XDECREF(none);
    return parsed;
}

/* None is the library's default, 0, so a 0 that was given must not pass for it. */
static int as_positive(PyObject *number, int *value)
{
    if (number == Py_None)
        return 1;
    if (!PyArg_Parse(number, "i", value))
        return 0;
    if (*value < 1)
        PyErr_Format(PyExc_ValueError, "%d is no depth, quality or subsampling", *value);
    return *value > 0;
}

int as_file_options(PyObject *keywords, gfilter_file_options *options)
{
    static char *names[] = {
        "format",         "depth",          "quality", "subsampling", "compression",
        "max_pixels",     "first_frame",    "strip",   "progressive", "overwrite",
        "preserve_times", "strip_location", "to_srgb", "lossless",    NULL};
    *options = (gfilter_file_options){.size = sizeof *options};
    int compression = 1;
    long long max_pixels = 0;
    int first_frame = 0, strip = 0, strip_location = 0, to_srgb = 0;
    int progressive = 0, lossless = 0, overwrite = 0, preserve_times = 0;
    if (!parse_keywords(keywords, "|zO&O&O&iLpppppppp", names, &options->format, as_positive,
                        &options->depth, as_positive, &options->quality, as_positive,
                        &options->subsampling, &compression, &max_pixels, &first_frame, &strip,
                        &progressive, &overwrite, &preserve_times, &strip_location, &to_srgb,
                        &lossless))
        return 0;
    if (compression < 0 || max_pixels < 0) {
        PyErr_SetString(PyExc_ValueError, "compression and max_pixels cannot be negative");
        return 0;
    }
    options->compression = compression ? compression : -1;
    options->max_pixels = (uint64_t)max_pixels;
    options->flags = flag_if(first_frame, GFILTER_FIRST_FRAME) | flag_if(strip, GFILTER_STRIP) |
                     flag_if(progressive, GFILTER_PROGRESSIVE) |
                     flag_if(overwrite, GFILTER_OVERWRITE) |
                     flag_if(preserve_times, GFILTER_PRESERVE_TIMES) |
                     flag_if(strip_location, GFILTER_STRIP_LOCATION) |
                     flag_if(to_srgb, GFILTER_TO_SRGB) | flag_if(lossless, GFILTER_LOSSLESS);
    return 1;
}
