gfilter_module(jpeg baseline.c stuffing.c)
