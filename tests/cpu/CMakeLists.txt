gfilter_test(cpu test_operations.c guarded.c model.c)
set_tests_properties(cpu PROPERTIES LABELS threads)
