#include "codec/metadata/directory.h"

#include <stdlib.h>

#include "base/integers.h"
#include "codec/metadata/tiff.h"

typedef struct {
    uint32_t tag;
    uint32_t type;
    uint64_t count;
    uint64_t offset; /* among the directory's items, or in the file */
    bool placed;
} entry;

uint64_t gf_load_number(const uint8_t *at, size_t size, bool big_endian)
{
    uint64_t value = 0;
    for (size_t i = 0; i < size; i++)
        value = value << 8 | at[big_endian ? i : size - 1 - i];
    return value;
}

void gf_store_number(uint8_t *at, size_t size, bool big_endian, uint64_t value)
{
    for (size_t i = 0; i < size; i++, value >>= 8)
        at[big_endian ? size - 1 - i : i] = (uint8_t)value;
}

void gf_store_tiff_header(uint8_t *at, gf_tiff_form form, uint64_t first_directory)
{
    const size_t size = gf_tiff_offset_size(form);
    memset(at, 0, size);
    at[0] = at[1] = form.big_endian ? 'M' : 'I';
    gf_store_number(at + 2, 2, form.big_endian, 42 + form.big);
    gf_store_number(at + 4, 2, form.big_endian, size);
    gf_store_number(at + size, size, form.big_endian, first_directory);
}

static bool add_entry(gf_directory *self, entry added)
{
    for (size_t at = 0; at < self->entries.size; at += sizeof added)
        if (((const entry *)(self->entries.data + at))->tag == added.tag)
            return false;
    if (added.count == 0)
        return false;
    self->failed =
        self->failed || !gf_bytes_append(&self->entries, &added, sizeof added, self->error);
    return !self->failed;
}

/* Returns zeroed room for the items, or NULL if they are not to be added. */
static uint8_t *add_items(gf_directory *self, uint32_t tag, uint32_t type, size_t size)
{
    const size_t item = gf_tiff_type_size(type), start = self->items.size;
    const size_t count = item ? gf_divide_up(size, item) : 0;
    if (!add_entry(self, (entry){tag, type, count, start, false}))
        return NULL;
    self->failed = !gf_append_zeros(&self->items, count * item, self->error);
    return self->failed ? NULL : self->items.data + start;
}

void gf_directory_add(gf_directory *directory, uint32_t tag, uint32_t type, gf_span items)
{
    uint8_t *room = add_items(directory, tag, type, items.size);
    if (room)
        memcpy(room, items.data, items.size);
}

void gf_directory_add_numbers(gf_directory *directory, uint32_t tag, uint32_t type,
                              const uint64_t *numbers, size_t count)
{
    const size_t size = type == GF_TIFF_RATIONAL ? 4 : gf_tiff_type_size(type);
    uint8_t *room = add_items(directory, tag, type, count * size);
    for (size_t i = 0; room && i < count; i++)
        gf_store_number(room + i * size, size, directory->form.big_endian, numbers[i]);
}

void gf_directory_add_number(gf_directory *directory, uint32_t tag, uint32_t type, uint64_t number)
{
    gf_directory_add_numbers(directory, tag, type, &number, 1);
}

void gf_directory_add_placed(gf_directory *directory, uint32_t tag, uint32_t type, uint64_t count,
                             uint64_t offset)
{
    add_entry(directory, (entry){tag, type, count, offset, true});
}

static int by_tag(const void *one, const void *other)
{
    return (int)((const entry *)one)->tag - (int)((const entry *)other)->tag;
}

/* Items that are too many for their entry follow the directory. Everything starts on an even byte.
 */
static bool lay_out(gf_directory *self, gf_bytes *bytes, uint64_t start, uint64_t *offset)
{
    entry *entries = (entry *)self->entries.data;
    const size_t count = self->entries.size / sizeof *entries;
    const size_t field = gf_tiff_offset_size(self->form), count_size = self->form.big ? 8 : 2;
    const size_t entry_size = 4 + 2 * field;
    const bool order = self->form.big_endian;
    size_t at = bytes->size + (start + bytes->size) % 2;
    *offset = start + at;
    if (!gf_append_zeros(bytes, at - bytes->size + count_size + count * entry_size + field,
                         self->error))
        return false;
    gf_store_number(bytes->data + at, count_size, order, count);
    at += count_size;
    if (count)
        qsort(entries, count, sizeof *entries, by_tag);
    for (size_t i = 0; i < count; i++, at += entry_size) {
        const entry *next = &entries[i];
        const gf_span items = gf_span_first(gf_span_after(gf_span_of(&self->items), next->offset),
                                            next->count * gf_tiff_type_size(next->type));
        uint8_t *value = bytes->data + at + 4 + field;
        gf_store_number(bytes->data + at, 2, order, next->tag);
        gf_store_number(bytes->data + at + 2, 2, order, next->type);
        gf_store_number(bytes->data + at + 4, field, order, next->count);
        if (!next->placed && items.size <= field) {
            memcpy(value, items.data, items.size);
            continue;
        }
        gf_store_number(value, field, order, next->placed ? next->offset : start + bytes->size);
        if (!next->placed && !(gf_append_span(bytes, items, self->error) &&
                               gf_append_zeros(bytes, items.size % 2, self->error)))
            return false;
    }
    return true;
}

bool gf_directory_append(gf_directory *directory, gf_bytes *bytes, uint64_t start, uint64_t *offset)
{
    const bool ok = !directory->failed && lay_out(directory, bytes, start, offset);
    gf_bytes_free(&directory->entries);
    gf_bytes_free(&directory->items);
    return ok;
}
