target_sources(gfilter_codec PRIVATE markers.c)
if(GFILTER_FAST_CODECS)
    target_sources(gfilter_codec PRIVATE
        colour.c huffman_read.c huffman_write.c turbo.c turbo_frame.c turbo_read.c turbo_write.c)
else()
    target_sources(gfilter_codec PRIVATE stb.c)
endif()
