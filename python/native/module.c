/* gfilter._native: gfilter.h for the package, call for call. _native.pyi has the signatures. */
#include <stdlib.h>

#include "arguments.h"
#include "checks.h"

static void free_context(native_context *context)
{
    gfilter_context_free(context->library);
    discard_warnings(&context->warnings);
    free(context);
}

static void destroy_context(PyObject *capsule)
{
    free_context(PyCapsule_GetPointer(capsule, CONTEXT_CAPSULE));
}

static PyObject *context_create(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    gfilter_context_options options = {.size = sizeof options, .warn = queue_warning};
    Py_ssize_t threads;
    if (!PyArg_ParseTuple(arguments, "sn", &options.device, &threads))
        return NULL;
    native_context *context = calloc(1, sizeof *context);
    if (!context)
        return PyErr_NoMemory();
    options.threads = (size_t)threads;
    options.user = &context->warnings;
    native_call call;
    begin_call(&call, context, NULL);
    PyObject *capsule =
        end_call(&call, gfilter_context_create(&options, &context->library, &call.error))
            ? PyCapsule_New(context, CONTEXT_CAPSULE, destroy_context)
            : NULL;
    if (!capsule)
        free_context(context);
    return capsule;
}

static void destroy_chain(PyObject *capsule)
{
    gfilter_chain_free(PyCapsule_GetPointer(capsule, CHAIN_CAPSULE));
}

static PyObject *chain_create(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    gfilter_chain_options options = {.size = sizeof options};
    int border, keep_nan;
    if (!PyArg_ParseTuple(arguments, "ipp", &border, &options.linear, &keep_nan))
        return NULL;
    options.border = (gfilter_border)border;
    gfilter_chain *chain;
    gfilter_error error;
    if (!check_status(gfilter_chain_create(&options, &chain, &error), &error))
        return NULL;
    if (keep_nan)
        gfilter_chain_keep_nan(chain);
    PyObject *capsule = PyCapsule_New(chain, CHAIN_CAPSULE, destroy_chain);
    if (!capsule)
        gfilter_chain_free(chain);
    return capsule;
}

static PyObject *chain_add(PyObject *Py_UNUSED(module), PyObject *arguments, PyObject *keywords)
{
    static char *names[] = {"",      "",       "",           "iterations", "normalize", "flip",
                            "abs",   "offset", "anchor",     "regions",    "mask",      "luma",
                            "scale", "method", "deconvolve", NULL};
    gfilter_chain *chain;
    PyObject *kernel;
    gfilter_filter_options options = {.size = sizeof options, .scale = 1};
    int normalize = 0, flip = 0, absolute = 0, luma = 0, raw = 0, method = 0;
    PyObject *anchor = Py_None, *mask = Py_None;
    rectangle_list regions = {0};
    gfilter_image mask_image;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "O&Oy|ippp(dp)OO&Opdii", names, as_chain,
                                     &chain, &kernel, &options.search_path, &options.iterations,
                                     &normalize, &flip, &absolute, &options.offset, &raw, &anchor,
                                     as_rectangles, &regions, &mask, &luma, &options.scale, &method,
                                     &options.deconvolve) ||
        (mask != Py_None && !as_image(mask, &mask_image)) ||
        (anchor != Py_None &&
         !PyArg_Parse(anchor, "(ii);an anchor is (x, y)", &options.anchor_x, &options.anchor_y)))
        return NULL;
    options.regions = regions.items;
    options.region_count = regions.count;
    options.mask = mask != Py_None ? &mask_image : NULL;
    options.method = (gfilter_method)method;
    options.flags = GFILTER_SCALE | flag_if(raw, GFILTER_RAW_OFFSET) |
                    flag_if(normalize, GFILTER_NORMALIZE) | flag_if(flip, GFILTER_FLIP) |
                    flag_if(absolute, GFILTER_ABS) | flag_if(luma, GFILTER_LUMA) |
                    flag_if(anchor != Py_None, GFILTER_ANCHOR);
    gfilter_error error;
    if (PyBytes_Check(kernel)) {
        const char *text;
        return none_if(PyArg_Parse(kernel, "y", &text) &&
                       check_status(gfilter_chain_add(chain, text, &options, &error), &error));
    }
    /* Packed doubles, of which only the shape and the address count. */
    gfilter_image weights;
    return none_if(as_image(kernel, &weights) &&
                   check_status(gfilter_chain_add_weights(chain, weights.pixels, weights.width,
                                                          weights.height, &options, &error),
                                &error));
}

static PyObject *output_size(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    gfilter_chain *chain;
    int height, width;
    gfilter_error error;
    if (!PyArg_ParseTuple(arguments, "O&ii", as_chain, &chain, &height, &width) ||
        !check_status(gfilter_chain_output_size(chain, &width, &height, &error), &error))
        return NULL;
    return Py_BuildValue("ii", height, width);
}

static PyObject *end_filtering(native_call *call, gfilter_status status)
{
    const gfilter_convergence *reached = &call->convergence;
    if (!end_call(call, status))
        return NULL;
    return Py_BuildValue("{sisdsdsO}", "cycles", reached->cycles, "residual", reached->residual,
                         "error", reached->error, "converged",
                         reached->converged ? Py_True : Py_False);
}

static PyObject *apply(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    native_context *context;
    gfilter_chain *chain;
    gfilter_image input, output;
    if (!PyArg_ParseTuple(arguments, "O&O&O&O&", as_context, &context, as_chain, &chain, as_image,
                          &input, as_image, &output))
        return NULL;
    native_call call;
    begin_call(&call, context, NULL);
    return end_filtering(
        &call, gfilter_apply(context->library, chain, &input, &output, &call.run, &call.error));
}

static PyObject *top(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    native_context *context;
    gfilter_chain *chain;
    gfilter_image input;
    Py_buffer hits, positions;
    int darkest, distinct, peaks, has_threshold, raw;
    native_call call;
    gfilter_top_options options = {.size = sizeof options, .run = &call.run};
    if (!PyArg_ParseTuple(arguments, "O&O&O&w*w*pppdp(dp)", as_context, &context, as_chain, &chain,
                          as_image, &input, &hits, &positions, &darkest, &distinct, &peaks,
                          &options.peak_distance, &has_threshold, &options.threshold, &raw))
        return NULL;
    options.flags = flag_if(darkest, GFILTER_DARKEST) | flag_if(distinct, GFILTER_DISTINCT) |
                    flag_if(peaks, GFILTER_PEAKS) | flag_if(has_threshold, GFILTER_THRESHOLD) |
                    flag_if(raw, GFILTER_RAW_THRESHOLD);
    options.positions = positions.len > 0 ? positions.buf : NULL;
    const size_t capacity = (size_t)hits.len / sizeof(gfilter_hit);
    size_t count;
    begin_call(&call, context, NULL);
    const bool listed = end_call(&call, gfilter_top(context->library, chain, &input, &options,
                                                    hits.buf, capacity, &count, &call.error));
    PyBuffer_Release(&hits);
    PyBuffer_Release(&positions);
    return listed ? PyLong_FromSize_t(count) : NULL;
}

static PyObject *stats(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    native_context *context;
    gfilter_chain *chain;
    gfilter_image input;
    if (!PyArg_ParseTuple(arguments, "O&O&O&", as_context, &context, as_chain, &chain, as_image,
                          &input))
        return NULL;
    gfilter_statistics found = {.size = sizeof found};
    native_call call;
    begin_call(&call, context, NULL);
    if (!end_call(&call,
                  gfilter_stats(context->library, chain, &input, &call.run, &found, &call.error)))
        return NULL;
    return Py_BuildValue("ddddKK", found.min, found.max, found.mean, found.stddev,
                         (unsigned long long)found.pixels, (unsigned long long)found.nans);
}

static void destroy_pixels(PyObject *capsule)
{
    gfilter_image image = {.size = sizeof image, .pixels = PyCapsule_GetPointer(capsule, NULL)};
    gfilter_image_free(&image);
}

static PyObject *read_file(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    native_context *context;
    const char *path;
    gfilter_file_options options;
    if (!PyArg_ParseTuple(arguments, "O&yO&", as_context, &context, &path, as_file_options,
                          &options))
        return NULL;
    gfilter_image image = {.size = sizeof image};
    native_call call;
    begin_call(&call, context, &options);
    PyObject *owner =
        end_call(&call, gfilter_read(context->library, path, &options, &image, &call.error))
            ? PyCapsule_New(image.pixels, NULL, destroy_pixels)
            : NULL;
    if (!owner) {
        gfilter_image_free(&image);
        return NULL;
    }
    return Py_BuildValue("NN(iii)i", owner, PyLong_FromVoidPtr(image.pixels), image.height,
                         image.width, image.channels, (int)image.sample);
}

static PyObject *write_file(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    native_context *context;
    gfilter_image image;
    const char *path;
    gfilter_file_options options;
    if (!PyArg_ParseTuple(arguments, "O&O&yO&", as_context, &context, as_image, &image, &path,
                          as_file_options, &options))
        return NULL;
    native_call call;
    begin_call(&call, context, &options);
    return none_if(
        end_call(&call, gfilter_write(context->library, &image, path, &options, &call.error)));
}

static PyObject *filter_file(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    native_context *context;
    gfilter_chain *chain;
    const char *input, *output;
    gfilter_file_options options;
    if (!PyArg_ParseTuple(arguments, "O&O&yyO&", as_context, &context, as_chain, &chain, &input,
                          &output, as_file_options, &options))
        return NULL;
    native_call call;
    begin_call(&call, context, &options);
    return end_filtering(
        &call, gfilter_filter_file(context->library, chain, input, output, &options, &call.error));
}

static PyMethodDef functions[] = {
    {"context_create", context_create, METH_VARARGS, NULL},
    {"chain_create", chain_create, METH_VARARGS, NULL},
    {"chain_add", (PyCFunction)(void (*)(void))chain_add, METH_VARARGS | METH_KEYWORDS, NULL},
    {"output_size", output_size, METH_VARARGS, NULL},
    {"apply", apply, METH_VARARGS, NULL},
    {"top", top, METH_VARARGS, NULL},
    {"stats", stats, METH_VARARGS, NULL},
    {"read", read_file, METH_VARARGS, NULL},
    {"write", write_file, METH_VARARGS, NULL},
    {"filter_file", filter_file, METH_VARARGS, NULL},
    {"judge", judge, METH_VARARGS, NULL},
    {"check", check, METH_VARARGS, NULL},
    {"write_report", write_report, METH_VARARGS, NULL},
    {0},
};

PyMODINIT_FUNC PyInit__native(void)
{
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "gfilter._native",
                                     .m_size = -1, .m_methods = functions};
    PyObject *module = PyModule_Create(&definition);
    if (module && (!add_warning_class(module) ||
                   PyModule_AddStringConstant(module, "version", gfilter_version()) < 0))
        Py_CLEAR(module);
    return module;
}
