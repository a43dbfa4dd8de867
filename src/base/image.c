#include "base/image.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "base/integers.h"

enum {
    CACHE_LINE = 64,
    HUGE_PAGE = 2 << 20,
};

void *gf_allocate_pixels(size_t size, gf_error *error)
{
    /* Faulting in a photo 4 KiB at a time takes longer than sharpening it. */
    const bool huge = size >= (size_t)4 * HUGE_PAGE;
    void *memory = NULL;
    if (posix_memalign(&memory, huge ? HUGE_PAGE : CACHE_LINE, size ? size : 1) != 0) {
        gf_error_set(error, GF_ERROR_MEMORY, "out of memory (%zu MiB more were needed)",
                     (size >> 20) + 1);
        return NULL;
    }
    if (huge)
        madvise(memory, size, MADV_HUGEPAGE);
    return memory;
}

bool gf_image_allocate(gf_image *image, const gf_layout *layout, gf_error *error)
{
    const size_t row_size = gf_row_size(layout);
    size_t size = 0;
    if (__builtin_mul_overflow(row_size, (size_t)layout->height, &size))
        return gf_fail_memory(error);
    *image = (gf_image){*layout, gf_allocate_pixels(size, error), (ptrdiff_t)row_size};
    return image->pixels != NULL;
}

void gf_image_free(gf_image *image)
{
    free(image->pixels);
    image->pixels = NULL;
}

void gf_image_copy(const gf_image *from, const gf_image *to)
{
    for (int y = 0; y < from->layout.height; y++)
        memcpy(gf_image_row(to, y), gf_image_row(from, y), gf_row_size(&from->layout));
}

bool gf_cut_rectangle(gf_rectangle *area, int width, int height)
{
    const int left = gf_max(area->x, 0);
    const int top = gf_max(area->y, 0);
    *area = (gf_rectangle){left, top, gf_min(area->x + area->width, width) - left,
                           gf_min(area->y + area->height, height) - top};
    return area->width > 0 && area->height > 0;
}

bool gf_check_image_size(double width, double height, gf_error *error)
{
    return (width >= 1 && height >= 1 && width <= GF_MAX_SIDE && height <= GF_MAX_SIDE &&
            width * height <= GF_MAX_PIXELS) ||
           gf_fail(error, GF_ERROR_LIMIT, "an image of %.0f x %.0f pixels cannot be filtered",
                   width, height);
}
