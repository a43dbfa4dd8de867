#include "filter/kernel_file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <strings.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/text.h"
#include "codec/format.h"
#include "kernel_text/kernel_text.h"

static bool fail_from_errno(gf_error *error)
{
    if (errno == EISDIR)
        return gf_fail(error, GF_ERROR_ARGUMENT,
                       "this is a folder, not a kernel file; name a file in it, or add it to "
                       "GFILTER_PATH");
    return gf_fail(error, GF_ERROR_IO, "cannot read the kernel file: %s", strerror(errno));
}

/* Stops just past the limit, so that an endless pipe is refused too. */
static bool read_all(int descriptor, gf_bytes *text, gf_error *error)
{
    enum {
        PIECE = 1 << 16
    };
    while (text->size <= GF_MAX_KERNEL_TEXT) {
        if (!gf_bytes_reserve(text, PIECE, error))
            return false;
        const ssize_t count = read(descriptor, text->data + text->size, PIECE);
        if (count == 0)
            break;
        if (count > 0)
            text->size += (size_t)count;
        else if (errno != EINTR)
            return fail_from_errno(error);
    }
    return true;
}

static gf_kernel_format format_of(const char *path)
{
    const char *dot = strrchr(path, '.');
    const bool libvips = dot && (strcasecmp(dot, ".mat") == 0 || strcasecmp(dot, ".con") == 0);
    return libvips ? GF_KERNEL_LIBVIPS : GF_KERNEL_ROWS;
}

static bool weigh_pixels(const gf_image *picture, gf_kernel *kernel, gf_error *error)
{
    const gf_layout *layout = &picture->layout;
    const double white = gf_sample_white(layout->sample);
    if (!gf_kernel_create(kernel, layout->width, layout->height, NULL, error))
        return false;
    for (int y = 0; y < layout->height; y++) {
        for (int x = 0; x < layout->width; x++) {
            double pixel[4] = {0};
            for (int c = 0; c < layout->channels; c++)
                pixel[c] = gf_sample_at(gf_image_row(picture, y), layout->sample,
                                        (size_t)x * (size_t)layout->channels + (size_t)c);
            /* The products are exact, so a grey that was saved as colour keeps its value. */
            const double grey = layout->channels < 3
                                    ? pixel[0]
                                    : (2126 * pixel[0] + 7152 * pixel[1] + 722 * pixel[2]) / 10000;
            const double alpha = layout->has_alpha ? pixel[layout->channels - 1] / white : 1;
            *gf_kernel_at(kernel, x, y) = alpha == 0 ? 0 : grey / white * alpha;
        }
    }
    return true;
}

/* Readers refuse a file of several images with a remedy that kernels do not have. */
static void explain_refusal(int descriptor, gf_error *error)
{
    const gf_read_options lenient = {.first_frame = true, .pixels_only = true};
    gf_error ignored;
    gf_reader *reader =
        lseek(descriptor, 0, SEEK_SET) == 0 ? gf_reader_open(descriptor, &lenient, &ignored) : NULL;
    if (!reader)
        return;
    gf_reader_close(reader);
    gf_error_set(error, GF_ERROR_ARGUMENT, "this holds several images; save the kernel by itself");
}

static bool read_picture(int descriptor, gf_kernel *kernel, gf_error *error)
{
    gf_reader *reader = gf_reader_open(descriptor, &(gf_read_options){.pixels_only = true}, error);
    if (!reader && error->kind == GF_ERROR_INPUT)
        explain_refusal(descriptor, error);
    if (!reader)
        return false;
    const gf_layout layout = gf_reader_info(reader)->layout;
    /* Before any decoding, since this is most likely a photo in the wrong place. */
    const bool fits = gf_kernel_check_size(layout.width, layout.height, error);
    if (!fits)
        gf_error_prefix(error, "this is a picture of %d x %d pixels", layout.width, layout.height);
    gf_image picture = {0};
    const bool loaded =
        fits && gf_read_image(reader, &picture, error) && weigh_pixels(&picture, kernel, error);
    gf_image_free(&picture);
    gf_reader_close(reader);
    return loaded;
}

/* A pipe cannot be read twice, so the codec gets a copy. */
static bool load_picture(const gf_bytes *contents, gf_kernel *kernel, gf_error *error)
{
    const int copy = memfd_create("kernel", MFD_CLOEXEC);
    if (copy < 0)
        return fail_from_errno(error);
    const bool loaded = pwrite(copy, contents->data, contents->size, 0) == (ssize_t)contents->size
                            ? read_picture(copy, kernel, error)
                            : fail_from_errno(error);
    close(copy);
    return loaded;
}

/* Two letters are all of a BMP's signature, but its header is no text. */
static bool is_picture(const gf_bytes *contents)
{
    const gf_span start = gf_span_first((gf_span){contents->data, contents->size}, GF_SNIFF_SIZE);
    gf_format format = GF_FORMAT_UNKNOWN;
    gf_error ignored;
    return gf_sniff(start, &format, &ignored) &&
           (format != GF_FORMAT_BMP || memchr(start.data, 0, start.size));
}

/* Text comes first: a title such as "BM3D" or "P2" may start as a picture does. */
static bool parse(const char *path, const gf_bytes *contents, gf_kernel *kernel, double *offset,
                  gf_error *error)
{
    if (gf_parse_kernel(contents->data, contents->size, format_of(path), kernel, offset, error))
        return true;
    if (error->kind != GF_ERROR_MEMORY && contents->size <= GF_MAX_KERNEL_TEXT &&
        is_picture(contents)) {
        *offset = 0;
        return load_picture(contents, kernel, error);
    }
    /* The better message, if it applies. */
    gf_check_not_pointer(contents->data, contents->size, GF_ERROR_ARGUMENT, error);
    return false;
}

bool gf_load_kernel(const char *path, gf_kernel *kernel, double *offset, gf_error *error)
{
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (descriptor < 0)
        return fail_from_errno(error);
    gf_bytes contents = {0};
    const bool loaded =
        read_all(descriptor, &contents, error) && parse(path, &contents, kernel, offset, error);
    close(descriptor);
    gf_bytes_free(&contents);
    return loaded;
}
