gfilter_test(denormals test_denormals.c)
