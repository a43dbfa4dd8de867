# Every build compiles the fuzzers, so that they cannot rot. Only the one that ./run makes, with
# clang and -DGFILTER_SANITIZE=fuzzer-no-link, links them.
add_library(fuzz_convert OBJECT convert.c)
target_link_libraries(fuzz_convert PUBLIC gfilter_base gfilter_codec)
add_custom_target(fuzzers)

foreach(name IN ITEMS bitmap jpeg kernel metadata png pnm)
    if(NOT GFILTER_SANITIZE MATCHES fuzzer)
        add_library(fuzz_${name} OBJECT fuzz_${name}.c)
        target_link_libraries(fuzz_${name} PRIVATE gfilter_base)
        continue()
    endif()
    # Only the modules under test, which keeps the build short.
    add_executable(fuzz_${name} fuzz_${name}.c)
    if(name STREQUAL kernel)
        target_link_libraries(fuzz_${name} PRIVATE gfilter_filter)
    else()
        target_link_libraries(fuzz_${name} PRIVATE fuzz_convert gfilter_codec)
    endif()
    target_link_libraries(fuzz_${name} PRIVATE gfilter_base m)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
    add_dependencies(fuzzers fuzz_${name})
endforeach()
