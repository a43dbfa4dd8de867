gfilter_test(kernel_text test_kernel_text.c)
gfilter_test(chain test_chain.c)
gfilter_test(plan test_plan.c)
