gfilter_test(top test_top.c naive.c)
set_tests_properties(top PROPERTIES LABELS threads TIMEOUT 600)
gfilter_oclgrind_tests(top tiny_images)
