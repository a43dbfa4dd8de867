gfilter_test(top test_top.c naive.c)
set_tests_properties(top PROPERTIES TIMEOUT 600)
gfilter_thread_tests(top threads naive full_sort)
gfilter_oclgrind_tests(top tiny_images)
