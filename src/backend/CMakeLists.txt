gfilter_module(backend execute.c hits.c tally.c)
