target_sources(gfilter_codec PRIVATE
    bitmap.c bmp.c pfm.c pnm.c tga.c)
