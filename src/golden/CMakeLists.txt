file(GLOB sources CONFIGURE_DEPENDS *.c)
gfilter_module(golden ${sources})
target_link_libraries(gfilter_golden PUBLIC PkgConfig::XXHASH)
