# libpng and zlib are the independent references.
pkg_check_modules(REFERENCE_CODECS REQUIRED IMPORTED_TARGET libpng zlib)

get_property(loaded GLOBAL PROPERTY GFILTER_LOADED_LIBRARIES)
list(JOIN loaded : loaded)

# Every test_NAME.c and test_NAME.py is the test codec_NAME. It also runs in the stb-only build,
# unless a line of the file ends in "Labels: ..." and so gives others.
file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} test_*.c test_*.py)
foreach(source IN LISTS sources)
    string(REGEX REPLACE "^test_(.*)\\..*" "codec_\\1" name ${source})
    file(STRINGS ${source} line REGEX "Labels:" LIMIT_COUNT 1)
    set(labels stb)
    if(line MATCHES "Labels:([a-z ]*)")
        separate_arguments(labels UNIX_COMMAND "${CMAKE_MATCH_1}")
    endif()
    if(source MATCHES "py$")
        gfilter_python_test(${name} ${source} ${labels})
        set_property(TEST ${name} APPEND PROPERTY ENVIRONMENT "GFILTER_LIBRARIES=${loaded}")
        continue()
    endif()
    gfilter_test(${name} ${source} libpng_reader.c memory_files.c)
    target_link_libraries(test_${name} PRIVATE PkgConfig::REFERENCE_CODECS)
    target_compile_definitions(test_${name} PRIVATE GF_FAST_CODECS=$<BOOL:${GFILTER_FAST_CODECS}>)
    set_tests_properties(${name} PROPERTIES LABELS "${labels}")
endforeach()
set_tests_properties(codec_corpus codec_corpus_formats PROPERTIES LABELS once
                     SKIP_REGULAR_EXPRESSION "GFILTER_CORPUS is not set")
