set(GFILTER_OPTIONAL_LIBRARIES "CFITSIO;HEIF;LCMS;TIFF;WEBP" CACHE STRING
    "The libraries for further formats and for profiles that are used if they are found")

# optional_library(NAME MODULE SOURCE...) builds the sources if pkg-config finds the module, and
# defines GF_HAVE_NAME as 1 or 0. The library is not linked, but loaded as GF_NAME_FILE when needed.
function(optional_library name module)
    set(found 0)
    if(GFILTER_FAST_CODECS AND name IN_LIST GFILTER_OPTIONAL_LIBRARIES)
        pkg_check_modules(${name} ${module})
    endif()
    if(${name}_FOUND AND GFILTER_FAST_CODECS AND name IN_LIST GFILTER_OPTIONAL_LIBRARIES)
        list(GET ${name}_LINK_LIBRARIES 0 library)
        execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${library} OUTPUT_VARIABLE headers ERROR_QUIET)
        if(headers MATCHES "SONAME +([^\n]+)")
            set(found 1)
            set(file ${CMAKE_MATCH_1})
            set_property(GLOBAL APPEND PROPERTY GFILTER_LOADED_LIBRARIES ${library})
            # Debian's rule for naming a library's package.
            string(REGEX REPLACE "([0-9])\\.so\\." "\\1-" package ${file})
            string(REPLACE ".so." "" package ${package})
            target_sources(gfilter_codec PRIVATE ${ARGN})
            target_include_directories(gfilter_codec SYSTEM PRIVATE ${${name}_INCLUDE_DIRS})
            target_compile_definitions(gfilter_codec PRIVATE GF_${name}_FILE="${file}"
                                                             GF_${name}_PACKAGE="${package}")
        endif()
    endif()
    target_compile_definitions(gfilter_codec PRIVATE GF_HAVE_${name}=${found})
endfunction()

target_sources(gfilter_codec PRIVATE heif_boxes.c library.c npy.c)
target_link_libraries(gfilter_codec PUBLIC ${CMAKE_DL_LIBS})

optional_library(CFITSIO cfitsio fits.c)
optional_library(HEIF libheif>=1.14 heif_file.c heif_read.c heif_write.c)
optional_library(LCMS lcms2>=2.8 profile.c)
optional_library(TIFF libtiff-4>=4.5 tiff_read.c tiff_tags.c tiff_tags_read.c
                 tiff_tags_write.c tiff_write.c)
optional_library(WEBP libwebpmux>=1.0 webp.c)
