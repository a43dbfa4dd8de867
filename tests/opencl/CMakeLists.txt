gfilter_test(drivers driver.c test_drivers.c)
gfilter_test(lanes test_lanes.c)
gfilter_python_test(devices test_devices.py)
set_tests_properties(drivers lanes PROPERTIES TIMEOUT 300)
