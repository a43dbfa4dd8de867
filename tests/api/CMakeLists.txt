add_executable(test_api test_api.c)
target_include_directories(test_api PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(test_api PRIVATE gfilter_shared PkgConfig::CMOCKA Threads::Threads m)
add_test(NAME api COMMAND test_api)
set_tests_properties(api PROPERTIES LABELS threads)

add_executable(example ${PROJECT_SOURCE_DIR}/samples/example.c)
target_link_libraries(example PRIVATE gfilter_static)
target_compile_options(example PRIVATE -pedantic-errors)
set_target_properties(example PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
add_test(NAME example COMMAND example)
# 255 / (2 pi 1.5^2) is 18.04.
set_tests_properties(example PROPERTIES PASS_REGULAR_EXPRESSION "^brightest: 18 at \\(30, 20\\)")
