foreach(name IN ITEMS api api_files)
    add_executable(test_${name} test_${name}.c)
    target_include_directories(test_${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
    target_link_libraries(test_${name} PRIVATE gfilter_shared PkgConfig::CMOCKA Threads::Threads m)
    add_test(NAME ${name} COMMAND test_${name})
endforeach()
target_compile_definitions(test_api_files PRIVATE COMMAND_PATH="$<TARGET_FILE:gfilter>")
set_tests_properties(api PROPERTIES LABELS threads)
set_tests_properties(api_files PROPERTIES LABELS "threads;stb")

add_executable(example ${PROJECT_SOURCE_DIR}/samples/example.c)
target_link_libraries(example PRIVATE gfilter_static)
target_compile_options(example PRIVATE -pedantic-errors)
set_target_properties(example PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
add_test(NAME example COMMAND example)
# 255 / (2 pi 1.5^2) is 18.04.
set_tests_properties(example PROPERTIES PASS_REGULAR_EXPRESSION "^brightest: 18 at \\(30, 20\\)")

gfilter_python_test(api_messages test_messages.py once)
