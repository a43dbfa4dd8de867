target_sources(gfilter_codec PRIVATE
    exif.c jpeg_read.c jpeg_write.c md5.c metadata.c photoshop.c png_read.c png_text.c png_write.c
    preview.c xmp.c)
