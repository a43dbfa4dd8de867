/* JPEG's markers and metadata, which are the same whichever library does the pixels. */
#ifndef GF_JPEG_H
#define GF_JPEG_H

#include "codec/reader.h"

enum {
    GF_JPEG_SOF0 = 0xC0,
    GF_JPEG_SOF2 = 0xC2,
    GF_JPEG_DHT = 0xC4,
    GF_JPEG_DAC = 0xCC,
    GF_JPEG_SOF15 = 0xCF,
    GF_JPEG_RST0 = 0xD0,
    GF_JPEG_SOI = 0xD8,
    GF_JPEG_EOI = 0xD9,
    GF_JPEG_SOS = 0xDA,
    GF_JPEG_DQT = 0xDB,
    GF_JPEG_DNL = 0xDC,
    GF_JPEG_DRI = 0xDD,
    GF_JPEG_APP0 = 0xE0,
    GF_JPEG_APP1 = 0xE1,
    GF_JPEG_APP2 = 0xE2,
    GF_JPEG_APP12 = 0xEC,
    GF_JPEG_APP13 = 0xED,
    GF_JPEG_APP14 = 0xEE,
    GF_JPEG_APP15 = 0xEF,
    GF_JPEG_SOF55 = 0xF7,
    GF_JPEG_COM = 0xFE,
    GF_JPEG_LONGEST_SEGMENT = 65533,
    GF_JPEG_DEFAULT_QUALITY = 92,
};

/* What the application segments begin with. */
#define GF_JPEG_JFIF GF_LITERAL("JFIF\0")
#define GF_JPEG_EXIF GF_LITERAL("Exif\0\0")
#define GF_JPEG_XMP GF_LITERAL("http://ns.adobe.com/xap/1.0/\0")
#define GF_JPEG_XMP_EXTENSION GF_LITERAL("http://ns.adobe.com/xmp/extension/\0")
#define GF_JPEG_ICC GF_LITERAL("ICC_PROFILE\0")
#define GF_JPEG_PHOTOSHOP GF_LITERAL("Photoshop 3.0\0")

typedef struct {
    /* The file up to the first scan's data, as a decoder wants it: without metadata or junk, and
     * with the true height. The reader's input goes on from there. */
    gf_bytes bytes;
    bool progressive;
    bool arithmetic;
} gf_jpeg_header;

/* Sets the reader's layout and metadata too. The caller frees the bytes, even after a failure. */
bool gf_jpeg_read_header(gf_reader *reader, gf_jpeg_header *header, gf_error *error);

/* The offset of the first `marker` in the scans and between them, or the size if there is none. */
size_t gf_jpeg_find_marker(gf_span scans, int marker);

/* Takes the metadata from a run of whole application and comment segments. */
bool gf_jpeg_take_metadata(gf_reader *reader, gf_span segments, gf_error *error);

bool gf_jpeg_append_segment(gf_bytes *file, int marker, gf_span prefix, gf_span data,
                            gf_error *error);

/* Writes the start of the file and the metadata. `jfif` says if the colours allow that segment. */
bool gf_jpeg_write_metadata(gf_writer *writer, bool jfif, gf_error *error);

#endif
