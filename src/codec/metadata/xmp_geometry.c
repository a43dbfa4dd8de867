/* The properties of XMP that describe the stored pixels. */
#include <math.h>
#include <stdio.h>

#include "base/integers.h"
#include "base/number.h"
#include "codec/metadata/xmp.h"
#include "codec/metadata/xmp_editor.h"

#define TIFF "http://ns.adobe.com/tiff/1.0/", "tiff"
#define AREA "http://ns.adobe.com/xmp/sType/Area#", "stArea"
#define DIMENSIONS "http://ns.adobe.com/xap/1.0/sType/Dimensions#", "stDim"
#define MICROSOFT "http://ns.microsoft.com/photo/1.2/"
#define IPTC GF_XMP_IPTC_EXTENSION

static const gf_xmp_name ITEM = {"http://www.w3.org/1999/02/22-rdf-syntax-ns#", "rdf", "li"};

/* In pairs, of which the first goes across and the second down. */
static const gf_xmp_name SIZES[] = {
    {TIFF, "ImageWidth"},
    {TIFF, "ImageLength"},
    {GF_XMP_EXIF, "PixelXDimension"},
    {GF_XMP_EXIF, "PixelYDimension"},
};
static const gf_xmp_name DENSITIES[] = {
    {TIFF, "XResolution"},
    {TIFF, "YResolution"},
    {GF_XMP_EXIF, "FocalPlaneXResolution"},
    {GF_XMP_EXIF, "FocalPlaneYResolution"},
};
static const gf_xmp_name APPLIED_SIZE[] = {{DIMENSIONS, "w"}, {DIMENSIONS, "h"}};

/* A way to list faces and other regions. */
typedef struct {
    gf_xmp_name list;
    gf_xmp_name fields[4]; /* x, y, width and height; or one that has all four */
    bool centred;          /* x and y are not of the top left corner */
    gf_xmp_name unit;
    gf_xmp_name other_shapes[2]; /* only a circle or a polygon has these */
} region_scheme;

static const region_scheme SCHEMES[] = {
    {.list = {"http://www.metadataworkinggroup.com/schemas/regions/", "mwg-rs", "Regions"},
     .fields = {{AREA, "x"}, {AREA, "y"}, {AREA, "w"}, {AREA, "h"}},
     .centred = true,
     .unit = {AREA, "unit"},
     .other_shapes = {{AREA, "d"}}},
    {.list = {IPTC, "ImageRegion"},
     .fields = {{IPTC, "rbX"}, {IPTC, "rbY"}, {IPTC, "rbW"}, {IPTC, "rbH"}},
     .unit = {IPTC, "rbUnit"},
     .other_shapes = {{IPTC, "rbRx"}, {IPTC, "rbVertices"}}},
    {.list = {MICROSOFT, "MP", "RegionInfo"}, .fields = {{MICROSOFT, "MPReg", "Rectangle"}}},
};

/* Places that are not worked out anew. */
static const struct {
    gf_xmp_name name;
    const char *loss;
} FIXED_PLACES[] = {
    {{"http://ns.acdsee.com/regions/", "acdsee-rs", "Regions"}, "ACDSee's regions"},
    {{GF_XMP_GOOGLE "1.0/panorama/", "GPano", "*"}, "the panorama's projection"},
};

typedef struct {
    gf_xmp_editor editor;
    gf_geometry geometry;
    gf_loss_list *losses;
    gf_span densities[GF_COUNT_OF(DENSITIES)];
} follower;

/* Returns `count` if the node is none of them. */
static size_t index_among(const gf_xmp_node *node, const gf_xmp_name *names, size_t count)
{
    for (size_t i = 0; i < count && names[i].name; i++)
        if (gf_xmp_is(node, &names[i]))
            return i;
    return count;
}

/* NaN if it is no number. */
static double number_of(gf_span text)
{
    double value;
    return text.size && gf_parse_number((const char *)text.data, text.size, &value) ? value : NAN;
}

/* Numbers from 0 to 2^31, parted by commas. printf's %f would heed the locale. */
static void set_numbers(follower *self, const gf_xmp_node *node, const double *numbers,
                        size_t count)
{
    char text[100];
    size_t length = 0;
    for (size_t i = 0; i < count; i++) {
        const long long millionths = llround(numbers[i] * 1e6);
        length += (size_t)snprintf(text + length, sizeof text - length, "%s%lld.%06lld",
                                   i ? ", " : "", millionths / 1000000, millionths % 1000000);
        while (text[length - 1] == '0')
            length--;
        length -= text[length - 1] == '.';
    }
    gf_xmp_set(&self->editor, node, (gf_span){(const uint8_t *)text, length});
}

static void set_number(follower *self, const gf_xmp_node *node, double number)
{
    set_numbers(self, node, &number, 1);
}

/* The size of a print is free, but the sensor's pixels to the inch are a fact. */
static void follow_density(follower *self, const gf_xmp_node *node, size_t index)
{
    const gf_span old = self->densities[index ^ gf_geometry_swaps(&self->geometry)];
    const double scale = index >= 2 ? gf_geometry_scale(&self->geometry, (int)index % 2) : 1;
    const double density = number_of(old) * scale;
    char text[40];
    if (fabs(scale - 1) > 1e-9 && density > 0 && density < 1e12) {
        snprintf(text, sizeof text, "%lld/100", llround(density * 100));
        gf_xmp_set(&self->editor, node, gf_span_of_text(text));
    } else if (old.size) {
        gf_xmp_set(&self->editor, node, old);
    }
}

static bool follow_subject(follower *self, gf_xmp_cursor inside)
{
    gf_xmp_node items[4];
    double numbers[4];
    size_t count = 0;
    while (count < 4 && gf_xmp_next(&self->editor, &inside, &items[count]))
        if (gf_xmp_is(&items[count], &ITEM)) {
            numbers[count] = number_of(items[count].value);
            count++;
        }
    if (count < 2 || !gf_geometry_map_subject(&self->geometry, numbers, count))
        return false;
    for (size_t i = 0; i < count; i++)
        set_number(self, &items[i], numbers[i]);
    return true;
}

typedef struct {
    gf_span fields[4];
    bool in_pixels;
    bool is_other_shape;
} region;

static region read_region(follower *self, const region_scheme *scheme, gf_xmp_cursor inside)
{
    region found = {0};
    for (gf_xmp_node node; gf_xmp_next(&self->editor, &inside, &node);) {
        const size_t field = index_among(&node, scheme->fields, 4);
        if (field < 4 && !found.fields[field].size)
            found.fields[field] = node.value;
        if (index_among(&node, &scheme->unit, 1) == 0)
            found.in_pixels = gf_span_equals(node.value, GF_LITERAL("pixel"));
        found.is_other_shape |= index_among(&node, scheme->other_shapes, 2) < 2;
    }
    return found;
}

/* To x, y, width and height in the result. */
static bool map_region(const gf_geometry *geometry, const region_scheme *scheme, region found,
                       double numbers[4])
{
    gf_span list = found.fields[0];
    for (size_t i = 0; i < 4; i++) {
        const gf_span text =
            scheme->fields[1].name ? found.fields[i] : gf_span_split(&list, GF_LITERAL(","));
        numbers[i] = i >= 2 && !text.size ? 0 : number_of(text);
        numbers[i] /= found.in_pixels ? geometry->source_size[i % 2] : 1;
    }
    const double anchor = scheme->centred ? 0.5 : 0;
    const double left = numbers[0] - anchor * numbers[2], top = numbers[1] - anchor * numbers[3];
    gf_box box = {left, top, left + numbers[2], top + numbers[3]};
    if (found.is_other_shape || !gf_geometry_map(geometry, &box))
        return false;
    numbers[2] = box.right - box.left;
    numbers[3] = box.bottom - box.top;
    numbers[0] = box.left + anchor * numbers[2];
    numbers[1] = box.top + anchor * numbers[3];
    for (size_t i = 0; found.in_pixels && i < 4; i++)
        numbers[i] = round(numbers[i] * geometry->size[i % 2]);
    return true;
}

static bool follow_region(follower *self, const gf_geometry *geometry, const region_scheme *scheme,
                          gf_xmp_cursor inside)
{
    const region found = read_region(self, scheme, inside);
    if (!found.fields[0].size || !(found.in_pixels || gf_geometry_moves(geometry)))
        return true;
    double numbers[4];
    if (!map_region(geometry, scheme, found, numbers))
        return false;
    for (gf_xmp_node node; gf_xmp_next(&self->editor, &inside, &node);)
        for (size_t i = 0; i < 4; i++)
            if (node.value.size && node.value.data == found.fields[i].data)
                set_numbers(self, &node, numbers + i, scheme->fields[1].name ? 1 : 4);
    return true;
}

/* Regions are meant to refer to the stored pixels. Some programs draw them on the displayed
 * picture, which shows where the size that they give is the other way round. */
static bool is_drawn_upright(follower *self, gf_xmp_cursor list)
{
    const int *size = self->geometry.source_size;
    return size[0] != size[1] &&
           number_of(gf_xmp_find(&self->editor, list, &APPLIED_SIZE[0])) == size[1] &&
           number_of(gf_xmp_find(&self->editor, list, &APPLIED_SIZE[1])) == size[0];
}

/* Between the displayed pictures. Only the sizes are right: `shown` is not turned. */
static gf_geometry as_displayed(const gf_geometry *stored)
{
    const bool turned = gf_geometry_swaps(stored);
    return (gf_geometry){.source_size = {stored->source_size[1], stored->source_size[0]},
                         .size = {stored->size[!turned], stored->size[turned]},
                         .shown = stored->shown,
                         .turn = GF_UPRIGHT};
}

static bool follow_regions(follower *self, const region_scheme *scheme, gf_xmp_cursor list)
{
    const bool upright = is_drawn_upright(self, list);
    const gf_geometry geometry = upright ? as_displayed(&self->geometry) : self->geometry;
    if (upright && gf_geometry_moves(&geometry))
        return false;
    for (gf_xmp_node node; gf_xmp_next(&self->editor, &list, &node);) {
        const size_t axis = index_among(&node, APPLIED_SIZE, 2);
        if (axis < 2)
            set_number(self, &node, geometry.size[axis]);
        if (gf_xmp_is(&node, &ITEM) &&
            !follow_region(self, &geometry, scheme, gf_xmp_enter(&list, &node))) {
            gf_xmp_remove(&self->editor, &list, &node);
            gf_lose(self->losses, "a region that does not fit the result");
        }
    }
    return true;
}

/* Returns what is lost if the node has to go, else NULL. */
static const char *follow_node(follower *self, gf_xmp_cursor *cursor, const gf_xmp_node *node)
{
    static const gf_xmp_name ORIENTATION = {TIFF, "Orientation"};
    static const gf_xmp_name SUBJECTS[] = {{GF_XMP_EXIF, "SubjectArea"},
                                           {GF_XMP_EXIF, "SubjectLocation"}};
    const gf_geometry *geometry = &self->geometry;
    const size_t size = index_among(node, SIZES, GF_COUNT_OF(SIZES));
    const size_t density = index_among(node, DENSITIES, GF_COUNT_OF(DENSITIES));
    if (size < GF_COUNT_OF(SIZES))
        set_number(self, node, geometry->size[size % 2]);
    else if (density < GF_COUNT_OF(DENSITIES))
        follow_density(self, node, density);
    else if (gf_xmp_is(node, &ORIENTATION) && gf_geometry_turns(geometry))
        set_number(self, node, GF_UPRIGHT);
    else if (index_among(node, SUBJECTS, 2) < 2)
        return follow_subject(self, gf_xmp_enter(cursor, node)) ? NULL : GF_SUBJECT_LOSS;
    for (const region_scheme *scheme = SCHEMES; scheme < SCHEMES + GF_COUNT_OF(SCHEMES); scheme++)
        if (gf_xmp_is(node, &scheme->list))
            return follow_regions(self, scheme, gf_xmp_enter(cursor, node)) ? NULL : "regions";
    for (size_t i = 0; i < GF_COUNT_OF(FIXED_PLACES); i++)
        if (node->name.size && gf_xmp_is(node, &FIXED_PLACES[i].name) &&
            gf_geometry_moves(geometry))
            return FIXED_PLACES[i].loss;
    return NULL;
}

bool gf_xmp_follow(gf_bytes *xmp, const gf_geometry *geometry, gf_loss_list *losses,
                   gf_error *error)
{
    follower self = {.geometry = *geometry, .losses = losses};
    gf_xmp_cursor cursor = gf_xmp_begin(&self.editor, xmp, error);
    for (size_t i = 0; i < GF_COUNT_OF(DENSITIES); i++)
        self.densities[i] = gf_xmp_find(&self.editor, cursor, &DENSITIES[i]);
    for (gf_xmp_node node; gf_xmp_next(&self.editor, &cursor, &node);) {
        const char *loss = follow_node(&self, &cursor, &node);
        if (loss) {
            gf_xmp_remove(&self.editor, &cursor, &node);
            gf_lose(losses, "%s", loss);
        }
    }
    return gf_xmp_end(&self.editor);
}
