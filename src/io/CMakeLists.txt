file(GLOB sources CONFIGURE_DEPENDS *.c)
gfilter_module(io ${sources})
target_link_libraries(gfilter_io PUBLIC PkgConfig::XXHASH)
