#include "cli/mark.h"

#include <math.h>

#include "base/integers.h"
#include "golden/picture.h"
#include "io/output_file.h"
#include "io/paths.h"
#include "io/picture_file.h"

enum {
    MAX_MARKS = 1000, /* more would only hide the picture */
    DIGIT_WIDTH = 5,
    DIGIT_HEIGHT = 7,
};

/* Yellow with a black edge shows on any background. */
static const uint8_t ink[4] = {255, 221, 0, 255};
static const uint8_t edge[4] = {0, 0, 0, 255};

static const char *const digit_rows[DIGIT_HEIGHT] = {
    " ###    #    ###  ####     #  #####   ##  #####  ###   ###  ",
    "#   #  ##   #   #     #   ##  #      #        # #   # #   # ",
    "#   #   #       #     #  # #  ####  #        #  #   # #   # ",
    "#   #   #      #   ###  #  #      # ####    #    ###   #### ",
    "#   #   #     #       # #####     # #   #   #   #   #     # ",
    "#   #   #    #        #    #  #   # #   #   #   #   #    #  ",
    " ###   ###  ##### ####     #   ###   ###    #    ###   ##   ",
};

typedef struct {
    gf_image picture; /* 8-bit RGBA */
    int unit;         /* the side of one dot of a digit, and the width of a ring's line */
    int radius;
} canvas;

static void blend(const canvas *self, int x, int y, const uint8_t *color, double coverage)
{
    const gf_layout *layout = &self->picture.layout;
    if (x < 0 || y < 0 || x >= layout->width || y >= layout->height || coverage <= 0)
        return;
    uint8_t *pixel = gf_image_row(&self->picture, y) + (size_t)x * 4;
    for (int c = 0; c < 4; c++)
        pixel[c] = (uint8_t)lround(pixel[c] + (color[c] - pixel[c]) * fmin(coverage, 1));
}

static void draw_ring(const canvas *self, const gf_top_pixel *hit)
{
    const int reach = self->radius + 2 * self->unit;
    for (int dy = -reach; dy <= reach; dy++) {
        for (int dx = -reach; dx <= reach; dx++) {
            const double distance = fabs(sqrt((double)dx * dx + (double)dy * dy) - self->radius);
            blend(self, hit->x + dx, hit->y + dy, edge, self->unit + 0.75 - distance);
            blend(self, hit->x + dx, hit->y + dy, ink, self->unit / 2.0 + 0.5 - distance);
        }
    }
}

/* Each dot is a square, grown by `margin` on every side. */
static void draw_digits(const canvas *self, const char *digits, int left, int top, int margin,
                        const uint8_t *color)
{
    const int side = self->unit + 2 * margin;
    for (; *digits; digits++, left += (DIGIT_WIDTH + 1) * self->unit) {
        for (int dot = 0; dot < DIGIT_WIDTH * DIGIT_HEIGHT; dot++) {
            const int column = dot % DIGIT_WIDTH;
            const int row = dot / DIGIT_WIDTH;
            if (digit_rows[row][(*digits - '0') * (DIGIT_WIDTH + 1) + column] != '#')
                continue;
            for (int i = 0; i < side * side; i++)
                blend(self, left + column * self->unit - margin + i % side,
                      top + row * self->unit - margin + i / side, color, 1);
        }
    }
}

/* To the right of the ring, or to its left where the picture ends. */
static void draw_rank(const canvas *self, const gf_top_pixel *hit, int rank)
{
    char digits[16];
    const int width = snprintf(digits, sizeof digits, "%d", rank) * (DIGIT_WIDTH + 1) * self->unit;
    const int height = DIGIT_HEIGHT * self->unit;
    const int gap = self->radius + 3 * self->unit;
    const gf_layout *layout = &self->picture.layout;
    const bool fits = hit->x + gap + width <= layout->width;
    const int left = fits ? hit->x + gap : hit->x - gap - width + self->unit;
    const int top = gf_max(gf_min(hit->y - height / 2, layout->height - height - 1), 1);
    draw_digits(self, digits, left, top, (self->unit + 1) / 2, edge);
    draw_digits(self, digits, left, top, 0, ink);
}

static gf_write_options writing_of(const char *path)
{
    const gf_format named = gf_format_named(gf_path_extension(path));
    return (gf_write_options){.format = named ? named : GF_FORMAT_PNG,
                              .compression = 1,
                              .subsampling = GF_SUBSAMPLING_444};
}

static bool save(const char *path, const gf_output_options *output, const gf_image *picture,
                 gf_error *error)
{
    gf_write_options options = writing_of(path);
    if (!gf_choose_format(path, GF_FORMAT_UNKNOWN, GF_FORMAT_PNG, false, output->warnings,
                          &options.format, error))
        return false;
    if (gf_format_sample(options.format, GF_U8) != GF_U8)
        return gf_fail(error, GF_ERROR_ARGUMENT, "%s: marks are drawn in 8 bits; name it .png",
                       path);
    return gf_save_picture(path, picture, NULL, &options, output, error);
}

size_t marked_picture_memory(const char *path, const gf_layout *upright)
{
    const gf_layout picture = {upright->width, upright->height, 4, true, GF_U8};
    const gf_write_options options = writing_of(path);
    return gf_image_size(&picture) + gf_writer_memory(&picture, &options);
}

bool write_marked_picture(const char *path, gf_output_options output, const gf_image *upright,
                          bool stretch, task_result *result, gf_error *error)
{
    const gf_layout *layout = &upright->layout;
    /* Legible when the whole picture fits a screen, but never much larger than a thin strip. */
    const int extent =
        gf_min(gf_max(layout->width, layout->height), 4 * gf_min(layout->width, layout->height));
    canvas self = {.unit = 1 + extent / 700};
    self.radius = 7 * self.unit;
    gf_view view = gf_whole_view(layout, layout, GF_MAX_SIDE);
    if (stretch)
        view.stretch = gf_own_range(upright, NULL);
    if (!gf_draw_view(upright, view, &self.picture, error))
        return false;

    const gf_warnings warnings = result_warnings(result);
    if (result->outcome.top_count > MAX_MARKS)
        gf_warn(&warnings, "only the first %d hits are marked", MAX_MARKS);
    /* The best come last, so that nothing covers them. */
    for (int rank = (int)gf_min_size(result->outcome.top_count, MAX_MARKS); rank > 0; rank--) {
        draw_ring(&self, &result->outcome.top[rank - 1]);
        draw_rank(&self, &result->outcome.top[rank - 1], rank);
    }
    const bool ok = save(path, &output, &self.picture, error);
    gf_image_free(&self.picture);
    return ok;
}
