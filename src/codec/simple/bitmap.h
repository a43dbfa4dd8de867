/* What BMP and TGA share: both are held whole, and stb does their pixels. */
#ifndef GF_BITMAP_H
#define GF_BITMAP_H

#include "codec/reader.h"
#include "codec/writer.h"

/* Adds up the reader's memory. The file must have `least_size` bytes to be worth decoding. */
bool gf_bitmap_measure(gf_reader *reader, uint64_t least_size, gf_error *error);

/* Brings the whole file to hand. */
bool gf_bitmap_load(gf_reader *reader, gf_error *error);

/* Each adds what metadata it can to the file that stb made, and writes it. */
bool gf_bmp_write(gf_writer *writer, gf_bytes *file, gf_error *error);
bool gf_tga_write(gf_writer *writer, gf_bytes *file, gf_error *error);

#endif
