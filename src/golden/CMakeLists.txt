gfilter_module(golden compare.c digest.c picture.c wide.c)
target_link_libraries(gfilter_golden PUBLIC PkgConfig::XXHASH)
