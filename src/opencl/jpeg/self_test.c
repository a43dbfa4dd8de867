#include "opencl/jpeg/self_test.h"

#include <string.h>

#include "opencl/cache.h"
#include "opencl/jpeg/codec.h"

enum {
    /* Odd, and short of a whole MCU, for the rules of padding. */
    WIDTH = 51,
    HEIGHT = 37,
};

static const uint8_t end_marker[] = {0xFF, 0xD9};

/* Every symbol, with codes on both sides of GF_QUICK_BITS, in another order for each component. */
static gf_jpeg_tables make_tables(int component)
{
    gf_jpeg_tables tables = {.dc.counts = {[3] = 12},
                             .ac.counts = {[2] = 2, [5] = 14, [8] = 50, [11] = 48, [15] = 48},
                             .ac.symbols = {0x00, 0xF0}};
    for (int i = 0; i < 64; i++)
        tables.quantisers[i] = (uint16_t)(1 + component + i / 8 * 3 + i % 8 * 2);
    for (int i = 0; i < 12; i++)
        tables.dc.symbols[i] = (uint8_t)((i + component) % 12);
    for (int i = 0; i < 160; i++)
        tables.ac.symbols[2 + i] = (uint8_t)(i / 10 * 16 + (i + component) % 10 + 1);
    return tables;
}

bool gf_jpeg_trial_create(int number, gf_jpeg_trial *trial, gf_error *error)
{
    static const uint64_t digests[GF_JPEG_TRIALS][2] = {{0x6DD58FA12226ED5E, 0x0D2531E81739A885},
                                                        {0x328B7E330A7669AE, 0xB8C5EEFBD3783621}};
    *trial = (gf_jpeg_trial){.frame = {WIDTH,
                                       HEIGHT,
                                       3,
                                       1 + number,
                                       1 + number,
                                       0,
                                       {make_tables(0), make_tables(1), make_tables(2)}},
                             .scan_digest = digests[number][0],
                             .pixels_digest = digests[number][1]};
    if (!gf_image_allocate(&trial->image, &(gf_layout){WIDTH, HEIGHT, 3, false, GF_U8}, error))
        return false;
    /* Smooth at the top left, and ever more like noise from there. */
    for (int y = 0; y < HEIGHT; y++)
        for (int i = 0; i < 3 * WIDTH; i++)
            gf_image_row(&trial->image, y)[i] = (uint8_t)(i % 3 * 90 + i * i * y * y / 1024);
    return true;
}

static bool copy_scan(void *context, uint8_t *bytes, gf_error *error)
{
    (void)error;
    const gf_bytes *scan = context;
    memcpy(bytes, scan->data, scan->size);
    memcpy(bytes + scan->size, end_marker, sizeof end_marker);
    return true;
}

static bool differs(gf_error *error)
{
    return gf_fail(error, GF_ERROR_DEVICE, "its JPEG codec DIFFERS from libjpeg-turbo");
}

static bool round_trip(gf_cl_picture *picture, gf_lane *lane, const gf_jpeg_trial *trial,
                       gf_error *error)
{
    gf_cl_queue *queue = gf_cl_queue_of(lane);
    const gf_image *image = &trial->image;
    gf_surface surface;
    const gf_bytes *scan = NULL;
    if (!gf_cl_lay_out(queue, &queue->slots[GF_SLOT_SOURCE],
                       (gf_cl_shape){WIDTH, HEIGHT, 3, GF_U8, 0}, &surface, error) ||
        !gf_cl_write_rows(queue, image, &surface, error) ||
        !gf_cl_picture_encode(picture, lane, &trial->frame, &surface, error) ||
        !(scan = gf_cl_picture_scan(picture, error)))
        return false;
    if (XXH3_64bits(scan->data, scan->size) != trial->scan_digest)
        return differs(error);

    const gf_scan_source source = {.frame = &trial->frame,
                                   .size = scan->size + sizeof end_marker,
                                   .copy = copy_scan,
                                   .context = (void *)scan};
    size_t scan_size = 0;
    if (!gf_cl_picture_index(picture, &source, &scan_size, error) ||
        !gf_cl_picture_decode(picture, lane, &surface, error) ||
        !gf_cl_picture_confirm(picture, lane, error) ||
        !gf_cl_read_rows(queue, &surface, image, error))
        return error->kind == GF_ERROR_INPUT && differs(error);
    return XXH3_64bits(image->pixels, gf_image_size(&image->layout)) == trial->pixels_digest ||
           differs(error);
}

static XXH128_hash_t trust_key(const gf_cl_jpeg *codec)
{
    return gf_cl_cache_key(&codec->device->info, codec->text.data, codec->text.size);
}

bool gf_cl_jpeg_self_test(gf_cl_jpeg *codec, gf_error *error)
{
    gf_cl_picture *picture = gf_cl_picture_open(codec, SIZE_MAX, error);
    gf_lane *lane = picture ? gf_cl_lane_create(codec->device, error) : NULL;
    bool ok = lane != NULL;
    for (int i = 0; ok && i < GF_JPEG_TRIALS; i++) {
        gf_jpeg_trial trial;
        ok = gf_jpeg_trial_create(i, &trial, error) && round_trip(picture, lane, &trial, error);
        gf_image_free(&trial.image);
    }
    if (lane)
        lane->operations->destroy(lane);
    gf_cl_picture_close(picture);
    const char *name = codec->device->info.name;
    if (ok)
        gf_cl_cache_store(trust_key(codec), name, strlen(name));
    else
        gf_cl_cache_remove(trust_key(codec));
    return ok;
}

bool gf_cl_jpeg_is_trusted(const gf_cl_jpeg *codec)
{
    gf_bytes contents = {0};
    const bool trusted = gf_cl_cache_load(trust_key(codec), &contents);
    gf_bytes_free(&contents);
    return trusted;
}
