/* What the files that read and write PNG share. */
#ifndef GF_PNG_H
#define GF_PNG_H

#include "codec/reader.h"

#define GF_PNG_SIGNATURE GF_LITERAL("\x89PNG\r\n\x1A\n")
#define GF_PNG_XMP_KEYWORD "XML:com.adobe.xmp"
#define GF_PNG_PROFILE_KEYWORD "Raw profile type "

enum {
    GF_PNG_HEADER_SIZE = 13,
    GF_PNG_CHUNK_OVERHEAD = 12,
    /* The bits of a colour type. */
    GF_PNG_PALETTE = 1,
    GF_PNG_COLOUR = 2,
    GF_PNG_ALPHA = 4,
    /* Some writers leave bytes after the last row; more than this is an attack on memory. */
    GF_PNG_SURPLUS = 1 << 20,
};

typedef struct {
    uint8_t bytes[GF_PNG_HEADER_SIZE];
    int depth;
    int colour_type;
    bool interlaced;
    uint8_t palette[256][3];
    size_t palette_size;
    uint8_t transparency[256];
    size_t transparency_size;
} gf_png_header;

/* chunks.c */

typedef struct {
    char type[5]; /* empty at the end of the file */
    size_t left;  /* bytes of its data that are still to be read */
    uint32_t crc;
} gf_png_chunk;

static inline bool gf_png_chunk_is(const gf_png_chunk *chunk, const char *type)
{
    return strcmp(chunk->type, type) == 0;
}

bool gf_png_next_chunk(gf_input *input, gf_png_chunk *chunk, gf_error *error);

/* Reads the rest of the chunk and checks its CRC. The data lasts until the input is next used. */
bool gf_png_read_chunk(gf_input *input, gf_png_chunk *chunk, gf_span *data, gf_error *error);

/* Appends image data until `stream` has `size` bytes, or `chunk` is the one after the last IDAT. */
bool gf_png_read_image_data(gf_input *input, gf_png_chunk *chunk, size_t size, gf_bytes *stream,
                            gf_error *error);

/* A chunk is begun, its data appended, and then ended with the size that `file` had before. */
bool gf_png_begin_chunk(gf_bytes *file, const char *type, gf_error *error);
bool gf_png_end_chunk(gf_bytes *file, size_t start, gf_error *error);
bool gf_png_append_chunk(gf_bytes *file, const char *type, gf_span data, gf_error *error);

/* png_write.c in codec/metadata */

/* The chunks that must precede the pixels, and those that may stand anywhere. Each leaves in
 * `metadata` only what it did not write. */
bool gf_png_append_early_metadata(gf_writer *writer, gf_bytes *file, gf_error *error);
bool gf_png_append_free_metadata(const gf_writer *writer, gf_metadata *metadata, gf_bytes *file,
                                 gf_error *error);

/* read.c */

/* As stored, without the filter's type. */
size_t gf_png_row_size(const gf_png_header *header, int width);
bool gf_png_has_palette(const gf_reader *reader);

/* write.c */

size_t gf_png_writer_memory(const gf_layout *stored, const gf_write_options *options);

/* stream.c: rows that are not interlaced, a few at a time. */

typedef struct gf_png_stream gf_png_stream;

size_t gf_png_stream_memory(const gf_reader *reader, const gf_png_header *header);
gf_png_stream *gf_png_stream_open(gf_reader *reader, const gf_png_header *header,
                                  gf_png_chunk *chunk, gf_error *error);

/* The last row also checks the end of the compressed data. */
bool gf_png_stream_read(gf_png_stream *stream, const gf_image *band, gf_error *error);
void gf_png_stream_close(gf_png_stream *stream);

#endif
