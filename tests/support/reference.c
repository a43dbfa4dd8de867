#include "support/reference.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "support/reference_rank.h"
#include "support/testing.h"

static const double FLOAT_ROUNDING = 0x1p-24;

size_t reference_area(const gf_layout *layout)
{
    return (size_t)layout->width * (size_t)layout->height;
}

double *reference_new_plane(size_t count)
{
    double *plane = calloc(count, sizeof *plane);
    assert_non_null(plane);
    return plane;
}

static double decode(double encoded)
{
    return encoded <= 0.04045 ? encoded / 12.92 : pow((encoded + 0.055) / 1.055, 2.4);
}

double reference_encode(double linear)
{
    return linear <= 0.04045 / 12.92 ? linear * 12.92 : 1.055 * pow(linear, 1 / 2.4) - 0.055;
}

/* EXIF's table: the stored pixel that is displayed at (x, y). */
static double displayed_sample(const gf_image *stored, gf_orientation orientation, int x, int y,
                               int channel)
{
    const int right = stored->layout.width - 1;
    const int bottom = stored->layout.height - 1;
    const int places[][2] = {
        {x, y}, {x, y},          {right - x, y},          {right - x, bottom - y}, {x, bottom - y},
        {y, x}, {y, bottom - x}, {right - y, bottom - x}, {right - y, x},
    };
    const int index = places[orientation][0] * stored->layout.channels + channel;
    return gf_sample_at(gf_image_row(stored, places[orientation][1]), stored->layout.sample,
                        (size_t)index);
}

reference_image reference_load(const gf_image *stored, gf_orientation orientation, bool linear)
{
    reference_image image = {.layout = stored->layout, .error_bound = FLOAT_ROUNDING};
    gf_layout *layout = &image.layout;
    if (orientation >= 5) {
        layout->width = stored->layout.height;
        layout->height = stored->layout.width;
    }
    for (int c = 0; c < layout->channels; c++) {
        const bool curved =
            linear && layout->sample != GF_F32 && c < layout->channels - layout->has_alpha;
        double *value = image.planes[c] = reference_new_plane(reference_area(layout));
        for (int y = 0; y < layout->height; y++) {
            for (int x = 0; x < layout->width; x++) {
                const double level = displayed_sample(stored, orientation, x, y, c) /
                                     gf_sample_white(layout->sample);
                *value++ = curved ? decode(level) : level;
            }
        }
    }
    return image;
}

void reference_free(reference_image *image)
{
    for (int c = 0; c < image->layout.channels; c++)
        free(image->planes[c]);
}

int reference_inside(int i, int size, gf_border border)
{
    while (i < 0 || i >= size) {
        if (border == GF_BORDER_ZERO)
            return -1;
        if (border == GF_BORDER_WRAP)
            i += i < 0 ? size : -size;
        else if (border == GF_BORDER_REFLECT)
            i = i < 0 ? -1 - i : 2 * size - 1 - i;
        else if (border == GF_BORDER_MIRROR && size > 1)
            i = i < 0 ? -i : 2 * size - 2 - i;
        else
            i = i < 0 ? 0 : size - 1;
    }
    return i;
}

static double *correlate(const double *plane, const gf_layout *layout,
                         const reference_kernel *kernel, gf_border border)
{
    const int width = layout->width;
    double *result = reference_new_plane(reference_area(layout));
    double *padded = reference_new_plane((size_t)width + (size_t)kernel->width);
    for (int y = 0; y < layout->height; y++) {
        for (int j = 0; j < kernel->height; j++) {
            const int row = reference_inside(y + j - kernel->anchor_y, layout->height, border);
            for (int x = 0; x < width + kernel->width; x++) {
                const int column = reference_inside(x - kernel->anchor_x, width, border);
                padded[x] = row < 0 || column < 0 ? 0 : plane[row * width + column];
            }
            for (int i = 0; i < kernel->width; i++) {
                const double weight = kernel->weights[j * kernel->width + i];
                for (int x = 0; weight != 0 && x < width; x++)
                    result[y * width + x] += weight * padded[x + i];
            }
        }
    }
    free(padded);
    return result;
}

double *reference_apply_term(const double *plane, const gf_layout *layout,
                             const reference_term *term, gf_border border)
{
    double *first = correlate(plane, layout, &term->first, border);
    if (!term->second.weights)
        return first;
    double *second = correlate(first, layout, &term->second, border);
    free(first);
    return second;
}

/* What the rules on alpha, `keep` and rounding errors need to know of a filter. */
typedef struct {
    double sum;
    double gain;   /* the sum of absolute weights */
    int roundings; /* in a row, at most */
    bool smoothing;
    int left, right, up, down;
} traits;

static int larger(int a, int b)
{
    return a > b ? a : b;
}

static void measure_kernel(const reference_kernel *kernel, traits *term)
{
    if (!kernel->weights)
        return;
    double sum = 0;
    double gain = 0;
    int nonzero = 0;
    for (int i = 0; i < kernel->width * kernel->height; i++) {
        sum += kernel->weights[i];
        gain += fabs(kernel->weights[i]);
        nonzero += kernel->weights[i] != 0;
    }
    term->sum *= sum;
    term->gain *= gain;
    term->roundings += nonzero <= 121 ? nonzero : larger(kernel->width + kernel->height, 128);
    term->left = larger(term->left, kernel->anchor_x);
    term->right = larger(term->right, kernel->width - 1 - kernel->anchor_x);
    term->up = larger(term->up, kernel->anchor_y);
    term->down = larger(term->down, kernel->height - 1 - kernel->anchor_y);
}

static traits measure(const reference_filter *filter)
{
    traits all = {.roundings = 8};
    double gain = 0;
    for (int i = 0; i < filter->term_count; i++) {
        all.sum = all.gain = 1;
        measure_kernel(&filter->terms[i].first, &all);
        measure_kernel(&filter->terms[i].second, &all);
        gain += all.gain;
    }
    all.smoothing = filter->kind == REFERENCE_LINEAR && filter->term_count == 1 &&
                    all.sum == all.gain && fabs(all.sum - 1) <= 0.001;
    all.gain = filter->kind == REFERENCE_UNSHARP ? 1 + 2 * fabs(filter->amount) : gain;
    return all;
}

typedef struct {
    const reference_filter *filter;
    traits traits;
    gf_border border;
    const gf_layout *layout;
    const double *alpha;    /* NULL without */
    double *alpha_terms[2]; /* each term of alpha if smoothing, else of 1 - alpha */
} step;

static double combine(const reference_filter *filter, double centre, const double terms[2])
{
    if (filter->kind == REFERENCE_LINEAR)
        return terms[0] + terms[1];
    if (filter->kind == REFERENCE_MAGNITUDE)
        return hypot(terms[0], terms[1]);
    const double detail = centre - terms[0];
    if (isnan(detail))
        return NAN;
    if (filter->threshold > 0 && fabs(fabs(detail) - filter->threshold) < 1e-4)
        return NAN;
    return fabs(detail) < filter->threshold
               ? centre
               : centre + fmin(fmax(filter->amount * detail, -filter->limit), filter->limit);
}

static double *filter_colour(const step *self, const double *colour)
{
    const size_t count = reference_area(self->layout);
    double *result = reference_new_plane(count);
    for (size_t i = 0; i < count; i++)
        result[i] = !self->alpha ? colour[i] : self->alpha[i] == 0 ? 0 : colour[i] * self->alpha[i];
    double *planes[2] = {NULL};
    for (int t = 0; t < self->filter->term_count; t++)
        planes[t] =
            reference_apply_term(result, self->layout, &self->filter->terms[t], self->border);
    for (size_t i = 0; i < count; i++) {
        double terms[2] = {0};
        for (int t = 0; t < self->filter->term_count; t++) {
            terms[t] = planes[t][i];
            const double cover = self->alpha_terms[t] ? self->alpha_terms[t][i] : 0;
            if (self->alpha && self->traits.smoothing)
                terms[t] = cover > 0 ? terms[t] / cover * self->traits.sum : colour[i];
            else if (cover != 0)
                terms[t] += colour[i] * cover;
        }
        result[i] = combine(self->filter, colour[i], terms);
    }
    free(planes[0]);
    free(planes[1]);
    return result;
}

/* Copies in a plane's new values, except in the frame that `keep` holds. */
static void update(const step *self, double *plane, const double *values, double factor)
{
    const int width = self->layout->width;
    const traits frame = self->border == GF_BORDER_KEEP ? self->traits : (traits){0};
    for (int y = frame.up; y < self->layout->height - frame.down; y++)
        for (int x = frame.left; x < width - frame.right; x++)
            plane[y * width + x] = values[y * width + x] * factor;
}

static void iterate(reference_image *image, step self)
{
    const int colours = image->layout.channels - image->layout.has_alpha;
    if (image->layout.has_alpha) {
        self.alpha = image->planes[colours];
        double *cover = reference_new_plane(reference_area(self.layout));
        for (size_t i = 0; i < reference_area(self.layout); i++)
            cover[i] = self.traits.smoothing ? self.alpha[i] : 1 - self.alpha[i];
        for (int t = 0; t < self.filter->term_count; t++)
            self.alpha_terms[t] =
                reference_apply_term(cover, self.layout, &self.filter->terms[t],
                                     self.border == GF_BORDER_ZERO ? GF_BORDER_CLAMP : self.border);
        free(cover);
    }
    for (int c = 0; c < colours; c++) {
        double *colour = filter_colour(&self, image->planes[c]);
        update(&self, image->planes[c], colour, 1);
        free(colour);
    }
    if (self.alpha && self.traits.smoothing)
        update(&self, image->planes[colours], self.alpha_terms[0], 1 / self.traits.sum);
    free(self.alpha_terms[0]);
    free(self.alpha_terms[1]);
}

double reference_largest(const reference_image *image)
{
    double largest = 0;
    for (int c = 0; c < image->layout.channels; c++)
        for (size_t i = 0; i < reference_area(&image->layout); i++)
            if (fabs(image->planes[c][i]) > largest)
                largest = fabs(image->planes[c][i]);
    return largest;
}

static void apply_linear(reference_image *image, const char *spec, const gf_filter_options *options,
                         gf_border border)
{
    reference_filter filter = reference_filter_create(spec, options);
    const step self = {&filter, measure(&filter), border, &image->layout, NULL, {NULL}};
    const int roundings =
        options->method == GF_METHOD_FFT ? REFERENCE_FFT_ROUNDINGS : self.traits.roundings;
    const double rounding = FLOAT_ROUNDING * roundings * (image->layout.has_alpha ? 3 : 1);
    for (int i = 0; i < larger(options->iterations, 1); i++) {
        image->error_bound =
            fmax(self.traits.gain, 1) * (image->error_bound + rounding * reference_largest(image));
        iterate(image, self);
    }
    reference_filter_free(&filter);
}

/* A copy of what the picture has of that rectangle. */
static reference_image part_of(const reference_image *image, int left, int top, int width,
                               int height)
{
    reference_image part = *image;
    part.layout.width = -larger(-left - width, -image->layout.width) - larger(left, 0);
    part.layout.height = -larger(-top - height, -image->layout.height) - larger(top, 0);
    for (int c = 0; c < image->layout.channels; c++) {
        double *next = part.planes[c] = reference_new_plane(reference_area(&part.layout));
        for (int y = 0; y < image->layout.height; y++)
            for (int x = 0; x < image->layout.width; x++)
                if (x >= left && x < left + width && y >= top && y < top + height)
                    *next++ = image->planes[c][y * image->layout.width + x];
    }
    return part;
}

static void crop(reference_image *image, const char *spec, const gf_filter_options *options,
                 gf_border border)
{
    (void)options;
    (void)border;
    const char *arguments = strchr(spec, ':') + 1;
    int numbers[4];
    for (int i = 0; i < 4; i++) {
        char *end = NULL;
        numbers[i] = (int)strtol(arguments, &end, 10);
        arguments = end + 1;
    }
    const reference_image part = part_of(image, numbers[0], numbers[1], numbers[2], numbers[3]);
    reference_free(image);
    *image = part;
}

static void adjust(reference_image *image, const gf_filter_options *options)
{
    const double scale = options->has_scale ? options->scale : 1;
    const double offset =
        options->offset / (options->offset_is_raw ? gf_sample_white(image->layout.sample) : 255);
    const double largest_product = fabs(scale) * reference_largest(image);
    for (int c = 0; c < image->layout.channels - image->layout.has_alpha; c++) {
        double *plane = image->planes[c];
        for (size_t i = 0; i < reference_area(&image->layout); i++)
            plane[i] = (options->absolute ? fabs(plane[i]) : plane[i]) * scale + offset;
    }
    if (options->has_scale)
        image->error_bound =
            fmax(fabs(scale), 1) * image->error_bound + 2 * FLOAT_ROUNDING * largest_product;
    image->error_bound += FLOAT_ROUNDING * (fabs(offset) + reference_largest(image));
}

static double brightness_at(const reference_image *image, size_t i)
{
    static const double shares[] = {0.2126, 0.7152, 0.0722};
    const int channels = image->layout.channels;
    double sum = 0;
    for (int c = 0; c < channels && c < (channels < 3 ? 1 : 3); c++)
        sum += image->planes[c][i] * (channels < 3 ? 1 : shares[c]);
    return sum;
}

static reference_image brightness_of(const reference_image *image)
{
    const gf_layout *layout = &image->layout;
    reference_image grey = {
        *layout, {NULL}, image->error_bound + 4 * FLOAT_ROUNDING * reference_largest(image)};
    grey.layout.channels = 1 + layout->has_alpha;
    for (int c = 0; c < grey.layout.channels; c++) {
        grey.planes[c] = reference_new_plane(reference_area(layout));
        for (size_t i = 0; i < reference_area(layout); i++)
            grey.planes[c][i] =
                c == 0 ? brightness_at(image, i) : image->planes[layout->channels - 1][i];
    }
    return grey;
}

static void add_change(reference_image *image, const reference_image *grey)
{
    for (size_t i = 0; i < reference_area(&image->layout); i++) {
        const double change = grey->planes[0][i] - brightness_at(image, i);
        for (int c = 0; c < image->layout.channels - image->layout.has_alpha; c++)
            image->planes[c][i] += change;
    }
    image->error_bound = 3 * grey->error_bound + 2 * FLOAT_ROUNDING * reference_largest(image);
}

double *reference_shares(const gf_layout *layout, const gf_filter_options *options)
{
    double *shares = reference_new_plane(reference_area(layout));
    for (size_t i = 0; i < reference_area(layout); i++) {
        const int x = (int)i % layout->width;
        const int y = (int)i / layout->width;
        shares[i] = options->region_count == 0;
        for (const gf_rectangle *r = options->regions;
             r && r < options->regions + options->region_count; r++)
            if (x >= r->x && x < r->x + r->width && y >= r->y && y < r->y + r->height)
                shares[i] = 1;
    }
    if (!options->mask)
        return shares;
    reference_image mask = reference_load(options->mask, GF_UPRIGHT, false);
    for (size_t i = 0; i < reference_area(layout); i++) {
        const double alpha = mask.layout.has_alpha ? mask.planes[mask.layout.channels - 1][i] : 1;
        shares[i] *= round(brightness_at(&mask, i) * alpha * 65535) / 65535;
    }
    reference_free(&mask);
    return shares;
}

/* Each side counts by its share and its alpha. */
static void blend(reference_image *image, const reference_image *before,
                  const gf_filter_options *options, bool is_hole)
{
    const int last = image->layout.channels - 1;
    const bool has_alpha = image->layout.has_alpha;
    double *shares = reference_shares(&image->layout, options);
    for (size_t i = 0; is_hole && i < reference_area(&image->layout); i++)
        shares[i] = shares[i] >= 0.5;
    for (size_t i = 0; i < reference_area(&image->layout); i++) {
        const double fresh = shares[i] * (has_alpha ? image->planes[last][i] : 1);
        const double old = (1 - shares[i]) * (has_alpha ? before->planes[last][i] : 1);
        for (int c = 0; c <= last; c++) {
            const bool plainly = (has_alpha && c == last) || fresh + old == 0;
            const double share = plainly ? shares[i] : fresh / (fresh + old);
            double *value = &image->planes[c][i];
            *value = share == 0 ? before->planes[c][i]
                                : share * *value + (1 - share) * before->planes[c][i];
        }
    }
    image->error_bound =
        (has_alpha ? 3 : 1) * image->error_bound +
        8 * FLOAT_ROUNDING * fmax(reference_largest(image), reference_largest(before));
    free(shares);
}

static reference_operation *find_filter(const char *spec)
{
    static const struct {
        const char *name;
        reference_operation *apply;
    } filters[] = {
        {"bilateral", reference_bilateral}, {"crop", crop},
        {"diffuse", reference_diffuse},     {"resize", reference_resize},
        {"median", reference_rank},         {"despeckle", reference_rank},
        {"erode", reference_rank},          {"dilate", reference_rank},
        {"open", reference_rank},           {"close", reference_rank},
        {"tophat", reference_rank},         {"inpaint", reference_inpaint},
    };
    const size_t length = strcspn(spec, ":");
    for (size_t i = 0; i < COUNT_OF(filters); i++)
        if (strlen(filters[i].name) == length && memcmp(filters[i].name, spec, length) == 0)
            return filters[i].apply;
    return apply_linear;
}

void reference_apply(reference_image *image, const char *spec, const gf_filter_options *options,
                     gf_border border)
{
    reference_image before = part_of(image, 0, 0, image->layout.width, image->layout.height);
    const bool by_luma = options->luma && image->layout.channels > 1;
    reference_image grey = by_luma ? brightness_of(image) : (reference_image){0};
    reference_operation *apply = options->deconvolve ? reference_deconvolve : find_filter(spec);
    apply(by_luma ? &grey : image, spec, options, border);
    adjust(by_luma ? &grey : image, options);
    if (by_luma)
        add_change(image, &grey);
    reference_free(&grey);
    if (options->region_count || options->mask)
        blend(image, &before, options, find_filter(spec) == reference_inpaint);
    reference_free(&before);
}
