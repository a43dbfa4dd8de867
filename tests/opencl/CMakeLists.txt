gfilter_test(drivers driver.c test_drivers.c)
gfilter_test(lanes test_lanes.c)
gfilter_test(contexts test_contexts.c)
gfilter_python_test(devices test_devices.py)
set_tests_properties(drivers lanes contexts PROPERTIES TIMEOUT 300)
# With more threads than cores, PoCL overlaps kernels on a small machine as on a large one.
set_tests_properties(contexts PROPERTIES ENVIRONMENT POCL_MAX_PTHREAD_COUNT=8)

gfilter_test(rounding test_rounding.c)
set_tests_properties(rounding PROPERTIES LABELS once)

find_package(OpenCL REQUIRED)
add_library(weak_device MODULE weak_device.c)
target_link_libraries(weak_device PRIVATE OpenCL::OpenCL ${CMAKE_DL_LIBS})
