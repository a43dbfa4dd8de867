#include "golden/report_pictures.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/integers.h"

typedef struct {
    size_t until;   /* bytes of pictures on the page */
    int exact_side; /* an image no larger is shown whole and exactly */
    int whole_side;
    int close_up_side;
} picture_size;

static const picture_size sizes[] = {
    {(size_t)16 << 20, 1024, 1024, 128},
    {(size_t)96 << 20, 64, 256, 40},
};

static bool read_back(int descriptor, gf_bytes *file, gf_error *error)
{
    const off_t size = lseek(descriptor, 0, SEEK_END);
    if (size > 0 && !gf_bytes_reserve(file, (size_t)size, error))
        return false;
    if (size <= 0 || pread(descriptor, file->data, (size_t)size, 0) != size)
        return gf_fail(error, GF_ERROR_IO, "%s", strerror(errno));
    file->size = (size_t)size;
    return true;
}

static bool encode(const gf_image *picture, gf_encoded_picture *encoded, gf_error *error)
{
    const int descriptor = memfd_create("picture", MFD_CLOEXEC);
    if (descriptor < 0)
        return gf_fail(error, GF_ERROR_IO, "%s", strerror(errno));
    const gf_write_options options = {.format = encoded->format, .quality = 80, .compression = 3};
    const bool done = gf_save_image(descriptor, picture, &options, error) &&
                      read_back(descriptor, &encoded->file, error);
    close(descriptor);
    return done;
}

static bool draw_layer(const gf_picture_subject *subject, gf_picture_layer layer, bool exact,
                       gf_picture_set *set, gf_error *error)
{
    const gf_image *image = layer == GF_LAYER_GOLDEN ? subject->golden : subject->result;
    gf_image picture;
    if (!(layer == GF_LAYER_DIFFERENCE
              ? gf_draw_difference(subject->golden, subject->result, subject->tolerance, set->view,
                                   &picture, error)
              : gf_draw_view(image, set->view, &picture, error)))
        return false;
    const bool fills_view = !image->layout.has_alpha && image->layout.width == set->view.width &&
                            image->layout.height == set->view.height;
    const bool may_lose = !exact && layer != GF_LAYER_DIFFERENCE && fills_view;
    set->layers[layer].format = may_lose ? GF_FORMAT_JPEG : GF_FORMAT_PNG;
    const bool encoded = encode(&picture, &set->layers[layer], error);
    gf_image_free(&picture);
    return encoded;
}

static bool draw_set(const gf_picture_subject *subject, gf_view view, bool exact,
                     gf_picture_set *set, gf_error *error)
{
    set->view = view;
    for (gf_picture_layer layer = 0; layer < GF_LAYER_COUNT; layer++)
        if ((subject->golden || layer == GF_LAYER_RESULT) &&
            !draw_layer(subject, layer, exact, set, error))
            return false;
    return true;
}

static bool draw_size(const gf_picture_subject *subject, const picture_size *size,
                      gf_report_pictures *pictures, gf_error *error)
{
    const gf_image *other = subject->golden ? subject->golden : subject->result;
    const gf_view whole = gf_whole_view(&subject->result->layout, &other->layout, size->whole_side);
    const bool exact = gf_max(whole.width, whole.height) <= size->exact_side;
    if (!draw_set(subject, whole, exact, &pictures->whole, error))
        return false;
    const gf_difference *difference = subject->difference;
    if (exact || !difference->comparable)
        return true;
    const gf_view close =
        gf_close_view(whole, difference->worst_x, difference->worst_y, size->close_up_side);
    return draw_set(subject, close, true, &pictures->close_up, error);
}

size_t gf_report_pictures_memory(void)
{
    /* A drawing, and every layer's file, which for noise is as large as its RGBA pixels. */
    const size_t side = (size_t)sizes[0].whole_side;
    return (1 + GF_LAYER_COUNT) * side * side * 4;
}

bool gf_report_pictures_make(const gf_picture_subject *subject, size_t spent,
                             gf_report_pictures **pictures, gf_error *error)
{
    for (size_t i = 0; i < GF_COUNT_OF(sizes); i++) {
        if (spent >= sizes[i].until)
            continue;
        if (!(*pictures = calloc(1, sizeof **pictures)))
            return gf_fail_memory(error);
        if (!draw_size(subject, &sizes[i], *pictures, error))
            return false;
        pictures = &(*pictures)->smaller;
    }
    return true;
}

static size_t bytes_of(const gf_report_pictures *pictures)
{
    size_t bytes = 0;
    for (gf_picture_layer layer = 0; layer < GF_LAYER_COUNT; layer++)
        bytes +=
            pictures->whole.layers[layer].file.size + pictures->close_up.layers[layer].file.size;
    return bytes;
}

/* Frees the first size, and returns the rest. */
static gf_report_pictures *drop_largest(gf_report_pictures *pictures)
{
    gf_report_pictures *rest = pictures->smaller;
    for (gf_picture_layer layer = 0; layer < GF_LAYER_COUNT; layer++) {
        gf_bytes_free(&pictures->whole.layers[layer].file);
        gf_bytes_free(&pictures->close_up.layers[layer].file);
    }
    free(pictures);
    return rest;
}

size_t gf_report_pictures_settle(gf_report_pictures **pictures, size_t spent)
{
    /* The list always ends with the smallest size, so its length says which size heads it. */
    size_t head = GF_COUNT_OF(sizes);
    for (const gf_report_pictures *size = *pictures; size; size = size->smaller)
        head--;
    for (; *pictures && spent >= sizes[head].until; head++)
        *pictures = drop_largest(*pictures);
    if (!*pictures)
        return 0;
    gf_report_pictures_free((*pictures)->smaller);
    (*pictures)->smaller = NULL;
    return bytes_of(*pictures);
}

void gf_report_pictures_free(gf_report_pictures *pictures)
{
    while (pictures)
        pictures = drop_largest(pictures);
}
