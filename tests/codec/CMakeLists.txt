# libpng and zlib are the independent references.
pkg_check_modules(REFERENCE_CODECS REQUIRED IMPORTED_TARGET libpng zlib)

foreach(name IN ITEMS bands damage deflate png)
    gfilter_test(codec_${name} test_${name}.c memory_files.c)
    target_link_libraries(test_codec_${name} PRIVATE PkgConfig::REFERENCE_CODECS)
    set_tests_properties(codec_${name} PROPERTIES LABELS stb)
endforeach()
target_compile_definitions(test_codec_png PRIVATE GF_FAST_CODECS=$<BOOL:${GFILTER_FAST_CODECS}>)

gfilter_python_test(codec_formats test_formats.py stb)
gfilter_python_test(codec_metadata test_metadata.py stb)
gfilter_python_test(codec_jpeg test_jpeg.py stb)
gfilter_python_test(codec_corpus test_corpus.py)
set_tests_properties(codec_corpus PROPERTIES SKIP_REGULAR_EXPRESSION "GFILTER_CORPUS is not set")
