file(GLOB sources CONFIGURE_DEPENDS *.c)
target_sources(gfilter_codec PRIVATE ${sources})

pkg_check_modules(LIBMD REQUIRED IMPORTED_TARGET GLOBAL libmd)
target_link_libraries(gfilter_codec PUBLIC PkgConfig::LIBMD)
