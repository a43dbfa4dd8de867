/* What follows the end of an image. None of it is carried over, so the question is only whether
 * that is a loss. */
#include <math.h>

#include "base/integers.h"
#include "codec/metadata/preview.h"
#include "codec/reader.h"

enum {
    OVERLAP = 20,          /* so that no signature is split */
    HEADER_SIZE = 1 << 17, /* more than a preview has before its scan */
    MOST_PREVIEWS = 16,
    LONGEST_PREVIEW = 2048, /* in pixels */
    /* Cameras leave a few hundred bytes of their own, such as the time in another form. */
    MOST_SCRAPS = 4096,
    SHORTEST_TEXT = 8,
};

typedef struct {
    bool image;
    int previews;
    bool document;
    size_t scraps; /* bytes that are neither padding nor a preview */
    bool binary;   /* they are not someone's words */
} contents;

static bool contains_any(gf_span bytes, const char *const *signatures)
{
    for (; *signatures; signatures++)
        if (gf_span_contains(bytes, gf_span_of_text(*signatures)))
            return true;
    return false;
}

/* The offset of what may be a JPEG, or the size. Tables or an application segment come first. */
static size_t find_jpeg(gf_span bytes)
{
    for (gf_span rest = bytes; rest.size;) {
        gf_span_split(&rest, GF_LITERAL("\xFF\xD8\xFF"));
        if (rest.size && (rest.data[0] == 0xDB || (rest.data[0] >= 0xE0 && rest.data[0] <= 0xEF)))
            return bytes.size - rest.size - 3;
    }
    return bytes.size;
}

/* Much smaller than the picture, and of its shape or a screen's. A gain map or a depth map is
 * grey, and another photo has EXIF of its own. */
static bool is_preview(const gf_jpeg_outline *jpeg, const gf_layout *picture)
{
    static const int SCREENS[][2] = {{160, 120}, {320, 240}, {640, 480}, {1280, 720}, {1920, 1080}};
    const int longer = gf_max(jpeg->width, jpeg->height);
    const int shorter = gf_min(jpeg->width, jpeg->height);
    const double shape =
        (double)gf_min(picture->width, picture->height) / gf_max(picture->width, picture->height);
    /* Encoders round a side to whole blocks. */
    bool fits = fabs(shorter - shape * longer) <= fmin(16, 0.05 * longer);
    for (size_t i = 0; i < GF_COUNT_OF(SCREENS); i++)
        fits |= longer == SCREENS[i][0] && shorter == SCREENS[i][1];
    return fits && jpeg->size && shorter > 0 && longer <= LONGEST_PREVIEW && !jpeg->has_exif &&
           2.0 * longer * shorter <= (double)picture->width * picture->height &&
           (jpeg->components > 1 || picture->channels < 3);
}

/* With the input at what may be a JPEG. */
static bool judge_jpeg(gf_reader *reader, contents *found, gf_error *error)
{
    if (!gf_input_fill(&reader->input, HEADER_SIZE, error))
        return false;
    const gf_jpeg_outline jpeg = gf_outline_jpeg(gf_input_peek(&reader->input));
    if (is_preview(&jpeg, &reader->stored) && found->previews < MOST_PREVIEWS)
        found->previews++;
    else
        found->image = true;
    gf_input_advance(&reader->input, gf_max_size(jpeg.size, 1));
    return true;
}

bool gf_reader_check_trailer(gf_reader *reader, gf_error *error)
{
    static const char *const VIDEOS[] = {"ftypmp4", "ftypiso", "ftypqt ", NULL};
    static const char *const IMAGES[] = {"\x89PNG\r\n", NULL};
    /* Archives, sound, captions and a raw converter's settings. */
    static const char *const DOCUMENTS[] = {
        "PK\3\4", "Rar!\x1A", "%PDF-",     "WAVEfmt",
        "AXS!",   "cbipcbbl", "<?xpacket", "CANON OPTIONAL DATA",
        NULL};
    gf_input *input = &reader->input;
    contents found = {0};
    for (bool more = true; more;) {
        if (!gf_input_fill(input, OVERLAP + 1, error))
            return false;
        const gf_span bytes = gf_input_peek(input);
        if (contains_any(bytes, VIDEOS))
            return gf_reader_lose_attachment(reader, "video", error);
        found.image = found.image || contains_any(bytes, IMAGES);
        found.document = found.document || contains_any(bytes, DOCUMENTS);
        const size_t jpeg = found.image ? bytes.size : find_jpeg(bytes);
        more = jpeg < bytes.size || bytes.size > OVERLAP;
        const size_t passed = jpeg < bytes.size || !more ? jpeg : bytes.size - OVERLAP;
        found.scraps += found.previews ? 0 : gf_count_unpadded(gf_span_first(bytes, passed));
        for (size_t i = 0; i < passed && !found.binary; i++)
            found.binary =
                (bytes.data[i] < ' ' && !gf_is_space(bytes.data[i])) || bytes.data[i] == 0xFF;
        gf_input_advance(input, passed);
        if (jpeg < bytes.size && !judge_jpeg(reader, &found, error))
            return false;
    }
    if (reader->trailer_explained)
        return true;
    if (found.image)
        return gf_reader_lose_attachment(reader, "second image", error);
    gf_metadata *late = &reader->late_metadata;
    const bool of_worth =
        found.document || found.scraps >= (found.binary ? MOST_SCRAPS : SHORTEST_TEXT);
    if (of_worth || found.scraps)
        gf_lose(of_worth ? &late->lost : &late->trifles, "data after the end of the image");
    if (found.previews)
        gf_lose(&late->trifles, "a preview after the end of the image");
    return true;
}
