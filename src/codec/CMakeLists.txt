file(GLOB sources CONFIGURE_DEPENDS *.c)
gfilter_module(codec ${sources})
foreach(family IN ITEMS external jpeg metadata png simple)
    add_subdirectory(${family})
endforeach()

find_path(STB_INCLUDE_DIR stb_image.h PATH_SUFFIXES stb REQUIRED)
target_include_directories(gfilter_codec SYSTEM PRIVATE ${STB_INCLUDE_DIR})
target_compile_definitions(gfilter_codec PRIVATE GF_FAST_CODECS=$<BOOL:${GFILTER_FAST_CODECS}>)
# stb counts on signed arithmetic wrapping.
set_source_files_properties(stb_library.c PROPERTIES COMPILE_OPTIONS -fwrapv)

if(GFILTER_FAST_CODECS)
    pkg_check_modules(FAST_CODECS REQUIRED IMPORTED_TARGET GLOBAL libjpeg libisal libdeflate)
    target_link_libraries(gfilter_codec PUBLIC PkgConfig::FAST_CODECS)
    set_source_files_properties(versions.c PROPERTIES COMPILE_DEFINITIONS
        "GF_FAST_CODEC_VERSIONS=\"libjpeg-turbo ${FAST_CODECS_libjpeg_VERSION}, ISA-L ${FAST_CODECS_libisal_VERSION}, libdeflate ${FAST_CODECS_libdeflate_VERSION}\"")
endif()
