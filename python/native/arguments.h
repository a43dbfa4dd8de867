/* Python's objects as the library's structures. These are converters for "O&": they return 0 with
 * an exception set, and what they fill borrows from the object. */
#ifndef NATIVE_ARGUMENTS_H
#define NATIVE_ARGUMENTS_H

#include "call.h"

#define CONTEXT_CAPSULE "gfilter context"
#define CHAIN_CAPSULE "gfilter chain"

int as_context(PyObject *capsule, native_context **context);
int as_chain(PyObject *capsule, gfilter_chain **chain);

/* From a NumPy array whose rows are packed pixels of uint8, uint16 or float32. */
int as_image(PyObject *array, gfilter_image *image);

typedef struct {
    const gfilter_rectangle *items;
    size_t count;
} rectangle_list;

/* From bytes that hold them packed. */
int as_rectangles(PyObject *packed, rectangle_list *list);

/* From a dict with the keywords of the package's functions. */
int as_file_options(PyObject *keywords, gfilter_file_options *options);

/* Parses a dict as PyArg_ParseTupleAndKeywords would. */
bool parse_keywords(PyObject *keywords, const char *format, char **names, ...);

static inline unsigned flag_if(int chosen, unsigned flag)
{
    return chosen ? flag : 0;
}

#endif
