if(NOT GFILTER_BUILD_PYTHON)
    return()
endif()

# The plugin is left to the tests of it, and installing.py to .ci/run, because it needs PyPI.
add_test(NAME python COMMAND ${GFILTER_PYTHON} -B -m pytest -p pytester -p no:cacheprovider -rs
         WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
set(path ${PROJECT_BINARY_DIR}/python:${PROJECT_SOURCE_DIR}/tests)
set_tests_properties(python PROPERTIES LABELS once
                     ENVIRONMENT "GFILTER=$<TARGET_FILE:gfilter>;PYTHONPATH=${path}")
