#include "api/buffer.h"

#include "api/call.h"

_Static_assert((int)GFILTER_U8 == GF_U8 && (int)GFILTER_U16 == GF_U16 && (int)GFILTER_F32 == GF_F32,
               "sample types are converted by a cast");

const gf_rectangle *gf_rectangles(const gfilter_rectangle *rectangles)
{
    _Static_assert(sizeof *rectangles == sizeof(gf_rectangle), "both are x, y, width and height");
    return (const gf_rectangle *)rectangles;
}

bool gf_check_given_size(int width, int height, gf_error *error)
{
    if (width < 1 || height < 1)
        return gf_fail(error, GF_ERROR_ARGUMENT, "the size %d x %d is empty", width, height);
    if (width > GF_MAX_SIDE || height > GF_MAX_SIDE || (int64_t)width * height > GF_MAX_PIXELS)
        return gf_fail(error, GF_ERROR_LIMIT,
                       "%d x %d is too large: the limits are %d pixels a side and %u in all", width,
                       height, GF_MAX_SIDE, GF_MAX_PIXELS);
    return true;
}

static bool check_shape(const gfilter_image *image, gf_error *error)
{
    if (!gf_check_given_size(image->width, image->height, error))
        return false;
    if (image->channels < 1 || image->channels > 4)
        return gf_fail(error, GF_ERROR_ARGUMENT, "channels is %d, not 1 to 4", image->channels);
    if ((unsigned)image->sample > GFILTER_F32)
        return gf_fail(error, GF_ERROR_ARGUMENT, "sample is not GFILTER_U8, _U16 or _F32");
    return gf_require(image->pixels, error);
}

static bool read_image(const gfilter_image *image, gf_image *view, gf_error *error)
{
    gfilter_image given;
    if (!gf_require(image, error) || !gf_read_structure(image, &given, gfilter_image, error) ||
        !check_shape(&given, error))
        return false;
    const gf_layout layout = {given.width, given.height, given.channels, given.channels % 2 == 0,
                              (gf_sample)given.sample};
    const ptrdiff_t row_size = (ptrdiff_t)gf_row_size(&layout);
    const ptrdiff_t widest = PTRDIFF_MAX / given.height;
    *view = (gf_image){layout, given.pixels, given.stride ? given.stride : row_size};
    if ((view->stride < row_size && view->stride > -row_size) || view->stride > widest ||
        view->stride < -widest)
        return gf_fail(error, GF_ERROR_ARGUMENT, "a stride of %td bytes does not suit rows of %td",
                       view->stride, row_size);
    return true;
}

static bool read_named_image(const gfilter_image *image, const char *name, gf_image *view,
                             gf_error *error)
{
    if (read_image(image, view, error))
        return true;
    gf_error_prefix(error, "%s", name);
    return false;
}

static bool is_usable(const gf_image *image)
{
    const uintptr_t addresses = (uintptr_t)image->pixels | (uintptr_t)image->stride;
    return image->stride > 0 && addresses % gf_sample_size(image->layout.sample) == 0;
}

static uintptr_t end_of(const gf_image *usable)
{
    return (uintptr_t)gf_image_row(usable, usable->layout.height - 1) +
           gf_row_size(&usable->layout);
}

static bool has_stand_in(const gf_buffer *buffer)
{
    return buffer->usable.pixels && buffer->usable.pixels != buffer->callers.pixels;
}

bool gf_buffer_for_reading(gf_buffer *buffer, const gfilter_image *image, const char *name,
                           gf_error *error)
{
    if (!read_named_image(image, name, &buffer->callers, error))
        return false;
    if (is_usable(&buffer->callers)) {
        buffer->usable = buffer->callers;
        return true;
    }
    if (!gf_image_allocate(&buffer->usable, &buffer->callers.layout, error))
        return false;
    gf_image_copy(&buffer->callers, &buffer->usable);
    return true;
}

bool gf_buffer_for_writing(gf_buffer *buffer, const gfilter_image *image, const gf_buffer *input,
                           gf_error *error)
{
    if (!read_named_image(image, "output", &buffer->callers, error))
        return false;
    const gf_layout *to = &buffer->callers.layout;
    /* An input that has a stand-in may overlap too, and must survive a failure as well. */
    const bool apart = is_usable(&buffer->callers) && !has_stand_in(input) &&
                       (end_of(&buffer->callers) <= (uintptr_t)input->callers.pixels ||
                        end_of(&input->callers) <= (uintptr_t)buffer->callers.pixels);
    if (!apart)
        return gf_image_allocate(&buffer->usable, to, error);
    buffer->usable = buffer->callers;
    return true;
}

void gf_buffer_commit(const gf_buffer *buffer)
{
    if (has_stand_in(buffer))
        gf_image_copy(&buffer->usable, &buffer->callers);
}

void gf_buffer_release(gf_buffer *buffer)
{
    if (has_stand_in(buffer))
        gf_image_free(&buffer->usable);
}
