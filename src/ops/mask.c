#include "ops/mask.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "base/integers.h"
#include "ops/table.h"

static bool copy_regions(gf_selection *selection, const gf_filter_options *options, gf_error *error)
{
    const int count = options->region_count;
    if (count < 0 || count > GF_MAX_REGIONS)
        return gf_fail(error, GF_ERROR_LIMIT, "too many regions: the limit is %d", GF_MAX_REGIONS);
    for (int i = 0; i < count; i++) {
        const gf_rectangle area = options->regions[i];
        if (area.width < 1 || area.height < 1)
            return gf_fail(
                error, GF_ERROR_ARGUMENT,
                "the region %d,%d,%d,%d is empty: its width and height must be at least 1", area.x,
                area.y, area.width, area.height);
        if (gf_min(area.x, area.y) < -GF_MAX_SIDE ||
            gf_max(gf_max(area.x, area.y), gf_max(area.width, area.height)) > GF_MAX_SIDE)
            return gf_fail(error, GF_ERROR_ARGUMENT,
                           "the region %d,%d,%d,%d has a number beyond +-%d", area.x, area.y,
                           area.width, area.height, GF_MAX_SIDE);
    }
    if (count == 0)
        return true;
    const size_t size = (size_t)count * sizeof *selection->regions;
    selection->regions = malloc(size);
    if (!selection->regions)
        return gf_fail_memory(error);
    memcpy(selection->regions, options->regions, size);
    selection->region_count = count;
    return true;
}

/* Of a sample, from 0 to 1. NaN counts as 0. */
static double share_at(const void *row, gf_sample sample, int index)
{
    const double share = (double)gf_sample_at(row, sample, (size_t)index) / gf_sample_white(sample);
    return share > 0 ? (share < 1 ? share : 1) : 0;
}

/* One form for every kind of file, so that a mask means the same however it was saved. */
static uint16_t level_at(const void *row, const gf_layout *layout, int x)
{
    const int first = x * layout->channels;
    double level = share_at(row, layout->sample, first);
    if (layout->channels >= 3)
        level = (2126 * level + 7152 * share_at(row, layout->sample, first + 1) +
                 722 * share_at(row, layout->sample, first + 2)) /
                10000;
    if (layout->has_alpha)
        level *= share_at(row, layout->sample, first + layout->channels - 1);
    return (uint16_t)(level * UINT16_MAX + 0.5);
}

static void read_levels(const void *row, const gf_layout *given, bool is_hole, uint16_t *levels)
{
    const int width = given->width;
    /* The usual kind of mask, for which level_at comes to this. */
    if (given->channels == 1 && given->sample == GF_U8)
        for (int x = 0; x < width; x++)
            levels[x] = (uint16_t)(((const uint8_t *)row)[x] * 257);
    else
        for (int x = 0; x < width; x++)
            levels[x] = level_at(row, given, x);
    for (int x = 0; is_hole && x < width; x++)
        levels[x] = levels[x] > UINT16_MAX / 2 ? UINT16_MAX : 0;
}

gf_rectangle gf_enclose(gf_rectangle a, gf_rectangle b)
{
    if (a.height == 0 || b.height == 0)
        return a.height ? a : b;
    const int x = gf_min(a.x, b.x);
    const int y = gf_min(a.y, b.y);
    return (gf_rectangle){x, y, gf_max(a.x + a.width, b.x + b.width) - x,
                          gf_max(a.y + a.height, b.y + b.height) - y};
}

static gf_rectangle lit_part(const uint16_t *levels, int y, int width)
{
    uint16_t any = 0;
    for (int x = 0; x < width; x++)
        any |= levels[x];
    if (!any)
        return (gf_rectangle){0};
    int first = 0;
    while (!levels[first])
        first++;
    while (!levels[width - 1])
        width--;
    return (gf_rectangle){first, y, width - first, 1};
}

static bool copy_mask(gf_selection *selection, const gf_filter_options *options, gf_error *error)
{
    const gf_layout *given = &options->mask->layout;
    if (given->channels == 4 && !given->has_alpha)
        return gf_fail(error, GF_ERROR_ARGUMENT, "a mask must be grey or RGB, not CMYK");
    if (options->mask_name && !(selection->mask_name = strdup(options->mask_name)))
        return gf_fail_memory(error);
    const gf_layout layout = {given->width, given->height, 1, false, GF_U16};
    if (!gf_image_allocate(&selection->mask, &layout, error))
        return false;
    for (int y = 0; y < layout.height; y++) {
        uint16_t *levels = (uint16_t *)gf_image_row(&selection->mask, y);
        read_levels(gf_image_row(options->mask, y), given, selection->is_hole, levels);
        selection->lit = gf_enclose(selection->lit, lit_part(levels, y, layout.width));
    }
    return true;
}

bool gf_selection_create(gf_selection *selection, const gf_filter_options *options, gf_error *error)
{
    return copy_regions(selection, options, error) &&
           (!options->mask || copy_mask(selection, options, error));
}

void gf_selection_free(gf_selection *selection)
{
    free(selection->regions);
    free(selection->mask_name);
    gf_image_free(&selection->mask);
    *selection = (gf_selection){0};
}

/* Regions that all miss the picture are an error: a face that was to be hidden would be shown. */
bool gf_selection_fits(const gf_selection *selection, int width, int height, gf_error *error)
{
    const gf_layout *mask = &selection->mask.layout;
    if (selection->mask.pixels && (mask->width != width || mask->height != height))
        return gf_fail(
            error, GF_ERROR_ARGUMENT, "the mask%s%s is %d x %d pixels, but the picture is %d x %d",
            selection->mask_name ? " " : "", selection->mask_name ? selection->mask_name : "",
            mask->width, mask->height, width, height);
    for (int i = 0; i < selection->region_count; i++) {
        gf_rectangle area = selection->regions[i];
        if (gf_cut_rectangle(&area, width, height))
            return true;
    }
    return selection->region_count == 0 ||
           gf_fail(error, GF_ERROR_ARGUMENT, "%s outside the picture of %d x %d pixels",
                   selection->region_count == 1 ? "the region lies" : "all regions lie", width,
                   height);
}

/* Each row goes in as the 128-bit XXH3 of its little-endian levels. */
static bool put_mask(const gf_image *mask, gf_bytes *out, gf_error *error)
{
    uint16_t *levels = malloc(gf_row_size(&mask->layout));
    bool written = levels || gf_fail_memory(error);
    for (int y = 0; written && y < mask->layout.height; y++) {
        for (int x = 0; x < mask->layout.width; x++)
            levels[x] = htole16(((const uint16_t *)gf_image_row(mask, y))[x]);
        XXH128_canonical_t hash;
        XXH128_canonicalFromHash(&hash, XXH3_128bits(levels, gf_row_size(&mask->layout)));
        written = gf_bytes_append(out, &hash, sizeof hash, error);
    }
    free(levels);
    return written;
}

bool gf_selection_fingerprint(const gf_selection *selection, gf_bytes *out, gf_error *error)
{
    const gf_layout *mask = &selection->mask.layout;
    const double sizes[] = {selection->region_count, mask->width, mask->height};
    bool written = gf_fingerprint_numbers(out, sizes, GF_COUNT_OF(sizes), error);
    for (int i = 0; written && i < selection->region_count; i++) {
        const gf_rectangle *area = &selection->regions[i];
        const double numbers[] = {area->x, area->y, area->width, area->height};
        written = gf_fingerprint_numbers(out, numbers, GF_COUNT_OF(numbers), error);
    }
    return written && (!selection->mask.pixels || put_mask(&selection->mask, out, error));
}

bool gf_selection_explain(const gf_selection *selection, gf_bytes *text, gf_error *error)
{
    for (int i = 0; i < selection->region_count; i++) {
        const gf_rectangle *area = &selection->regions[i];
        if (!gf_bytes_printf(text, error, "  region: %d x %d pixels from %d,%d\n", area->width,
                             area->height, area->x, area->y))
            return false;
    }
    return !selection->mask.pixels ||
           gf_bytes_printf(text, error, "  mask: %s%s%d x %d pixels\n",
                           selection->mask_name ? selection->mask_name : "",
                           selection->mask_name ? ", " : "", selection->mask.layout.width,
                           selection->mask.layout.height);
}

gf_mask_drawing gf_plan_drawing(gf_planner *planner, const gf_selection *selection, gf_value like)
{
    const gf_orientation orientation = planner->plan->orientation;
    const gf_layout stored = gf_layout_of(planner, like);
    const gf_layout upright = gf_upright_layout(&stored, orientation);
    const gf_rectangle lit = selection->mask.pixels
                                 ? selection->lit
                                 : (gf_rectangle){0, 0, upright.width, upright.height};
    const int count = gf_max(selection->region_count, 1);
    gf_rectangle *regions = gf_planner_allocate(planner, (size_t)count * sizeof *regions);
    gf_mask_drawing drawing = {regions, 0, (const uint16_t *)selection->mask.pixels,
                               gf_orientation_map(orientation, stored.width, stored.height)};
    for (int i = 0; regions && i < count; i++) {
        gf_rectangle area = selection->region_count ? selection->regions[i] : lit;
        area.x -= lit.x;
        area.y -= lit.y;
        if (!gf_cut_rectangle(&area, lit.width, lit.height))
            continue;
        area.x += lit.x;
        area.y += lit.y;
        regions[drawing.region_count++] = gf_stored_rectangle(area, &stored, orientation);
    }
    return drawing;
}

gf_value gf_plan_mask(gf_planner *planner, const gf_selection *selection, gf_value like)
{
    const gf_layout picture = gf_layout_of(planner, like);
    const gf_layout layout = {picture.width, picture.height, 1, false, GF_U16};
    const gf_mask_drawing drawing = gf_plan_drawing(planner, selection, like);
    return gf_add_stage(planner, (gf_stage){&gf_mask_operation, &drawing, .layout = layout},
                        sizeof drawing);
}

static const gf_rectangle example_regions[] = {{-2, -2, 20, 9}, {11, 5, 40, 100}};

static const gf_example examples[] = {
    {"regions", {"sharpen"}, {.regions = example_regions, .region_count = 2}, .channels = 3},
    {0},
};

const gf_operation gf_mask_operation = {
    .name = "mask",
    .examples = examples,
    .cost = gf_cost_of_a_copy,
    .bounds = gf_bounds_of_a_choice,
};
