target_sources(gfilter_codec PRIVATE chunks.c deflate.c filter.c granule.c palette.c read.c write.c)
if(GFILTER_FAST_CODECS)
    target_sources(gfilter_codec PRIVATE
        coding.c deflate_fast.c deflate_literals.c deflate_pixels.c image_data.c inflate.c
        pixel_forecast.c pixel_matches.c stream.c unfilter.c)
else()
    target_sources(gfilter_codec PRIVATE deflate_stb.c)
endif()
