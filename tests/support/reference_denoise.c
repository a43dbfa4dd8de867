/* The filters that smooth but keep edges, as the manual words them. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "support/reference.h"
#include "support/testing.h"

typedef struct {
    double size;     /* sigma or contrast */
    double strength; /* range or weight */
    int radius;
    gf_border border;
} settings;

typedef struct {
    double alpha;
    double differences[4]; /* from the centre */
} neighbour;

static int colours_of(const reference_image *image)
{
    return image->layout.channels - image->layout.has_alpha;
}

static neighbour neighbour_at(const reference_image *image, gf_border border, int x, int y, int dx,
                              int dy)
{
    const gf_layout *layout = &image->layout;
    const gf_border nearest = border == GF_BORDER_ZERO ? GF_BORDER_CLAMP : border;
    const int column = reference_inside(x + dx, layout->width, nearest);
    const int row = reference_inside(y + dy, layout->height, nearest);
    const bool black = border == GF_BORDER_ZERO && (column != x + dx || row != y + dy);
    const int index = row * layout->width + column;
    neighbour found = {layout->has_alpha ? image->planes[layout->channels - 1][index] : 1, {0}};
    for (int c = 0; c < colours_of(image) && found.alpha != 0; c++)
        found.differences[c] =
            (black ? 0 : image->planes[c][index]) - image->planes[c][y * layout->width + x];
    return found;
}

typedef void pixel_change(const reference_image *image, settings with, int x, int y,
                          double changes[4]);

static void bilateral_change(const reference_image *image, settings with, int x, int y,
                             double changes[4])
{
    double total = 0;
    for (int dy = -with.radius; dy <= with.radius; dy++) {
        for (int dx = -with.radius; dx <= with.radius; dx++) {
            if (hypot(dx, dy) > with.radius)
                continue;
            const neighbour other = neighbour_at(image, with.border, x, y, dx, dy);
            const double *d = other.differences;
            const double unlike =
                (fabs(d[0]) + fabs(d[1]) + fabs(d[2]) + fabs(d[3])) * 255 / with.strength;
            const double weight =
                other.alpha *
                fmax(exp(-(pow(hypot(dx, dy) / with.size, 2) + unlike * unlike) / 2), 0x1p-64);
            total += weight;
            for (int c = 0; c < 4; c++)
                changes[c] += weight * d[c];
        }
    }
    for (int c = 0; c < 4; c++)
        changes[c] = total > 0 ? changes[c] / total : 0;
}

static void diffusion_change(const reference_image *image, settings with, int x, int y,
                             double changes[4])
{
    static const int sides[][2] = {{-1, 0}, {1, 0}, {0, -1}, {0, 1}};
    for (size_t i = 0; i < COUNT_OF(sides); i++) {
        const neighbour other = neighbour_at(image, with.border, x, y, sides[i][0], sides[i][1]);
        double mean_square = 0;
        for (int c = 0; c < 4; c++)
            mean_square += pow(other.differences[c] * 255 / with.size, 2) / colours_of(image);
        for (int c = 0; c < 4; c++)
            changes[c] +=
                with.strength / 4 * other.alpha * other.differences[c] / (1 + mean_square);
    }
}

static void take_step(reference_image *image, settings with, pixel_change *change)
{
    const gf_layout *layout = &image->layout;
    const int frame = with.border == GF_BORDER_KEEP ? with.radius : 0;
    double *changes = reference_new_plane(4 * reference_area(layout));
    for (int y = frame; y < layout->height - frame; y++)
        for (int x = frame; x < layout->width - frame; x++)
            change(image, with, x, y, changes + 4 * ((ptrdiff_t)y * layout->width + x));
    for (int c = 0; c < colours_of(image); c++)
        for (size_t i = 0; i < reference_area(layout); i++)
            image->planes[c][i] += changes[4 * i + (size_t)c];
    free(changes);
}

static settings read_settings(const char *spec, settings defaults)
{
    const char *colon = strchr(spec, ':');
    const char *comma = strchr(spec, ',');
    defaults.size = colon ? strtod(colon + 1, NULL) : defaults.size;
    defaults.strength = comma ? strtod(comma + 1, NULL) : defaults.strength;
    return defaults;
}

/* These filters are not linear, so their bounds are allowances that hold for the tests' noise, and
 * no proofs. Both are far below an 8-bit level. */
void reference_bilateral(reference_image *image, const char *spec, const gf_filter_options *options,
                         gf_border border)
{
    settings with = read_settings(spec, (settings){3, 20, 0, border});
    with.radius = (int)(2 * with.size + 0.5);
    for (int i = 0; i == 0 || i < options->iterations; i++) {
        take_step(image, with, bilateral_change);
        image->error_bound = 4 * image->error_bound + 1e-5 * reference_largest(image);
    }
}

void reference_diffuse(reference_image *image, const char *spec, const gf_filter_options *options,
                       gf_border border)
{
    const settings with = read_settings(spec, (settings){15, 0.9, 1, border});
    for (int i = 0; i == 0 || i < options->iterations; i++) {
        take_step(image, with, diffusion_change);
        image->error_bound = 1.2 * image->error_bound + 0x1p-21 * reference_largest(image);
    }
}
