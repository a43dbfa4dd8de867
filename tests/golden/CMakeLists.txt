gfilter_test(compare test_compare.c)
gfilter_python_test(check test_check.py threads stb)
gfilter_python_test(check_ignoring test_ignoring.py threads stb)
gfilter_python_test(check_screenshots test_screenshots.py once)
gfilter_python_test(check_report test_report.py once)
gfilter_python_test(check_samples test_samples.py once)

set(pinned ${GFILTER_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/pinned.py $<TARGET_FILE:gfilter>)
add_test(NAME pinned_cpu COMMAND ${pinned} --device cpu)
add_test(NAME pinned_device COMMAND ${pinned})
set_tests_properties(pinned_cpu PROPERTIES LABELS "threads;stb")
# A cost makes CTest start it early, rather than leave a core idle at the end.
set_tests_properties(pinned_device PROPERTIES LABELS once COST 100)
