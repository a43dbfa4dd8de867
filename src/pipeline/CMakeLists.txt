file(GLOB sources CONFIGURE_DEPENDS *.c)
gfilter_module(pipeline ${sources})
target_link_libraries(gfilter_pipeline PUBLIC PkgConfig::XXHASH)
