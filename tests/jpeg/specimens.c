#include "specimens.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <jpeglib.h>

#include "support/testing.h"

static int level_at(specimen_content content, const gf_layout *layout, int x, int y, int channel,
                    uint64_t *seed)
{
    const bool is_pole = content == SKY_WITH_POLES && x % 509 < 3;
    if (content == NOISE || is_pole)
        return random_int(seed, 0, 255);
    if (content == BLACK_AND_WHITE)
        return 255 * ((x / 8 + y / 8) % 3 ? random_int(seed, 0, 1) : x / 8 % 2);
    if (content == FLAT)
        return 40 + 70 * channel;
    if (content != PHOTO_LIKE && y < layout->height * 3 / 4)
        return 255;
    const double waves = sin(x * 0.031 * (channel + 1) + y * 0.017) * cos(y * 0.043 + channel);
    return (int)(118 + 90 * waves) + (x / 37 + y / 29) % 2 * 20 + random_int(seed, 0, 9);
}

gf_image paint(specimen_content content, int width, int height, int channels, uint64_t *seed)
{
    const gf_layout layout = {width, height, channels, false, GF_U8};
    gf_image image;
    gf_error error;
    assert_succeeds(gf_image_allocate(&image, &layout, &error), &error);
    for (int y = 0; y < height; y++)
        for (int i = 0; i < width * channels; i++)
            gf_image_row(&image, y)[i] =
                (uint8_t)level_at(content, &layout, i / channels, y, i % channels, seed);
    return image;
}

static void begin_encoding(struct jpeg_compress_struct *codec, const gf_layout *layout, int across,
                           int down)
{
    jpeg_create_compress(codec);
    codec->image_width = (JDIMENSION)layout->width;
    codec->image_height = (JDIMENSION)layout->height;
    codec->input_components = layout->channels;
    codec->in_color_space = layout->channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
    jpeg_set_defaults(codec);
    codec->comp_info[0].h_samp_factor = across;
    codec->comp_info[0].v_samp_factor = down;
}

static gf_bytes finish_encoding(struct jpeg_compress_struct *codec, const gf_image *image)
{
    unsigned char *data = NULL;
    unsigned long size = 0;
    jpeg_mem_dest(codec, &data, &size);
    jpeg_start_compress(codec, TRUE);
    for (int y = 0; y < image->layout.height; y++)
        jpeg_write_scanlines(codec, &(JSAMPROW){gf_image_row(image, y)}, 1);
    jpeg_finish_compress(codec);
    jpeg_destroy_compress(codec);
    return (gf_bytes){data, size, size};
}

gf_bytes libjpeg_encode(const gf_image *image, specimen_coding coding)
{
    struct jpeg_error_mgr errors;
    struct jpeg_compress_struct codec = {.err = jpeg_std_error(&errors)};
    begin_encoding(&codec, &image->layout, coding.blocks_across, coding.blocks_down);
    jpeg_set_quality(&codec, coding.quality, TRUE);
    codec.optimize_coding = coding.codes != STANDARD_CODES;
    for (int c = 0; coding.codes == SHARED_CODES && c < codec.num_components; c++)
        codec.comp_info[c].dc_tbl_no = codec.comp_info[c].ac_tbl_no = 0;
    codec.restart_interval = (unsigned)coding.restart_interval;
    return finish_encoding(&codec, image);
}

static JHUFF_TBL *copy_codes(struct jpeg_compress_struct *codec, const gf_huffman_table *table)
{
    JHUFF_TBL *copy = jpeg_alloc_huff_table((j_common_ptr)codec);
    memcpy(copy->bits + 1, table->counts, sizeof table->counts);
    memcpy(copy->huffval, table->symbols, sizeof table->symbols);
    return copy;
}

gf_bytes libjpeg_encode_frame(const gf_image *image, const gf_jpeg_frame *frame)
{
    struct jpeg_error_mgr errors;
    struct jpeg_compress_struct codec = {.err = jpeg_std_error(&errors)};
    begin_encoding(&codec, &image->layout, frame->blocks_across, frame->blocks_down);
    for (int c = 0; c < frame->components; c++) {
        unsigned quantisers[DCTSIZE2];
        for (int i = 0; i < DCTSIZE2; i++)
            quantisers[i] = frame->tables[c].quantisers[i];
        jpeg_add_quant_table(&codec, c, quantisers, 100, TRUE);
        codec.dc_huff_tbl_ptrs[c] = copy_codes(&codec, &frame->tables[c].dc);
        codec.ac_huff_tbl_ptrs[c] = copy_codes(&codec, &frame->tables[c].ac);
        jpeg_component_info *component = &codec.comp_info[c];
        component->quant_tbl_no = component->dc_tbl_no = component->ac_tbl_no = c;
    }
    return finish_encoding(&codec, image);
}

gf_image libjpeg_decode(const gf_bytes *file)
{
    struct jpeg_error_mgr errors;
    struct jpeg_decompress_struct codec = {.err = jpeg_std_error(&errors)};
    jpeg_create_decompress(&codec);
    jpeg_mem_src(&codec, file->data, file->size);
    jpeg_read_header(&codec, TRUE);
    jpeg_start_decompress(&codec);
    const gf_layout layout = {(int)codec.output_width, (int)codec.output_height,
                              codec.output_components, false, GF_U8};
    gf_image image;
    gf_error error;
    assert_succeeds(gf_image_allocate(&image, &layout, &error), &error);
    for (int y = 0; y < layout.height; y++)
        jpeg_read_scanlines(&codec, &(JSAMPROW){gf_image_row(&image, y)}, 1);
    jpeg_finish_decompress(&codec);
    assert_int_equal(errors.num_warnings, 0);
    jpeg_destroy_decompress(&codec);
    return image;
}

size_t find_segment(const gf_bytes *file, int marker)
{
    size_t at = 2;
    while (file->data[at + 1] != marker)
        at += 2 + 256U * file->data[at + 2] + file->data[at + 3];
    return at;
}

size_t find_scan(const gf_bytes *file)
{
    const size_t header = find_segment(file, 0xDA);
    return header + 2 + file->data[header + 3];
}
