/* The module's functions for comparisons, golden images and reports. */
#ifndef NATIVE_CHECKS_H
#define NATIVE_CHECKS_H

#include "call.h"

PyObject *judge(PyObject *module, PyObject *arguments);
PyObject *check(PyObject *module, PyObject *arguments);
PyObject *write_report(PyObject *module, PyObject *arguments);

#endif
