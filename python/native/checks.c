#include "checks.h"

#include "arguments.h"

/* It must not move. `masks` must be freed, even after a failure. */
typedef struct {
    gfilter_check_options options;
    gfilter_file_options file;
    gfilter_image *masks;
} check_settings;

static bool read_masks(PyObject *arrays, check_settings *settings)
{
    const Py_ssize_t count = PyTuple_Size(arrays);
    settings->masks = PyMem_New(gfilter_image, (size_t)count);
    if (!settings->masks)
        return PyErr_NoMemory() != NULL;
    for (Py_ssize_t i = 0; i < count; i++)
        if (!as_image(PyTuple_GetItem(arrays, i), &settings->masks[i]))
            return false;
    settings->options.ignore_masks = settings->masks;
    settings->options.ignore_mask_count = (size_t)count;
    return true;
}

/* A check with a name is one for a report. */
static int as_check_settings(PyObject *keywords, check_settings *settings)
{
    static char *names[] = {"tolerance", "rectangles",    "masks",   "antialiasing",
                            "hidden",    "max_differing", "percent", "update",
                            "name",      "stretch",       NULL};
    gfilter_check_options *options = &settings->options;
    settings->file = (gfilter_file_options){.size = sizeof settings->file};
    *options = (gfilter_check_options){.size = sizeof *options, .file = &settings->file};
    rectangle_list ignored;
    PyObject *masks;
    int raw, antialiasing, hidden, percent = 0, update = 0, stretch = 0;
    if (!parse_keywords(keywords, "(dp)O&O!pp|dppyp", names, &options->tolerance, &raw,
                        as_rectangles, &ignored, &PyTuple_Type, &masks, &antialiasing, &hidden,
                        &options->max_differing, &percent, &update, &options->name, &stretch))
        return 0;
    options->ignore = ignored.items;
    options->ignore_count = ignored.count;
    options->flags = flag_if(antialiasing, GFILTER_IGNORE_ANTIALIASING) |
                     flag_if(hidden, GFILTER_IGNORE_HIDDEN) | flag_if(percent, GFILTER_PERCENT) |
                     flag_if(update, GFILTER_UPDATE) | flag_if(raw, GFILTER_RAW_TOLERANCE) |
                     flag_if(stretch, GFILTER_STRETCH) |
                     flag_if(options->name != NULL, GFILTER_REPORT);
    return read_masks(masks, settings);
}

static PyObject *list_regions(const gfilter_finding *finding)
{
    PyObject *list = PyList_New((Py_ssize_t)finding->region_count);
    for (size_t i = 0; list && i < finding->region_count; i++) {
        const gfilter_rectangle *bounds = &finding->regions[i].bounds;
        PyObject *region =
            Py_BuildValue("iiiiK", bounds->x, bounds->y, bounds->width, bounds->height,
                          (unsigned long long)finding->regions[i].differing);
        if (!region || PyList_SetItem(list, (Py_ssize_t)i, region) < 0)
            Py_CLEAR(list);
    }
    return list;
}

static PyObject *describe(const gfilter_finding *finding)
{
    const gfilter_difference *difference = &finding->difference;
    return Py_BuildValue("iNy#N(Kdd(ii)KK)", (int)finding->verdict, decode_message(finding->text),
                         finding->entry.data, (Py_ssize_t)finding->entry.size,
                         list_regions(finding), (unsigned long long)difference->differing,
                         difference->max_difference, difference->psnr, difference->worst_x,
                         difference->worst_y, (unsigned long long)finding->ignored,
                         (unsigned long long)finding->excused);
}

static PyObject *end_check(native_call *call, gfilter_status status, gfilter_finding *finding)
{
    PyObject *result = end_call(call, status) ? describe(finding) : NULL;
    gfilter_finding_free(finding);
    return result;
}

PyObject *judge(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    gfilter_image expected, actual;
    check_settings settings = {0};
    PyObject *result = NULL;
    if (PyArg_ParseTuple(arguments, "O&O&O&", as_image, &expected, as_image, &actual,
                         as_check_settings, &settings)) {
        gfilter_finding *finding = NULL;
        native_call call;
        begin_call(&call, NULL, &settings.file);
        const gfilter_status status =
            gfilter_judge(&expected, &actual, &settings.options, &finding, &call.error);
        result = end_check(&call, status, finding);
    }
    PyMem_Free(settings.masks);
    return result;
}

PyObject *check(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    native_context *context;
    PyObject *actual;
    const char *golden, *path = NULL;
    gfilter_image image;
    check_settings settings = {0};
    PyObject *result = NULL;
    if (PyArg_ParseTuple(arguments, "O&OyO&", as_context, &context, &actual, &golden,
                         as_check_settings, &settings) &&
        (PyBytes_Check(actual) ? PyArg_Parse(actual, "y", &path) : as_image(actual, &image))) {
        gfilter_finding *finding = NULL;
        native_call call;
        begin_call(&call, context, &settings.file);
        const gfilter_status status =
            path ? gfilter_check_file(context->library, NULL, path, golden, &settings.options,
                                      &finding, &call.error)
                 : gfilter_check(&image, golden, &settings.options, &finding, &call.error);
        result = end_check(&call, status, finding);
    }
    PyMem_Free(settings.masks);
    return result;
}

PyObject *write_report(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    const char *path;
    PyObject *tuple;
    if (!PyArg_ParseTuple(arguments, "yO!", &path, &PyTuple_Type, &tuple))
        return NULL;
    const Py_ssize_t count = PyTuple_Size(tuple);
    gfilter_entry *entries = PyMem_New(gfilter_entry, (size_t)count);
    if (!entries)
        return PyErr_NoMemory();
    bool ok = true;
    for (Py_ssize_t i = 0; ok && i < count; i++) {
        const char *data = NULL;
        Py_ssize_t size = 0;
        ok = PyArg_Parse(PyTuple_GetItem(tuple, i), "y#", &data, &size);
        entries[i] = (gfilter_entry){data, (size_t)size};
    }
    if (ok) {
        gfilter_file_options options = {.size = sizeof options};
        native_call call;
        begin_call(&call, NULL, &options);
        ok = end_call(&call,
                      gfilter_write_report(entries, (size_t)count, path, &options, &call.error));
    }
    PyMem_Free(entries);
    return none_if(ok);
}
