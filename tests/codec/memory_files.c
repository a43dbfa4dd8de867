#include "memory_files.h"

#include <sys/mman.h>
#include <unistd.h>

int file_holding(gf_span bytes)
{
    const int file = memfd_create("image", 0);
    assert_true(file >= 0);
    assert_true(bytes.size == 0 || pwrite(file, bytes.data, bytes.size, 0) == (ssize_t)bytes.size);
    return file;
}

gf_bytes content_of(int file)
{
    gf_bytes content = {0};
    gf_error error;
    const size_t size = (size_t)lseek(file, 0, SEEK_END);
    assert_succeeds(gf_bytes_reserve(&content, size, &error), &error);
    assert_int_equal(pread(file, content.data, size, 0), size);
    content.size = size;
    close(file);
    return content;
}

gf_image make_image(int width, int height, int channels, gf_sample sample)
{
    const gf_layout layout = {width, height, channels, channels % 2 == 0, sample};
    gf_image image;
    gf_error error;
    assert_succeeds(gf_image_allocate(&image, &layout, &error), &error);
    uint64_t seed = 1;
    for (int y = 0; y < height; y++) {
        uint8_t *row = gf_image_row(&image, y);
        for (int i = 0; i < width * channels; i++) {
            const int level = i / channels * (y % 3) + y * (i % 5) + random_int(&seed, 0, y % 7);
            if (sample == GF_U8)
                row[i] = (uint8_t)level;
            else if (sample == GF_U16)
                ((uint16_t *)row)[i] = (uint16_t)(level * 131);
            else
                ((float *)row)[i] = (float)level / 64 - 1;
        }
    }
    return image;
}

gf_bytes encode(const gf_image *image, gf_write_options options)
{
    const int file = file_holding(GF_LITERAL(""));
    gf_error error;
    assert_succeeds(gf_save_image(file, image, &options, &error), &error);
    return content_of(file);
}

bool decode(gf_span file, gf_image *image, gf_error *error)
{
    const int descriptor = file_holding(file);
    const bool ok = gf_load_image(descriptor, &(gf_read_options){0}, image, error);
    close(descriptor);
    return ok;
}

void assert_same_image(const gf_image *found, const gf_image *expected)
{
    assert_int_equal(found->layout.width, expected->layout.width);
    assert_int_equal(found->layout.height, expected->layout.height);
    assert_int_equal(found->layout.channels, expected->layout.channels);
    assert_int_equal(found->layout.sample, expected->layout.sample);
    for (int y = 0; y < found->layout.height; y++)
        assert_memory_equal(gf_image_row(found, y), gf_image_row(expected, y),
                            gf_row_size(&found->layout));
}
