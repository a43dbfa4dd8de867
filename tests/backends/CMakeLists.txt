file(GLOB sources CONFIGURE_DEPENDS *.c ../support/reference*.c)
gfilter_test(backends ${sources})
set_tests_properties(backends PROPERTIES LABELS threads TIMEOUT 900)
gfilter_oclgrind_tests(backends *tiny_image)
