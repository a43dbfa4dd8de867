gfilter_module(codec
    bitmap.c bmp.c channels.c deflate.c exif.c format.c input.c jpeg_markers.c jpeg_metadata_read.c
    jpeg_metadata_write.c md5.c metadata.c output.c pfm.c photoshop.c png_chunks.c png_filter.c
    png_granule.c png_metadata_read.c png_metadata_write.c png_read.c png_text.c png_unfilter.c
    png_write.c pnm.c preview.c reader.c sniff.c stb.c stb_library.c tga.c whole_image.c writer.c
    xmp.c)

find_path(STB_INCLUDE_DIR stb_image.h PATH_SUFFIXES stb REQUIRED)
target_include_directories(gfilter_codec SYSTEM PRIVATE ${STB_INCLUDE_DIR})
target_compile_definitions(gfilter_codec PRIVATE GF_FAST_CODECS=$<BOOL:${GFILTER_FAST_CODECS}>)
# stb counts on signed arithmetic wrapping.
set_source_files_properties(stb_library.c PROPERTIES COMPILE_OPTIONS -fwrapv)

if(GFILTER_FAST_CODECS)
    pkg_check_modules(FAST_CODECS REQUIRED IMPORTED_TARGET GLOBAL libjpeg libisal libdeflate)
    target_sources(gfilter_codec PRIVATE
        deflate_fast.c jpeg_colour.c jpeg_huffman_read.c jpeg_huffman_write.c jpeg_turbo.c
        jpeg_turbo_read.c jpeg_turbo_write.c png_stream.c)
    target_link_libraries(gfilter_codec PUBLIC PkgConfig::FAST_CODECS)
    set_source_files_properties(format.c PROPERTIES COMPILE_DEFINITIONS
        "GF_FAST_CODEC_VERSIONS=\"libjpeg-turbo ${FAST_CODECS_libjpeg_VERSION}, ISA-L ${FAST_CODECS_libisal_VERSION}, libdeflate ${FAST_CODECS_libdeflate_VERSION}\"")
else()
    target_sources(gfilter_codec PRIVATE deflate_stb.c jpeg_stb.c)
endif()
