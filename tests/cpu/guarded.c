#include "cpu/guarded.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/integers.h"
#include "support/testing.h"

enum {
    UNTOUCHED = 0xA5,
    WATCHED = 256, /* bytes at the end of a row that has no guard */
};

guarded guarded_create(uint64_t *seed, const gf_pass *pass, gf_sample sample, int rows)
{
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    const size_t row_size = (size_t)pass->width * (size_t)pass->channels * gf_sample_size(sample);
    const size_t open = gf_round_up(row_size + WATCHED, page);
    const size_t pitch = open + page;
    const size_t mapped = page + pitch * (size_t)rows;
    uint8_t *memory = mmap(NULL, mapped, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_true(memory != MAP_FAILED);
    for (size_t y = 0; y < (size_t)rows; y++) {
        assert_int_equal(mprotect(memory + page + y * pitch, open, PROT_READ | PROT_WRITE), 0);
        memset(memory + page + y * pitch, UNTOUCHED, open);
    }
    const bool guards_end = random_int(seed, 0, 2) > 0;
    const size_t start = page + (guards_end ? open - row_size : 0);
    gf_surface surface = {memory, (ptrdiff_t)start, (ptrdiff_t)pitch, sample,
                          rows,   pass->width,      pass->channels,   0};
    if (random_int(seed, 0, 1)) {
        surface.offset += (rows - 1) * surface.pitch;
        surface.pitch = -surface.pitch;
    }
    return (guarded){surface, mapped, guards_end ? -WATCHED : (ptrdiff_t)row_size};
}

void guarded_free(const guarded *rows)
{
    uint8_t expected[WATCHED];
    memset(expected, UNTOUCHED, sizeof expected);
    const gf_surface *surface = &rows->surface;
    for (int y = 0; y < surface->rows; y++) {
        const uint8_t *row = (uint8_t *)surface->memory + surface->offset + y * surface->pitch;
        assert_int_equal(memcmp(row + rows->watched, expected, WATCHED), 0);
    }
    assert_int_equal(munmap(surface->memory, rows->mapped), 0);
}
