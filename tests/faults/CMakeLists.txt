# The shim runs before any sanitizer has started, and must be seen by the libraries.
add_library(fault_shim MODULE shim.c)
set_target_properties(fault_shim PROPERTIES C_VISIBILITY_PRESET default LINK_OPTIONS "")
target_compile_options(fault_shim PRIVATE -fno-sanitize=all)
target_link_libraries(fault_shim PRIVATE ${CMAKE_DL_LIBS})

gfilter_python_test(faults test_faults.py)
gfilter_python_test(interruptions test_interruptions.py once)
gfilter_python_test(properties test_properties.py once)
set_property(TEST faults interruptions properties
             APPEND PROPERTY ENVIRONMENT FAULT_SHIM=$<TARGET_FILE:fault_shim>)
