gfilter_module(backend execute.c)
