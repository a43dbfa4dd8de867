gfilter_test(compare test_compare.c)
