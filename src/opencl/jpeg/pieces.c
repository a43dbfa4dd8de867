/* The host's part of decoding: it removes the stuffed bytes and restart markers, which costs little
 * more than reading the file, cuts what is left into pieces, and builds the lookup tables. */
#include <string.h>

#include "base/integers.h"
#include "jpeg/baseline.h"
#include "jpeg/stuffing.h"
#include "opencl/jpeg/codec.h"

enum {
    /* Shorter pieces take more rounds to fall into step, and longer ones leave the device idle. */
    PIECE_BYTES = 128,
    /* More than a symbol and its padding, so that a block never ends before the last piece. */
    SHORTEST_TAIL = 8,
    /* What the kernels read ahead, rounded up to their alignment. */
    SLACK = 16,
    /* Positions in bits fit 32 bits, and so do a batch's offsets. */
    LONGEST_SCAN = 256 << 20,
    LONGEST_BLOCK = 256, /* in bytes */
    USUAL_TRAILER = 64 << 10,
    MARKER = 0xFF,
    FIRST_RESTART = 0xD0,
    END_OF_IMAGE = 0xD9,
};

typedef struct {
    const uint8_t *bits;
    gf_piece *pieces;
    unsigned count;
    size_t flat_bytes; /* a whole number of flat MCUs, and over half a piece; 0 if there is none */
} cutter;

bool gf_cl_jpeg_can_decode(const gf_scan_source *source)
{
    if (!source->frame || source->size > LONGEST_SCAN)
        return false;
    /* A block takes at least two bits, so a small file cannot claim much memory. And a file that is
     * far larger than its blocks can be is mostly something else, which is not worth copying. */
    const size_t blocks = gf_jpeg_geometry_of(source->frame).blocks;
    return blocks <= 4 * source->size && source->size <= blocks * LONGEST_BLOCK + USUAL_TRAILER;
}

static size_t flat_piece_bytes(const gf_jpeg_frame *frame)
{
    size_t period = (size_t)gf_jpeg_flat_mcu_bits(frame);
    /* In bytes: the least common multiple with 8, over 8. */
    for (int i = 0; i < 3 && period % 2 == 0; i++)
        period /= 2;
    return period ? gf_max_size(PIECE_BYTES / period, 1) * period : 0;
}

static bool is_flat(const cutter *self, size_t start, size_t end)
{
    const size_t step = self->flat_bytes;
    return step > 0 && end - start >= 2 * step + SHORTEST_TAIL &&
           memcmp(self->bits + start, self->bits + start + step, step + SHORTEST_TAIL) == 0;
}

/* A wrong guess may never fall into step in a flat area, whose bits only repeat, and the right
 * state would have to cross it a piece a round. But pieces cut at multiples of that period all
 * begin in the same state once the first is passed, so they all name it as their predecessor. That
 * is only a hint: the last pass checks every piece against its true neighbour. */
static void cut_interval(cutter *self, size_t start, size_t end, unsigned interval)
{
    const unsigned opener = self->count;
    unsigned predecessor = opener;
    bool was_flat = false;
    for (size_t length = 0; length == 0 || start + SHORTEST_TAIL <= end; start += length) {
        self->pieces[self->count] = (gf_piece){(unsigned)start * 8, predecessor, opener, interval};
        const bool flat = is_flat(self, start, end);
        if (!flat || !was_flat)
            predecessor = self->count;
        self->count++;
        was_flat = flat;
        length = flat ? self->flat_bytes : PIECE_BYTES;
    }
}

/* Any number of FF bytes may come before a marker. Returns its code, or 0 if there is none. */
static int take_marker(const uint8_t **next, const uint8_t *end)
{
    while (*next < end && **next == MARKER)
        ++*next;
    return *next < end ? *(*next)++ : 0;
}

static void build_lookup(const gf_huffman_table *table, bool is_dc, gf_code_lookup *lookup)
{
    gf_huffman_code codes[256];
    const int count = gf_huffman_codes(table, codes);
    memset(lookup, 0, sizeof *lookup);
    for (int i = 0; i < count; i++) {
        const unsigned bits = codes[i].bits;
        const int length = codes[i].length;
        const int zeros = codes[i].symbol / 16;
        const int size = codes[i].symbol % 16;
        const bool ends_block = !is_dc && size == 0 && zeros < 15;
        lookup->listed[i] =
            (unsigned short)GF_MEANING(length + size, size, ends_block ? 64 : zeros + 1);
        const int spare = GF_QUICK_BITS - length;
        for (unsigned copy = 0; spare >= 0 && copy < 1U << spare; copy++)
            lookup->quick[bits << spare | copy] = lookup->listed[i];
        if (spare < 0)
            lookup->offsets[-spare - 1] = (unsigned)i - bits;
        for (int longer = gf_max(-spare - 1, 0); longer < (int)GF_COUNT_OF(lookup->limits);
             longer++)
            lookup->limits[longer] = (bits + 1) << (GF_LONGEST_CODE - length);
    }
}

static void build_tables(const gf_jpeg_frame *frame, gf_decoding_tables *tables)
{
    for (int c = 0; c < frame->components; c++) {
        build_lookup(&frame->tables[c].dc, true, &tables[c].dc);
        build_lookup(&frame->tables[c].ac, false, &tables[c].ac);
        memcpy(tables[c].quantisers, frame->tables[c].quantisers, sizeof tables[c].quantisers);
    }
}

/* Unstuffs the file's bytes where they lie, and ends the pieces with one that only has a start. */
static bool cut_scan(cutter *self, uint8_t *bytes, size_t size, unsigned intervals,
                     size_t *scan_size, gf_error *error)
{
    const uint8_t *next = bytes;
    size_t kept = 0;
    for (unsigned interval = 0; interval < intervals; interval++) {
        const size_t start = kept;
        kept += gf_jpeg_unstuff(&next, bytes + size, bytes + kept);
        cut_interval(self, start, kept, interval);
        const int expected =
            interval + 1 < intervals ? FIRST_RESTART + (int)(interval % 8) : END_OF_IMAGE;
        if (take_marker(&next, bytes + size) != expected)
            return gf_decline(error, "a marker is missing or out of place");
    }
    self->pieces[self->count] = (gf_piece){.start = (unsigned)kept * 8, .opener = self->count};
    *scan_size = (size_t)(next - bytes) - 2;
    return true;
}

bool gf_cl_prepare_scan(gf_cl_picture *picture, const gf_scan_source *source, size_t *scan_size,
                        gf_error *error)
{
    const gf_jpeg_frame *frame = source->frame;
    const gf_jpeg_geometry geometry = gf_jpeg_geometry_of(frame);
    const size_t interval_blocks =
        frame->restart_interval ? (size_t)frame->restart_interval * (size_t)geometry.mcu_blocks
                                : geometry.blocks;
    const size_t intervals = gf_divide_up(geometry.blocks, interval_blocks);
    const size_t flat_bytes = flat_piece_bytes(frame);
    const size_t shortest = flat_bytes ? gf_min_size(flat_bytes, PIECE_BYTES) : PIECE_BYTES;
    const size_t most_pieces =
        gf_min_size(intervals, source->size / 2 + 1) + source->size / shortest + 1;
    const size_t tables_size =
        gf_round_up((size_t)frame->components * sizeof(gf_decoding_tables), SLACK);
    const size_t far_end = gf_round_up(source->size, SLACK) + SLACK;
    if (!gf_cl_pin_transfer(picture, far_end + most_pieces * sizeof(gf_piece) + tables_size,
                            error) ||
        !source->copy(source->context, picture->transfer.mapped, error))
        return false;

    uint8_t *bytes = picture->transfer.mapped;
    cutter self = {bytes, (gf_piece *)(bytes + far_end), 0, flat_bytes};
    if (!cut_scan(&self, bytes, source->size, (unsigned)intervals, scan_size, error))
        return false;

    /* What followed the scan in the file, which may be a whole video, stays behind. */
    const size_t kept = self.pieces[self.count].start / 8;
    const size_t pieces_at = gf_round_up(kept, SLACK) + SLACK;
    const size_t tables_at = pieces_at + (self.count + 1) * sizeof(gf_piece);
    memset(bytes + kept, 0, pieces_at - kept);
    memmove(bytes + pieces_at, self.pieces, tables_at - pieces_at);
    build_tables(frame, (gf_decoding_tables *)(bytes + tables_at));
    picture->upload_size = tables_at + tables_size;
    picture->planes = gf_planes_of(frame);
    picture->record = (gf_scan_record){.pieces_at = (unsigned)pieces_at,
                                       .tables_at = (unsigned)tables_at,
                                       .pieces = self.count,
                                       .blocks = (unsigned)geometry.blocks,
                                       .interval_blocks = (unsigned)interval_blocks,
                                       .luma_blocks = (unsigned)geometry.luma_blocks,
                                       .mcu_blocks = (unsigned)geometry.mcu_blocks,
                                       .table_period = (unsigned)gf_jpeg_table_period(frame)};
    return true;
}
