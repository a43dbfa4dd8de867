gfilter_test(drivers driver.c test_drivers.c)
gfilter_python_test(devices test_devices.py)
set_tests_properties(drivers PROPERTIES TIMEOUT 300)
