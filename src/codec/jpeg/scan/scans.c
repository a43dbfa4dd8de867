#include "codec/jpeg/scan/scans.h"

#include "base/integers.h"
#include "codec/jpeg/jpeg.h"
#include "jpeg/stuffing.h"

enum {
    MOST_SCANS = 64,
    LARGEST_SHIFT = 13,
    TABLE_SLOTS = 4,
    SPARE_BLOCKS = 1024, /* for the tables of a tiny picture */
    READING_STEP = 256 << 10,
};

typedef struct {
    gf_scan_list *list;
    const gf_jpeg_frame *frame;
    gf_input *input;
    size_t at; /* among the input's bytes at hand */
    gf_error *error;
    bool failed; /* as against finding the file unfit, which also ends the search */

    uint8_t component_ids[3];
    size_t restart_interval;
    gf_huffman_table tables[2][TABLE_SLOTS]; /* for DC and for AC */
    uint8_t known[3][GF_DCT_AREA];           /* 1 more than the last scan's shift; 0 before any */
} lister;

static bool check(lister *self, bool succeeded)
{
    self->failed |= !succeeded;
    return succeeded;
}

/* At least `count` of the next bytes, unless the file ends or outgrows the coefficients that
 * libjpeg would hold. */
static gf_span look_ahead(lister *self, size_t count)
{
    if (self->at / sizeof(gf_jpeg_block) > gf_jpeg_geometry_of(self->frame).blocks + SPARE_BLOCKS)
        return (gf_span){0};
    check(self, self->failed || gf_input_fill(self->input, self->at + count, self->error));
    return gf_span_after(gf_input_peek(self->input), self->at);
}

void gf_scan_size(const gf_scan *scan, const gf_jpeg_frame *frame, int *across, int *down)
{
    const gf_jpeg_geometry geometry = gf_jpeg_geometry_of(frame);
    const bool lone_luma = scan->component_count == 1 && scan->components[0] == 0;
    *across = lone_luma ? (frame->width - 1) / GF_DCT_SIDE + 1 : geometry.mcus_across;
    *down = lone_luma ? (frame->height - 1) / GF_DCT_SIDE + 1 : geometry.mcus_down;
}

static bool take_tables(lister *self, gf_span data)
{
    while (data.size > GF_LONGEST_CODE) {
        const int ac = data.data[0] / 16, slot = data.data[0] % 16;
        size_t count = 0;
        for (int length = 1; length <= GF_LONGEST_CODE; length++)
            count += data.data[length];
        if (ac > 1 || slot >= TABLE_SLOTS || count > 256 || 1 + GF_LONGEST_CODE + count > data.size)
            return false;
        gf_huffman_table *table = memset(&self->tables[ac][slot], 0, sizeof *table);
        memcpy(table->counts, data.data + 1, GF_LONGEST_CODE);
        memcpy(table->symbols, data.data + 1 + GF_LONGEST_CODE, count);
        data = gf_span_after(data, 1 + GF_LONGEST_CODE + count);
    }
    return data.size == 0;
}

/* Each bit of a coefficient must come once, from the top down, and a block's DC first. */
static bool note_progress(lister *self, const gf_scan *scan, int component)
{
    uint8_t *known = self->known[component];
    if (scan->first > 0 && !known[0])
        return false;
    for (int k = scan->first; k <= scan->last; k++) {
        if (known[k] != (scan->refines ? scan->shift + 2 : 0))
            return false;
        known[k] = (uint8_t)(scan->shift + 1);
    }
    return true;
}

static bool take_components(lister *self, const uint8_t *listed, gf_scan *scan)
{
    const bool ac = scan->first > 0;
    for (int i = 0, c = 0; i < scan->component_count; i++, c++, listed += 2) {
        while (c < self->frame->components && self->component_ids[c] != listed[0])
            c++;
        const int slot = ac ? listed[1] % 16 : listed[1] / 16;
        if (c == self->frame->components || slot >= TABLE_SLOTS || !note_progress(self, scan, c))
            return false;
        scan->components[i] = c;
        if (!ac && scan->refines)
            continue;
        if (!gf_huffman_table_is_usable(&self->tables[ac][slot], ac))
            return false;
        gf_code_table_build(&scan->codes[i], &self->tables[ac][slot]);
    }
    return true;
}

/* Up to the next marker. */
static bool take_interval(lister *self)
{
    gf_bytes *data = &self->list->data;
    if (!check(self,
               gf_bytes_append(&self->list->bounds, &data->size, sizeof data->size, self->error)))
        return false;
    for (;;) {
        const gf_span bytes = gf_span_first(look_ahead(self, 2), READING_STEP);
        if (bytes.size < 2 || !check(self, gf_bytes_reserve(data, bytes.size, self->error)))
            return false;
        if (bytes.data[0] == 0xFF && bytes.data[1])
            return true;
        const uint8_t *next = bytes.data;
        data->size += gf_jpeg_unstuff(&next, bytes.data + bytes.size, data->data + data->size);
        self->at += (size_t)(next - bytes.data);
    }
}

/* 0 if none comes next. */
static int take_marker(lister *self)
{
    const gf_span bytes = look_ahead(self, 2);
    self->at += 2;
    return bytes.size >= 2 && bytes.data[0] == 0xFF ? bytes.data[1] : 0;
}

static bool take_scan(lister *self, gf_span header)
{
    gf_scan_list *list = self->list;
    const size_t count = header.size ? header.data[0] : 0;
    if (count < 1 || count > 3 || header.size != 4 + 2 * count ||
        list->scans.size == MOST_SCANS * sizeof(gf_scan))
        return false;
    const uint8_t *band = header.data + 1 + 2 * count;
    gf_scan scan = {.component_count = (int)count,
                    .first = band[0],
                    .last = band[1],
                    .refines = band[2] / 16,
                    .shift = band[2] % 16,
                    .restart_interval = self->restart_interval,
                    .first_interval = list->bounds.size / sizeof(size_t)};
    if ((scan.first ? count > 1 || scan.last < scan.first || scan.last > GF_LAST_PLACE
                    : scan.last) ||
        scan.shift > LARGEST_SHIFT || (scan.refines && band[2] / 16 != scan.shift + 1) ||
        !take_components(self, header.data + 1, &scan) ||
        !check(self, gf_bytes_append(&list->scans, &scan, sizeof scan, self->error)))
        return false;
    int across, down;
    gf_scan_size(&scan, self->frame, &across, &down);
    const size_t restarts =
        scan.restart_interval ? ((size_t)across * (size_t)down - 1) / scan.restart_interval : 0;
    for (size_t i = 0; i < restarts; i++)
        if (!take_interval(self) || take_marker(self) != GF_JPEG_RST0 + (int)(i % 8))
            return false;
    return take_interval(self);
}

/* The three kinds of segment that may stand between scans. */
static bool take_segment(lister *self, int marker, gf_span data)
{
    if (marker == GF_JPEG_DRI && data.size == 2) {
        self->restart_interval = gf_load_be16(data.data);
        return true;
    }
    return marker == GF_JPEG_DHT ? take_tables(self, data)
                                 : marker == GF_JPEG_SOS && take_scan(self, data);
}

/* It is whole segments after the start marker, and libjpeg has found them sound. */
static bool take_header(lister *self, gf_span header)
{
    for (header = gf_span_after(header, 2); header.size;) {
        const int marker = header.data[1];
        const gf_span data = {header.data + 4, gf_load_be16(header.data + 2) - 2};
        header = gf_span_after(header, 4 + data.size);
        for (int c = 0; marker == GF_JPEG_SOF2 && c < self->frame->components; c++)
            self->component_ids[c] = data.data[6 + 3 * c];
        if ((marker == GF_JPEG_DHT || marker == GF_JPEG_DRI || marker == GF_JPEG_SOS) &&
            !take_segment(self, marker, data))
            return false;
    }
    const uint8_t *ids = self->component_ids;
    return self->frame->components == 1 ||
           (ids[0] != ids[1] && ids[1] != ids[2] && ids[0] != ids[2]);
}

static bool take_rest(lister *self)
{
    for (int marker; (marker = take_marker(self)) != GF_JPEG_EOI;) {
        const gf_span head = look_ahead(self, 2);
        const size_t size = head.size >= 2 ? gf_load_be16(head.data) : 0;
        const gf_span segment = gf_span_first(look_ahead(self, size), size);
        self->at += size;
        if (size < 2 || segment.size < size ||
            !take_segment(self, marker, gf_span_after(segment, 2)))
            return false;
    }
    for (int c = 0; c < self->frame->components; c++)
        for (int k = 0; k < GF_DCT_AREA; k++)
            if (self->known[c][k] != 1)
                return false;
    return true;
}

bool gf_list_scans(gf_scan_list *list, const gf_jpeg_frame *frame, gf_span header, gf_input *input,
                   gf_error *error)
{
    static const uint8_t ZEROS[GF_MCU_ROOM];
    lister self = {.list = list, .frame = frame, .input = input, .error = error};
    if (take_header(&self, header) && take_rest(&self) && !self.failed &&
        check(&self, gf_bytes_append(&list->bounds, &list->data.size, sizeof(size_t), error) &&
                         gf_bytes_append(&list->data, ZEROS, sizeof ZEROS, error)))
        gf_input_advance(input, self.at);
    else
        gf_scan_list_free(list);
    return !self.failed;
}

void gf_scan_list_free(gf_scan_list *list)
{
    gf_bytes_free(&list->scans);
    gf_bytes_free(&list->data);
    gf_bytes_free(&list->bounds);
}
