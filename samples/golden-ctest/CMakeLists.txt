# A project whose CTest suite compares what its program draws with the pictures in golden/.
#
#   cmake -B build && cmake --build build && ctest --test-dir build --output-on-failure
#   cmake --build build --target update-goldens     # after a change that was intended
cmake_minimum_required(VERSION 3.21)
project(rings C)
find_program(GFILTER gfilter REQUIRED)

add_executable(rings rings.c)

set(check ${GFILTER} --check ${PROJECT_SOURCE_DIR}/golden/rings.png rings.pgm)

enable_testing()
add_test(NAME draw COMMAND rings rings.pgm)
add_test(NAME compare COMMAND ${check} --report report.html)
set_tests_properties(draw PROPERTIES FIXTURES_SETUP picture)
set_tests_properties(compare PROPERTIES FIXTURES_REQUIRED picture)

add_custom_target(update-goldens COMMAND rings rings.pgm COMMAND ${check} --update VERBATIM)
