#include "codec/metadata/xmp.h"

#include "base/integers.h"

typedef struct {
    const char *uri;    /* or its beginning */
    const char *prefix; /* the customary one; a packet may declare another */
    const char *name;   /* or its beginning; empty for the whole namespace */
    const char *loss;   /* what the property stands for, unless that is only a preview */
} property;

#define GOOGLE "http://ns.google.com/photos/"

static const property IMAGES[] = {
    {GOOGLE "1.0/camera/", "GCamera", "MotionPhoto", "video"},
    {GOOGLE "1.0/camera/", "GCamera", "MicroVideo", "video"},
    {"http://ns.adobe.com/hdr-gain-map/", "hdrgm", "", "HDR gain map"},
    {"http://ns.apple.com/HDRGainMap/", "HDRGainMap", "", "HDR gain map"},
    {GOOGLE "1.0/depthmap/", "GDepth", "", "depth map"},
    {GOOGLE "1.0/image/", "GImage", "", "second image"},
    {GOOGLE "dd/1.0/device", "Device", "", "depth map"},
    {GOOGLE "1.0/container/item/", "Item", "", NULL},
    {GOOGLE "1.0/container/", "Container", "", NULL},
    {"http://ns.adobe.com/xap/1.0/g/img/", "xmpGImg", "", NULL},
    {"http://ns.adobe.com/xap/1.0/", "xmp", "Thumbnails", NULL},
};

static const property EXTENSION_LINK = {"http://ns.adobe.com/xmp/note/", "xmpNote",
                                        "HasExtendedXMP", NULL};

enum {
    MOST_ALIASES = 32,
    LONGEST_ALIAS = 32,
};

/* Copies a packet onto itself, leaving out some properties. */
typedef struct {
    const property *unwanted;
    size_t unwanted_count;
    struct {
        const property *meaning;
        char prefix[LONGEST_ALIAS];
    } aliases[MOST_ALIASES];
    size_t alias_count;
    gf_span rest;
    gf_bytes *kept;
    const property *gravest; /* the first in the table whose loss matters */
} sieve;

typedef struct {
    gf_span whole; /* with the space before it; empty where the tag has no more */
    gf_span name;
    gf_span value;
} attribute;

static size_t count_spaces(gf_span text)
{
    size_t count = 0;
    while (count < text.size && gf_is_space(text.data[count]))
        count++;
    return count;
}

static gf_span after_spaces(gf_span text)
{
    return gf_span_after(text, count_spaces(text));
}

static gf_span leading_name(gf_span text)
{
    size_t size = 0;
    while (size < text.size && !gf_is_space(text.data[size]) && !strchr("<>/=", text.data[size]))
        size++;
    return gf_span_first(text, size);
}

static attribute leading_attribute(gf_span text)
{
    gf_span rest = after_spaces(text);
    const gf_span name = leading_name(rest);
    rest = after_spaces(gf_span_after(rest, name.size));
    if (!name.size || !gf_span_take(&rest, GF_LITERAL("=")))
        return (attribute){0};
    rest = after_spaces(rest);
    if (!rest.size || (rest.data[0] != '"' && rest.data[0] != '\''))
        return (attribute){0};
    const gf_span quote = gf_span_first(rest, 1);
    rest = gf_span_after(rest, 1);
    const gf_span value = gf_span_split(&rest, quote);
    return (attribute){gf_span_first(text, text.size - rest.size), name, value};
}

/* What follows the attributes at the start of `text`. */
static gf_span after_attributes(gf_span text)
{
    for (attribute next; (next = leading_attribute(text)).whole.size;)
        text = gf_span_after(text, next.whole.size);
    return after_spaces(text);
}

/* What follows the element that `text` starts with. */
static gf_span after_element(gf_span text)
{
    size_t depth = 0;
    do {
        gf_span_split(&text, GF_LITERAL("<"));
        if (gf_span_take(&text, GF_LITERAL("!--"))) {
            gf_span_split(&text, GF_LITERAL("-->"));
        } else if (gf_span_take(&text, GF_LITERAL("![CDATA["))) {
            gf_span_split(&text, GF_LITERAL("]]>"));
        } else {
            const bool closes = gf_span_take(&text, GF_LITERAL("/"));
            text = after_attributes(gf_span_after(text, leading_name(text).size));
            if (closes)
                depth--;
            else if (!gf_span_starts(text, GF_LITERAL("/")))
                depth++;
            gf_span_split(&text, GF_LITERAL(">"));
        }
    } while (depth && text.size);
    return text;
}

/* Base64 of the first bytes of a JPEG or a PNG. */
static bool is_encoded_picture(gf_span value)
{
    value = after_spaces(value);
    return gf_span_starts(value, GF_LITERAL("/9j/")) ||
           gf_span_starts(value, GF_LITERAL("iVBORw0KGgo"));
}

static void learn_alias(sieve *self, gf_span prefix, gf_span uri)
{
    for (size_t i = 0; i < self->unwanted_count; i++) {
        const property *candidate = &self->unwanted[i];
        if (!gf_span_starts(uri, gf_span_of_text(candidate->uri)) ||
            gf_span_equals(prefix, gf_span_of_text(candidate->prefix)) || !prefix.size ||
            prefix.size >= LONGEST_ALIAS || self->alias_count == MOST_ALIASES)
            continue;
        /* Many namespaces begin like Adobe's basic one; they must not use up the list. */
        if (*candidate->name && uri.size != strlen(candidate->uri))
            continue;
        self->aliases[self->alias_count].meaning = candidate;
        memcpy(self->aliases[self->alias_count++].prefix, prefix.data, prefix.size);
    }
}

static bool is_named(const property *candidate, const char *prefix, gf_span name)
{
    return gf_span_take(&name, gf_span_of_text(prefix)) &&
           (name.size == 0 || gf_span_take(&name, GF_LITERAL(":"))) &&
           gf_span_starts(name, gf_span_of_text(candidate->name));
}

/* A bare prefix finds a namespace that is unwanted as a whole. */
static const property *look_up(const sieve *self, gf_span name)
{
    for (size_t i = 0; i < self->unwanted_count; i++)
        if (is_named(&self->unwanted[i], self->unwanted[i].prefix, name))
            return &self->unwanted[i];
    for (size_t i = 0; i < self->alias_count; i++)
        if (is_named(self->aliases[i].meaning, self->aliases[i].prefix, name))
            return self->aliases[i].meaning;
    return NULL;
}

static bool is_unwanted(sieve *self, gf_span name, gf_span value)
{
    if (gf_span_take(&name, GF_LITERAL("xmlns:")))
        return look_up(self, name) != NULL;
    const property *found = look_up(self, name);
    /* MotionPhoto="0" says that there is no video. */
    const bool denied = gf_span_equals(value, GF_LITERAL("0"));
    if (found && found->loss && !denied && (!self->gravest || found < self->gravest))
        self->gravest = found;
    return found || is_encoded_picture(value);
}

static void keep(sieve *self, size_t size)
{
    size = gf_min_size(size, self->rest.size);
    memmove(self->kept->data + self->kept->size, self->rest.data, size);
    self->kept->size += size;
    self->rest = gf_span_after(self->rest, size);
}

static void sift_tag(sieve *self)
{
    const gf_span name = leading_name(gf_span_after(self->rest, 1));
    if (!name.size || name.data[0] == '!' || name.data[0] == '?') {
        keep(self, 1);
        return;
    }
    gf_span content = gf_span_after(self->rest, 1 + name.size);
    for (attribute next; (next = leading_attribute(content)).whole.size;) {
        if (gf_span_take(&next.name, GF_LITERAL("xmlns:")))
            learn_alias(self, next.name, next.value);
        content = gf_span_after(content, next.whole.size);
    }
    content = after_spaces(content);
    const gf_span text = gf_span_take(&content, GF_LITERAL(">"))
                             ? gf_span_split(&content, GF_LITERAL("<"))
                             : GF_LITERAL("");
    if (is_unwanted(self, name, text)) {
        self->rest = after_element(self->rest);
        return;
    }
    keep(self, 1 + name.size);
    for (attribute next; (next = leading_attribute(self->rest)).whole.size;) {
        if (is_unwanted(self, next.name, next.value))
            self->rest = gf_span_after(self->rest, next.whole.size);
        else
            keep(self, next.whole.size);
    }
}

static const char *remove_properties(gf_bytes *xmp, const property *unwanted, size_t count)
{
    sieve self = {
        .unwanted = unwanted, .unwanted_count = count, .rest = gf_span_of(xmp), .kept = xmp};
    xmp->size = 0;
    while (self.rest.size) {
        if (self.rest.data[0] == '<')
            sift_tag(&self);
        else
            keep(&self, gf_span_find(self.rest, GF_LITERAL("<")));
    }
    return self.gravest ? self.gravest->loss : NULL;
}

const char *gf_xmp_remove_images(gf_bytes *xmp)
{
    return remove_properties(xmp, IMAGES, GF_COUNT_OF(IMAGES));
}

void gf_xmp_remove_extension_link(gf_bytes *xmp)
{
    remove_properties(xmp, &EXTENSION_LINK, 1);
}

/* The value of a simple property, as an attribute or an element, if it has this size. */
static uint8_t *find_value(const gf_bytes *xmp, gf_span name, size_t size)
{
    gf_span rest = gf_span_after(gf_span_of(xmp), gf_span_find(gf_span_of(xmp), name));
    gf_span value = leading_attribute(rest).value;
    if (!value.size) {
        gf_span_split(&rest, GF_LITERAL(">"));
        value = gf_span_split(&rest, GF_LITERAL("<"));
    }
    return value.size == size ? xmp->data + (value.data - xmp->data) : NULL;
}

void gf_xmp_turn_upright(gf_bytes *xmp)
{
    uint8_t *orientation = find_value(xmp, GF_LITERAL("tiff:Orientation"), 1);
    if (orientation)
        *orientation = '1';
}

uint8_t *gf_xmp_extension_link(const gf_bytes *xmp)
{
    return find_value(xmp, GF_LITERAL(":HasExtendedXMP"), GF_XMP_DIGEST_SIZE);
}

bool gf_xmp_merge(gf_bytes *xmp, gf_bytes *extension, gf_error *error)
{
    if (!extension->size)
        return true;
    const gf_span end_tag = GF_LITERAL("</rdf:RDF>");
    gf_span inside = gf_span_of(extension);
    gf_span_split(&inside, GF_LITERAL("<rdf:RDF"));
    gf_span_split(&inside, GF_LITERAL(">"));
    inside = gf_span_split(&inside, end_tag);

    gf_xmp_remove_extension_link(xmp);
    if (!gf_bytes_reserve(xmp, inside.size, error))
        return false;
    const size_t end = gf_span_find(gf_span_of(xmp), end_tag);
    memmove(xmp->data + end + inside.size, xmp->data + end, xmp->size - end);
    memcpy(xmp->data + end, inside.data, inside.size);
    xmp->size += inside.size;
    gf_bytes_free(extension);
    return true;
}

bool gf_xmp_move_to_extension(gf_bytes *xmp, gf_bytes *extension, gf_error *error)
{
    if (!gf_xmp_merge(xmp, extension, error))
        return false;
    gf_bytes_free(extension);
    *extension = *xmp;
    *xmp = (gf_bytes){0};
    return gf_bytes_printf(xmp, error,
                           "<?xpacket begin='\xEF\xBB\xBF' id='W5M0MpCehiHzreSzNTczkc9d'?>"
                           "<x:xmpmeta xmlns:x='adobe:ns:meta/'>"
                           "<rdf:RDF xmlns:rdf='http://www.w3.org/1999/02/22-rdf-syntax-ns#'>"
                           "<rdf:Description rdf:about='' xmlns:xmpNote='%s' "
                           "xmpNote:HasExtendedXMP='%0*d'/></rdf:RDF></x:xmpmeta>"
                           "<?xpacket end='w'?>",
                           EXTENSION_LINK.uri, GF_XMP_DIGEST_SIZE, 0);
}
