gfilter_test(drivers driver.c test_drivers.c)
gfilter_test(lanes test_lanes.c)
gfilter_python_test(devices test_devices.py)
set_tests_properties(drivers lanes PROPERTIES TIMEOUT 300)

gfilter_test(rounding test_rounding.c)
set_tests_properties(rounding PROPERTIES LABELS once)

find_package(OpenCL REQUIRED)
add_library(weak_device MODULE weak_device.c)
target_link_libraries(weak_device PRIVATE OpenCL::OpenCL ${CMAKE_DL_LIBS})
