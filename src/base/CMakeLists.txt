gfilter_module(base bytes.c error.c image.c orientation.c parallel.c trace.c)
