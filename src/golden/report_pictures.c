#include "golden/report_pictures.h"

#include <errno.h>
#include <fcntl.h>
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

/* Exact pictures of any size may fill the first of those. If they compress as screenshots do, to a
 * byte a pixel for all layers together, they may go on until here. */
static const size_t exact_screenshots_until = (size_t)64 << 20;

/* Browsers give up on pictures that are much larger. */
static bool may_be_shown_exactly(int width, int height)
{
    return gf_max(width, height) < 1 << 15 && width * height <= 1 << 25;
}

static bool read_back(int descriptor, gf_bytes *file, gf_error *error)
{
    const off_t size = lseek(descriptor, 0, SEEK_CUR);
    if (size > 0 && !gf_bytes_reserve(file, (size_t)size, error))
        return false;
    if (size <= 0 || pread(descriptor, file->data, (size_t)size, 0) != size)
        return gf_fail(error, GF_ERROR_IO, "%s", strerror(errno));
    file->size = (size_t)size;
    return true;
}

/* Takes the file's bytes off `room`, or sets that to 0 if there are too many. The memory file is
 * sealed at that size, so a large photo's encoder stops as soon as it has lost. */
static bool encode(const gf_image *picture, gf_encoded_picture *encoded, size_t *room,
                   gf_error *error)
{
    const int descriptor = memfd_create("picture", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    const gf_write_options options = {.format = encoded->format, .quality = 80, .compression = 3};
    bool ok = (descriptor >= 0 && (!room || (ftruncate(descriptor, (off_t)*room) == 0 &&
                                             fcntl(descriptor, F_ADD_SEALS, F_SEAL_GROW) == 0))) ||
              gf_fail(error, GF_ERROR_IO, "%s", strerror(errno));
    if (ok && gf_save_image(descriptor, picture, &options, error))
        ok = read_back(descriptor, &encoded->file, error);
    else
        ok = room && error->kind == GF_ERROR_IO;
    if (room)
        *room = encoded->file.size ? *room - encoded->file.size : 0;
    if (descriptor >= 0)
        close(descriptor);
    return ok;
}

/* `room` is NULL for no limit. */
static bool draw_layer(const gf_picture_subject *subject, gf_picture_layer layer, bool exact,
                       gf_picture_set *set, size_t *room, gf_error *error)
{
    const gf_image *image = layer == GF_LAYER_GOLDEN ? subject->golden : subject->result;
    const bool is_whole = layer != GF_LAYER_DIFFERENCE && image->layout.width == set->view.width &&
                          image->layout.height == set->view.height;
    const bool may_lose = !exact && is_whole && !image->layout.has_alpha;
    set->layers[layer].format = may_lose ? GF_FORMAT_JPEG : GF_FORMAT_PNG;
    if (is_whole && set->view.step == 1 && image->layout.sample == GF_U8 &&
        subject->stretch.white == subject->stretch.black)
        return encode(image, &set->layers[layer], room, error);
    gf_image picture;
    if (!(layer == GF_LAYER_DIFFERENCE
              ? gf_draw_difference(subject->golden, subject->marks, &subject->judgement->regions,
                                   set->view, &picture, error)
              : gf_draw_view(image, set->view, &picture, error)))
        return false;
    const bool encoded = encode(&picture, &set->layers[layer], room, error);
    gf_image_free(&picture);
    return encoded;
}

static bool draw_set(const gf_picture_subject *subject, gf_view view, bool exact,
                     gf_picture_set *set, size_t *room, gf_error *error)
{
    set->view = view;
    set->view.stretch = subject->stretch;
    for (gf_picture_layer layer = 0; layer < GF_LAYER_COUNT && (!room || *room > 0); layer++)
        if ((subject->golden || layer == GF_LAYER_RESULT) &&
            !draw_layer(subject, layer, exact, set, room, error))
            return false;
    return true;
}

static gf_view whole_view(const gf_picture_subject *subject, int max_side)
{
    const gf_image *other = subject->golden ? subject->golden : subject->result;
    return gf_whole_view(&subject->result->layout, &other->layout, max_side);
}

static size_t bytes_of(const gf_report_pictures *pictures)
{
    size_t bytes = 0;
    for (gf_picture_layer layer = 0; layer < GF_LAYER_COUNT; layer++)
        bytes +=
            pictures->whole.layers[layer].file.size + pictures->close_up.layers[layer].file.size;
    return bytes;
}

/* Leaves `until` at 0 if they do not fit. One that the large size would show exactly stands in for
 * that size, whatever it takes. */
static bool draw_exactly(const gf_picture_subject *subject, size_t spent,
                         gf_report_pictures *pictures, gf_error *error)
{
    const gf_view view = whole_view(subject, GF_MAX_SIDE);
    const size_t pixels = (size_t)view.width * (size_t)view.height;
    const size_t large_until = sizes[0].until;
    const bool stands_in =
        gf_max(view.width, view.height) <= sizes[0].exact_side && spent < large_until;
    size_t room = gf_max_size(
        large_until - gf_min_size(spent, large_until),
        gf_min_size(pixels, exact_screenshots_until - gf_min_size(spent, exact_screenshots_until)));
    if (!may_be_shown_exactly(view.width, view.height))
        return true;
    if (!draw_set(subject, view, true, &pictures->whole, stands_in ? NULL : &room, error))
        return false;
    const size_t bytes = bytes_of(pictures);
    if (room > 0)
        pictures->until = bytes <= pixels ? exact_screenshots_until - bytes
                          : stands_in     ? large_until
                                          : large_until - gf_min_size(bytes, large_until);
    return true;
}

static bool draw_size(const gf_picture_subject *subject, const picture_size *size,
                      gf_report_pictures *pictures, gf_error *error)
{
    const gf_view whole = whole_view(subject, size->whole_side);
    const bool exact = gf_max(whole.width, whole.height) <= size->exact_side;
    pictures->until = size->until;
    if (!draw_set(subject, whole, exact, &pictures->whole, NULL, error))
        return false;
    const gf_difference *difference = &subject->judgement->difference;
    if (exact || !difference->comparable)
        return true;
    const gf_view close =
        gf_close_view(whole, difference->worst_x, difference->worst_y, size->close_up_side);
    return draw_set(subject, close, true, &pictures->close_up, NULL, error);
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

bool gf_report_pictures_make(const gf_picture_subject *subject, const gf_page_budget *budget,
                             gf_report_pictures **pictures, gf_error *error)
{
    const gf_difference *difference = &subject->judgement->difference;
    const bool matches = subject->judgement->verdict == GF_VERDICT_MATCH;
    if (matches && difference->ignored == 0 && difference->excused == 0)
        return true;
    const size_t most = matches ? sizes[0].until : SIZE_MAX;
    size_t spent = matches ? budget->on_matches : budget->on_failures;
    /* Size 0 is the exact one. Each is of use only to a page too full for those before it. */
    for (size_t size = 0; size <= GF_COUNT_OF(sizes) && spent < most; size++) {
        if (spent >= (size ? sizes[size - 1].until : exact_screenshots_until))
            continue;
        if (!(*pictures = calloc(1, sizeof **pictures)))
            return gf_fail_memory(error);
        if (!(size ? draw_size(subject, &sizes[size - 1], *pictures, error)
                   : draw_exactly(subject, spent, *pictures, error)))
            return false;
        (*pictures)->until = gf_min_size((*pictures)->until, most);
        if ((*pictures)->until <= spent) {
            *pictures = drop_largest(*pictures);
        } else {
            spent = (*pictures)->until;
            pictures = &(*pictures)->smaller;
        }
    }
    return true;
}

size_t gf_report_pictures_memory(const gf_layout *result)
{
    /* A drawing, and the layers' files, one of them twice over. */
    const gf_view exact = gf_whole_view(result, result, GF_MAX_SIDE);
    const size_t drawing =
        gf_difference_memory(may_be_shown_exactly(exact.width, exact.height)
                                 ? exact
                                 : gf_whole_view(result, result, sizes[0].whole_side));
    return drawing + gf_min_size((GF_LAYER_COUNT + 1) * drawing, 2 * sizes[0].until);
}

size_t gf_report_pictures_size(const gf_report_pictures *pictures)
{
    size_t bytes = 0;
    for (; pictures; pictures = pictures->smaller)
        bytes += bytes_of(pictures);
    return bytes;
}

void gf_report_pictures_settle(gf_report_pictures **pictures, gf_verdict verdict,
                               gf_page_budget *budget)
{
    atomic_size_t *spent = verdict == GF_VERDICT_MATCH ? &budget->on_matches : &budget->on_failures;
    while (*pictures && *spent >= (*pictures)->until)
        *pictures = drop_largest(*pictures);
    if (!*pictures)
        return;
    gf_report_pictures_free((*pictures)->smaller);
    (*pictures)->smaller = NULL;
    *spent += bytes_of(*pictures);
}

void gf_report_pictures_free(gf_report_pictures *pictures)
{
    while (pictures)
        pictures = drop_largest(pictures);
}
