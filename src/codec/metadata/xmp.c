#include "codec/metadata/xmp.h"

#include "base/integers.h"
#include "codec/metadata/preview.h"
#include "codec/metadata/xmp_editor.h"

#define PHOTOSHOP "http://ns.adobe.com/photoshop/1.0/", "photoshop"
#define IPTC_CORE "http://iptc.org/std/Iptc4xmpCore/", "Iptc4xmpCore"

static const gf_xmp_name EXTENSION_LINK = {"http://ns.adobe.com/xmp/note/", "xmpNote",
                                           "HasExtendedXMP"};

bool gf_xmp_remove_images(gf_bytes *xmp, const char **attachment, gf_error *error)
{
    /* The gravest loss comes first. */
    static const struct {
        gf_xmp_name name;
        const char *loss; /* what the property stands for, unless that is only a preview */
    } IMAGES[] = {
        {{GF_XMP_GOOGLE "1.0/camera/", "GCamera", "MotionPhoto*"}, "video"},
        {{GF_XMP_GOOGLE "1.0/camera/", "GCamera", "MicroVideo*"}, "video"},
        {{"http://ns.adobe.com/hdr-gain-map/", "hdrgm", "*"}, "HDR gain map"},
        {{"http://ns.apple.com/HDRGainMap/", "HDRGainMap", "*"}, "HDR gain map"},
        {{GF_XMP_GOOGLE "1.0/depthmap/", "GDepth", "*"}, "depth map"},
        {{GF_XMP_GOOGLE "1.0/image/", "GImage", "*"}, "second image"},
        {{GF_XMP_GOOGLE "dd/1.0/device", "Device", "*"}, "depth map"},
        {{GF_XMP_GOOGLE "1.0/container/item/", "Item", "*"}, NULL},
        {{GF_XMP_GOOGLE "1.0/container/", "Container", "*"}, NULL},
        {{"http://ns.adobe.com/xap/1.0/g/img/", "xmpGImg", "*"}, NULL},
        {{"http://ns.adobe.com/xap/1.0/", "xmp", "Thumbnails"}, NULL},
    };
    size_t gravest = GF_COUNT_OF(IMAGES);
    gf_xmp_editor editor;
    gf_xmp_cursor cursor = gf_xmp_begin(&editor, xmp, error);
    for (gf_xmp_node node; gf_xmp_next(&editor, &cursor, &node);) {
        size_t i = 0;
        while (i < GF_COUNT_OF(IMAGES) && !gf_xmp_is(&node, &IMAGES[i].name))
            i++;
        if (i < GF_COUNT_OF(IMAGES) || gf_is_encoded_picture(node.value))
            gf_xmp_remove(&editor, &cursor, &node);
        /* MotionPhoto="0" says that there is no video, and a namespace alone says nothing. */
        if (node.name.size && !gf_span_equals(node.value, GF_LITERAL("0")))
            gravest = gf_min_size(gravest, i);
    }
    if (gravest < GF_COUNT_OF(IMAGES) && IMAGES[gravest].loss)
        *attachment = IMAGES[gravest].loss;
    return gf_xmp_end(&editor);
}

static bool remove_nodes(gf_bytes *xmp, bool (*unwanted)(const gf_xmp_node *), gf_error *error)
{
    gf_xmp_editor editor;
    gf_xmp_cursor cursor = gf_xmp_begin(&editor, xmp, error);
    for (gf_xmp_node node; gf_xmp_next(&editor, &cursor, &node);)
        if (unwanted(&node))
            gf_xmp_remove(&editor, &cursor, &node);
    return gf_xmp_end(&editor);
}

static bool is_location(const gf_xmp_node *node)
{
    /* In any namespace, since each maker of drones has its own. One misspells "Longtitude". */
    static const char *const WORDS[] = {"GPS",      "Gps",       "atitude",
                                        "ongitude", "ongtitude", "Altitude"};
    static const gf_xmp_name PLACES[] = {
        {PHOTOSHOP, "City"},
        {PHOTOSHOP, "State"},
        {PHOTOSHOP, "Country"},
        {IPTC_CORE, "Location"},
        {IPTC_CORE, "CountryCode"},
        {GF_XMP_IPTC_EXTENSION, "Location*"},
        {"http://ns.adobe.com/xmp/1.0/DynamicMedia/", "xmpDM", "shotLocation"},
        {"http://ns.iview-multimedia.com/mediapro/", "mediapro", "Location"},
        {"http://purl.org/dc/elements/1.1/", "dc", "coverage"},
    };
    for (size_t i = 0; i < GF_COUNT_OF(WORDS); i++)
        if (gf_span_contains(node->name, gf_span_of_text(WORDS[i])))
            return true;
    for (size_t i = 0; i < GF_COUNT_OF(PLACES); i++)
        if (gf_xmp_is(node, &PLACES[i]))
            return true;
    return false;
}

bool gf_xmp_remove_location(gf_bytes *xmp, gf_error *error)
{
    return remove_nodes(xmp, is_location, error);
}

static bool is_colour_space(const gf_xmp_node *node)
{
    return gf_xmp_is(node, &(gf_xmp_name){PHOTOSHOP, "ICCProfile"}) ||
           gf_xmp_is(node, &(gf_xmp_name){PHOTOSHOP, "ColorMode"}) ||
           gf_xmp_is(node, &(gf_xmp_name){GF_XMP_EXIF, "ColorSpace"});
}

bool gf_xmp_remove_colour_space(gf_bytes *xmp, gf_error *error)
{
    return remove_nodes(xmp, is_colour_space, error);
}

static bool is_extension_link(const gf_xmp_node *node)
{
    return gf_xmp_is(node, &EXTENSION_LINK);
}

bool gf_xmp_remove_extension_link(gf_bytes *xmp, gf_error *error)
{
    return remove_nodes(xmp, is_extension_link, error);
}

uint8_t *gf_xmp_extension_link(gf_bytes *xmp)
{
    gf_xmp_editor editor;
    const gf_xmp_cursor cursor = gf_xmp_begin(&editor, xmp, NULL);
    const gf_span digest = gf_xmp_find(&editor, cursor, &EXTENSION_LINK);
    return digest.size == GF_XMP_DIGEST_SIZE ? xmp->data + (digest.data - xmp->data) : NULL;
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

    if (!gf_xmp_remove_extension_link(xmp, error) || !gf_bytes_reserve(xmp, inside.size, error))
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
