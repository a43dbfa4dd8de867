/* Builds one of the directories of tags that TIFF and EXIF are made of. */
#ifndef GF_DIRECTORY_H
#define GF_DIRECTORY_H

#include "codec/span.h"

typedef struct {
    bool big_endian;
    bool big; /* BigTIFF, whose counts and offsets have 64 bits */
} gf_tiff_form;

/* Set the first two members, and leave the others zero. A failure shows when it is appended. */
typedef struct {
    gf_tiff_form form;
    gf_error *error;
    gf_bytes entries;
    gf_bytes items;
    bool failed;
} gf_directory;

static inline size_t gf_tiff_offset_size(gf_tiff_form form)
{
    return form.big ? 8 : 4;
}

uint64_t gf_load_number(const uint8_t *at, size_t size, bool big_endian);
void gf_store_number(uint8_t *at, size_t size, bool big_endian, uint64_t value);

/* The header takes two offsets' room, and ends in the offset of the first directory. */
void gf_store_tiff_header(uint8_t *at, gf_tiff_form form, uint64_t first_directory);

/* Each does nothing if the tag is there already, or has no items. These are in the form's byte
 * order, and are padded to a whole number. */
void gf_directory_add(gf_directory *directory, uint32_t tag, uint32_t type, gf_span items);

/* A fraction counts as two numbers. */
void gf_directory_add_numbers(gf_directory *directory, uint32_t tag, uint32_t type,
                              const uint64_t *numbers, size_t count);
void gf_directory_add_number(gf_directory *directory, uint32_t tag, uint32_t type, uint64_t number);

/* For items, too many for an entry to hold, that are in the file already. */
void gf_directory_add_placed(gf_directory *directory, uint32_t tag, uint32_t type, uint64_t count,
                             uint64_t offset);

/* Appends it to bytes that will lie at `start` in the file, and frees it. */
bool gf_directory_append(gf_directory *directory, gf_bytes *bytes, uint64_t start,
                         uint64_t *offset);

#endif
