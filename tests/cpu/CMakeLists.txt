gfilter_test(cpu guarded.c main.c model.c trial.c test_examples.c test_filters.c test_opaque.c test_pixels.c)
gfilter_thread_tests(cpu many_tiles example)
