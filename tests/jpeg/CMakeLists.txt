# The build with stb alone offers no scans.
if(NOT GFILTER_FAST_CODECS)
    return()
endif()

set(support conversion.c specimens.c ../codec/memory_files.c)
gfilter_test(device_codec test_device_codec.c ${support})
set_tests_properties(device_codec PROPERTIES COST 50)
gfilter_oclgrind_tests(device_codec *tiny_images)
gfilter_test(device_codec_faults test_codec_faults.c ../opencl/driver.c ${support})
set_tests_properties(device_codec_faults PROPERTIES LABELS once COST 50)
gfilter_python_test(device_folders test_folders.py once)
