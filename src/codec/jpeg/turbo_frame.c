#include "codec/jpeg/turbo_frame.h"

#include "base/integers.h"
#include "codec/jpeg/jpeg.h"
#include "codec/jpeg/scan/huffman.h"
#include "jpeg/arithmetic.h"

enum {
    /* Up to this width, libjpeg repeats halved colour instead of interpolating it. */
    TOO_NARROW_TO_INTERPOLATE = 4,
};

static size_t count_symbols(const JHUFF_TBL *table)
{
    size_t count = 0;
    for (int length = 1; length <= GF_LONGEST_CODE; length++)
        count += table->bits[length];
    return count;
}

/* libjpeg judges a table only when it starts on the scan. */
static bool take_huffman_table(JHUFF_TBL *const *slots, int slot, bool ac, gf_huffman_table *table)
{
    const JHUFF_TBL *source = slot < NUM_HUFF_TBLS ? slots[slot] : NULL;
    if (!source)
        return false;
    memcpy(table->counts, source->bits + 1, sizeof table->counts);
    memcpy(table->symbols, source->huffval,
           gf_min_size(count_symbols(source), sizeof table->symbols));
    return gf_huffman_table_is_usable(table, ac);
}

static bool take_huffman_tables(const jpeg_component_info *component, JHUFF_TBL *const *dc,
                                JHUFF_TBL *const *ac, gf_jpeg_tables *tables)
{
    return take_huffman_table(dc, component->dc_tbl_no, false, &tables->dc) &&
           take_huffman_table(ac, component->ac_tbl_no, true, &tables->ac);
}

static bool take_quantisers(const jpeg_component_info *component, JQUANT_TBL *const *slots,
                            gf_jpeg_tables *tables)
{
    const int slot = component->quant_tbl_no;
    if (slot >= NUM_QUANT_TBLS || !slots[slot])
        return false;
    for (int i = 0; i < DCTSIZE2; i++)
        tables->quantisers[i] = slots[slot]->quantval[i];
    return true;
}

/* A lone component is coded block by block, whatever its sampling factors. */
static bool take_sampling(J_COLOR_SPACE space, const jpeg_component_info *components,
                          gf_jpeg_frame *frame)
{
    frame->components = frame->blocks_across = frame->blocks_down = 1;
    if (space != JCS_YCbCr)
        return space == JCS_GRAYSCALE;
    frame->components = 3;
    frame->blocks_across = components[0].h_samp_factor;
    frame->blocks_down = components[0].v_samp_factor;
    for (int c = 1; c < 3; c++)
        if (components[c].h_samp_factor != 1 || components[c].v_samp_factor != 1)
            return false;
    return frame->blocks_across <= 2 && frame->blocks_down <= 2;
}

/* A scan's header ends in two bytes for each component, and three more. */
static bool keeps_component_order(const struct jpeg_decompress_struct *codec, gf_span header)
{
    const uint8_t *listed = header.data + header.size - 3 - 2 * (size_t)codec->num_components;
    for (int c = 0; c < codec->num_components; c++, listed += 2)
        if (*listed != codec->comp_info[c].component_id)
            return false;
    return true;
}

bool gf_turbo_frame_read(const struct jpeg_decompress_struct *codec, gf_jpeg_frame *frame)
{
    *frame = (gf_jpeg_frame){.width = (int)codec->image_width,
                             .height = (int)codec->image_height,
                             .restart_interval = (int)codec->restart_interval};
    if (codec->arith_code || !take_sampling(codec->jpeg_color_space, codec->comp_info, frame) ||
        (frame->blocks_across == 2 && frame->width <= TOO_NARROW_TO_INTERPOLATE))
        return false;
    for (int c = 0; c < frame->components; c++)
        if (!take_quantisers(&codec->comp_info[c], codec->quant_tbl_ptrs, &frame->tables[c]))
            return false;
    return true;
}

bool gf_turbo_scan_read(struct jpeg_decompress_struct *codec, gf_span header, gf_jpeg_frame *frame)
{
    if (jpeg_has_multiple_scans(codec) || !keeps_component_order(codec, header))
        return false;
    for (int c = 0; c < frame->components; c++)
        if (!take_huffman_tables(&codec->comp_info[c], codec->dc_huff_tbl_ptrs,
                                 codec->ac_huff_tbl_ptrs, &frame->tables[c]))
            return false;
    return true;
}

bool gf_turbo_frame_to_write(const struct jpeg_compress_struct *codec, gf_jpeg_frame *frame)
{
    *frame = (gf_jpeg_frame){.width = (int)codec->image_width, .height = (int)codec->image_height};
    if (codec->scan_info || codec->optimize_coding ||
        !take_sampling(codec->jpeg_color_space, codec->comp_info, frame))
        return false;
    for (int c = 0; c < frame->components; c++) {
        const jpeg_component_info *component = &codec->comp_info[c];
        if (!take_quantisers(component, codec->quant_tbl_ptrs, &frame->tables[c]) ||
            !take_huffman_tables(component, codec->dc_huff_tbl_ptrs, codec->ac_huff_tbl_ptrs,
                                 &frame->tables[c]))
            return false;
        /* Larger ones are not baseline. */
        for (int i = 0; i < DCTSIZE2; i++)
            if (frame->tables[c].quantisers[i] > UINT8_MAX)
                return false;
    }
    return true;
}

static bool append_quantisers(const struct jpeg_compress_struct *codec, gf_bytes *file,
                              gf_error *error)
{
    static const uint8_t ZIGZAG[] = {GF_JPEG_ZIGZAG};
    bool written[NUM_QUANT_TBLS] = {false};
    for (int c = 0; c < codec->num_components; c++) {
        const uint8_t slot = (uint8_t)codec->comp_info[c].quant_tbl_no;
        uint8_t values[DCTSIZE2];
        for (int i = 0; i < DCTSIZE2; i++)
            values[i] = (uint8_t)codec->quant_tbl_ptrs[slot]->quantval[ZIGZAG[i]];
        if (!written[slot] && !gf_jpeg_append_segment(file, GF_JPEG_DQT, (gf_span){&slot, 1},
                                                      (gf_span){values, sizeof values}, error))
            return false;
        written[slot] = true;
    }
    return true;
}

static bool append_huffman_table(const JHUFF_TBL *table, int class_and_slot, gf_bytes *file,
                                 gf_error *error)
{
    uint8_t head[1 + GF_LONGEST_CODE] = {(uint8_t)class_and_slot};
    memcpy(head + 1, table->bits + 1, GF_LONGEST_CODE);
    return gf_jpeg_append_segment(file, GF_JPEG_DHT, (gf_span){head, sizeof head},
                                  (gf_span){table->huffval, count_symbols(table)}, error);
}

/* libjpeg's defaults have a pair of tables for luma, and one for both colours. */
static bool append_huffman_tables(const struct jpeg_compress_struct *codec, gf_bytes *file,
                                  gf_error *error)
{
    for (int slot = 0; slot < (codec->num_components == 1 ? 1 : 2); slot++)
        if (!append_huffman_table(codec->dc_huff_tbl_ptrs[slot], slot, file, error) ||
            !append_huffman_table(codec->ac_huff_tbl_ptrs[slot], 0x10 | slot, file, error))
            return false;
    return true;
}

bool gf_turbo_append_headers(const struct jpeg_compress_struct *codec, gf_bytes *file,
                             gf_error *error)
{
    const size_t count = (size_t)codec->num_components;
    uint8_t frame[6 + 3 * 3] = {8, [5] = (uint8_t)count}, scan[1 + 2 * 3] = {(uint8_t)count};
    gf_store_be16(frame + 1, codec->image_height);
    gf_store_be16(frame + 3, codec->image_width);
    for (size_t c = 0; c < count; c++) {
        const jpeg_component_info *component = &codec->comp_info[c];
        frame[6 + 3 * c] = scan[1 + 2 * c] = (uint8_t)component->component_id;
        frame[7 + 3 * c] = (uint8_t)(component->h_samp_factor << 4 | component->v_samp_factor);
        frame[8 + 3 * c] = (uint8_t)component->quant_tbl_no;
        scan[2 + 2 * c] = (uint8_t)(component->dc_tbl_no << 4 | component->ac_tbl_no);
    }
    const gf_span every_coefficient = GF_LITERAL("\0\x3F\0");
    return append_quantisers(codec, file, error) &&
           gf_jpeg_append_segment(file, GF_JPEG_SOF0, GF_LITERAL(""),
                                  (gf_span){frame, 6 + 3 * count}, error) &&
           append_huffman_tables(codec, file, error) &&
           gf_jpeg_append_segment(file, GF_JPEG_SOS, (gf_span){scan, 1 + 2 * count},
                                  every_coefficient, error);
}
