/* Two things tie a band's codes to the band before: the DCs that its first MCU differs from, and
 * the bit at which it starts. So that MCU is left uncoded, and the other codes unstuffed, until the
 * band is joined on. */
#include "codec/jpeg/scan/encoder.h"

#include <stdalign.h>
#include <stdlib.h>

#include "base/integers.h"
#include "jpeg/stuffing.h"

enum {
    TILE_WIDTH = GF_MCUS_AT_ONCE * 2 * GF_DCT_SIDE,
    TILE_HEIGHT = 2 * GF_DCT_SIDE,
    JOINED_AT_ONCE = 7 << 10,
};

struct gf_jpeg_encoder {
    const gf_jpeg_frame *frame;
    const gf_jpeg_routines *routines;
    gf_jpeg_geometry geometry;
    gf_jpeg_divisors divisors[3];
    int16_t predictions[3]; /* after the bands joined so far */
    gf_bit_writer pending;
    alignas(max_align_t) uint8_t codes[];
};

/* Leads a packed band. The codes of its other MCUs follow. */
typedef struct {
    gf_jpeg_block first_mcu[GF_MOST_MCU_BLOCKS];
    int16_t predictions[3];
    gf_bit_writer last_bits;
} band_head;

/* Some MCUs that lie side by side. */
typedef struct {
    alignas(64) uint8_t planes[3][TILE_HEIGHT][TILE_WIDTH];
    gf_jpeg_block blocks[GF_MCUS_AT_ONCE * GF_MOST_MCU_BLOCKS];
    int width, height; /* of the picture's part in it */
    int mcus;
} tile;

/* The transform leaves eight times the coefficient. With a reciprocal of 16 significant bits,
 * rounded up, the quotient of any number below 2^15 is exact. */
static void find_divisors(const uint16_t *quantisers, gf_jpeg_divisors *divisors)
{
    for (int i = 0; i < GF_DCT_AREA; i++) {
        const unsigned divisor = 8U * quantisers[i];
        const int shift = 31 - __builtin_clz(divisor - 1);
        divisors->half[i] = (uint16_t)(divisor / 2);
        divisors->reciprocal[i] = (uint16_t)(((1U << (16 + shift)) + divisor - 1) / divisor);
        divisors->scale[i] = (uint16_t)(1U << (16 - shift));
    }
}

gf_jpeg_encoder *gf_jpeg_encoder_create(const gf_jpeg_frame *frame,
                                        const gf_jpeg_routines *routines, gf_error *error)
{
    gf_jpeg_encoder *self = calloc(1, sizeof *self + routines->codes_size);
    if (!self) {
        (void)gf_fail_memory(error);
        return NULL;
    }
    self->frame = frame;
    self->routines = routines;
    self->geometry = gf_jpeg_geometry_of(frame);
    for (int c = 0; c < frame->components; c++)
        find_divisors(frame->tables[c].quantisers, &self->divisors[c]);
    routines->prepare_codes(frame, self->codes);
    return self;
}

void gf_jpeg_encoder_free(gf_jpeg_encoder *encoder)
{
    free(encoder);
}

/* The last pixel of each row is repeated to the right. */
static void load_tile(const gf_jpeg_encoder *self, const uint8_t *pixels, ptrdiff_t stride,
                      tile *part)
{
    const size_t channels = self->frame->components == 1 ? 1 : 3;
    const size_t width = (size_t)part->width, padded = gf_round_up(width, GF_SAMPLES_AT_ONCE);
    for (int y = 0; y < part->height; y++, pixels += stride) {
        uint8_t *const planes[3] = {part->planes[0][y], part->planes[1][y], part->planes[2][y]};
        uint8_t copy[3 * TILE_WIDTH];
        if (channels == 1)
            memcpy(planes[0], pixels, width);
        else
            self->routines->from_rgb(width == padded ? pixels : memcpy(copy, pixels, 3 * width),
                                     padded, planes);
        for (size_t c = 0; width < padded && c < channels; c++)
            memset(planes[c] + width, planes[c][width - 1], padded - width);
    }
}

/* Below the picture, its last row is repeated until it can be downsampled, and then that result. */
static void transform_tile(const gf_jpeg_encoder *self, tile *part)
{
    const int across = self->frame->blocks_across, down = self->frame->blocks_down;
    const int last = part->height - 1, mcu_blocks = self->geometry.mcu_blocks;
    const uint8_t *rows[TILE_HEIGHT];
    for (int y = 0; y < down * GF_DCT_SIDE; y++)
        rows[y] = part->planes[0][gf_min(y, last)];
    for (ptrdiff_t row = 0; row < down; row++)
        self->routines->forward_dct(
            rows + row * GF_DCT_SIDE, 1, 1, &self->divisors[0],
            (gf_block_row){part->blocks + row * across, part->mcus * across, across, mcu_blocks});
    for (int c = 1; c < self->frame->components; c++) {
        for (int y = 0; y < down * GF_DCT_SIDE; y++)
            rows[y] = part->planes[c][y <= last ? y : gf_min(last - last % down + y % down, last)];
        self->routines->forward_dct(
            rows, across, down, &self->divisors[c],
            (gf_block_row){part->blocks + self->geometry.luma_blocks + c - 1, part->mcus, 1,
                           mcu_blocks});
    }
}

/* A block that lies wholly outside the picture repeats the DC before it, and has nothing else. */
static void clear_dummy_blocks(const gf_jpeg_encoder *self, tile *part)
{
    const int across = self->frame->blocks_across;
    const bool cut_below = part->height <= (self->frame->blocks_down - 1) * GF_DCT_SIDE;
    for (int mcu = cut_below ? 0 : part->mcus - 1; mcu < part->mcus; mcu++)
        for (int b = 1; b < self->geometry.luma_blocks; b++) {
            gf_jpeg_block *block = &part->blocks[mcu * self->geometry.mcu_blocks + b];
            if ((mcu * across + b % across) * GF_DCT_SIDE >= part->width ||
                b / across * GF_DCT_SIDE >= part->height) {
                memset(block, 0, sizeof *block);
                block[0][0] = block[-1][0];
            }
        }
}

static void subtract_predictions(const gf_jpeg_encoder *self, gf_jpeg_block *blocks, int mcus,
                                 int16_t predictions[3])
{
    const int luma_blocks = self->geometry.luma_blocks, mcu_blocks = self->geometry.mcu_blocks;
    for (int c = 0; c < self->frame->components; c++) {
        const int first = c ? luma_blocks + c - 1 : 0, end = luma_blocks + c;
        int16_t prediction = predictions[c];
        for (int mcu = 0; mcu < mcus; mcu++)
            for (int b = first; b < end; b++) {
                int16_t *dc = blocks[mcu * mcu_blocks + b];
                const int16_t value = *dc;
                *dc = (int16_t)(value - prediction);
                prediction = value;
            }
        predictions[c] = prediction;
    }
}

static bool code_tile(const gf_jpeg_encoder *self, tile *part, bool first, band_head *head,
                      gf_bytes *packed, gf_error *error)
{
    const int mcu_blocks = self->geometry.mcu_blocks, skipped = first ? mcu_blocks : 0;
    transform_tile(self, part);
    clear_dummy_blocks(self, part);
    if (first)
        memcpy(head->first_mcu, part->blocks, (size_t)mcu_blocks * sizeof *part->blocks);
    subtract_predictions(self, part->blocks, part->mcus, head->predictions);
    if (!gf_bytes_reserve(packed, GF_COUNT_OF(part->blocks) * GF_BLOCK_ROOM, error))
        return false;
    head->last_bits.next = packed->data + packed->size;
    self->routines->put_blocks(self->codes, part->blocks[skipped],
                               part->mcus * mcu_blocks - skipped, &head->last_bits);
    packed->size = (size_t)(head->last_bits.next - packed->data);
    return true;
}

bool gf_jpeg_encoder_pack(const gf_jpeg_encoder *encoder, const gf_image *band, gf_bytes *packed,
                          gf_error *error)
{
    const gf_jpeg_frame *frame = encoder->frame;
    const int mcu_width = frame->blocks_across * GF_DCT_SIDE;
    const int mcu_height = frame->blocks_down * GF_DCT_SIDE;
    band_head head = {0};
    if (!gf_bytes_append(packed, &head, sizeof head, error))
        return false;
    tile part;
    for (int y = 0; y < band->layout.height; y += mcu_height)
        for (int x = 0; x < frame->width; x += GF_MCUS_AT_ONCE * mcu_width) {
            part.width = gf_min(GF_MCUS_AT_ONCE * mcu_width, frame->width - x);
            part.height = gf_min(mcu_height, band->layout.height - y);
            part.mcus = (part.width + mcu_width - 1) / mcu_width;
            load_tile(encoder, gf_image_row(band, y) + (ptrdiff_t)x * frame->components,
                      band->stride, &part);
            if (!code_tile(encoder, &part, x + y == 0, &head, packed, error))
                return false;
        }
    memcpy(packed->data, &head, sizeof head);
    return true;
}

/* Moves the whole bytes that have been put in `buffer` to the scan. */
static bool stuff(gf_jpeg_encoder *self, uint8_t *buffer, gf_bytes *scan, gf_error *error)
{
    const size_t size = (size_t)(self->pending.next - buffer);
    self->pending.next = NULL;
    if (!gf_bytes_reserve(scan, 2 * size + 1, error))
        return false;
    scan->size += gf_jpeg_stuff(buffer, size, scan->data + scan->size);
    return true;
}

static void put_bytes(gf_bit_writer *writer, gf_span bytes)
{
    gf_bit_writer local = *writer;
    size_t i = 0;
    for (; i + 8 <= bytes.size; i += 7) {
        uint64_t word;
        memcpy(&word, bytes.data + i, sizeof word);
        gf_put_bits(&local, be64toh(word) >> 8, 56);
    }
    for (; i < bytes.size; i++)
        gf_put_bits(&local, bytes.data[i], 8);
    *writer = local;
}

bool gf_jpeg_encoder_join(gf_jpeg_encoder *encoder, gf_span packed, gf_bytes *scan, gf_error *error)
{
    uint8_t buffer[GF_MOST_MCU_BLOCKS * GF_BLOCK_ROOM + JOINED_AT_ONCE + 16];
    gf_bit_writer *writer = &encoder->pending;
    band_head head;
    memcpy(&head, packed.data, sizeof head);
    subtract_predictions(encoder, head.first_mcu, 1, encoder->predictions);
    memcpy(encoder->predictions, head.predictions, sizeof head.predictions);
    writer->next = buffer;
    encoder->routines->put_blocks(encoder->codes, head.first_mcu[0], encoder->geometry.mcu_blocks,
                                  writer);
    for (packed = gf_span_after(packed, sizeof head); packed.size;
         packed = gf_span_after(packed, JOINED_AT_ONCE)) {
        put_bytes(writer, gf_span_first(packed, JOINED_AT_ONCE));
        if (!stuff(encoder, buffer, scan, error))
            return false;
        writer->next = buffer;
    }
    const unsigned count = head.last_bits.count;
    gf_put_bits(writer, head.last_bits.bits & ((1U << count) - 1), count);
    return stuff(encoder, buffer, scan, error);
}

/* Ones fill the last byte. */
bool gf_jpeg_encoder_finish(gf_jpeg_encoder *encoder, gf_bytes *scan, gf_error *error)
{
    uint8_t buffer[8];
    encoder->pending.next = buffer;
    gf_put_bits(&encoder->pending, 0x7F, 7);
    return stuff(encoder, buffer, scan, error);
}
