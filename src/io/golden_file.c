#include "io/golden_file.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/integers.h"
#include "golden/picture.h"
#include "io/paths.h"

struct gf_check {
    gf_check_request request;
    gf_input_file file; /* closed if there is no golden, and once it has been read */
    gf_image golden;
    gf_image marks;
};

/* An update is how a damaged golden gets mended. */
static bool may_go_on_without_golden(const gf_check *check, const gf_error *error)
{
    if (!check->request.update || error->kind != GF_ERROR_INPUT)
        return false;
    gf_warn(&check->request.reading.warnings, "replacing %s", error->message);
    return true;
}

gf_check *gf_check_open(const gf_check_request *request, gf_error *error)
{
    const char *path = request->golden;
    gf_check *check = calloc(1, sizeof *check);
    if (!check) {
        (void)gf_fail_memory(error);
        gf_error_prefix(error, "%s", path);
        return NULL;
    }
    check->request = *request;
    check->request.reading.pixels_only = true;
    check->request.locate = request->locate || request->diff || request->page;
    check->request.reading.will_be_replaced = check->request.reading.to_srgb = false;
    check->request.output.make_folders = true;
    const bool missing = !gf_path_is_standard(path) && access(path, F_OK) != 0 && errno == ENOENT;
    if (request->in_memory)
        check->golden = *request->in_memory;
    if (request->in_memory || missing ||
        gf_input_file_open(&check->file, path, &check->request.reading, error) ||
        may_go_on_without_golden(check, error))
        return check;
    free(check);
    return NULL;
}

static gf_write_options writing_of(const gf_check *check, gf_format format)
{
    return (gf_write_options){.format = format, .compression = check->request.compression};
}

static gf_format diff_format(const gf_check *check)
{
    const gf_format named = gf_format_named(gf_path_extension(check->request.diff));
    return named ? named : GF_FORMAT_PNG;
}

/* Only PFM holds floats, and PNG holds all else. */
static gf_format exact_format(const gf_layout *layout)
{
    return layout->sample == GF_F32 ? GF_FORMAT_PFM : GF_FORMAT_PNG;
}

static size_t diff_memory(const gf_check *check, gf_view view)
{
    const gf_layout drawing = {view.width, view.height, 3, false, GF_U8};
    const gf_write_options writing = writing_of(check, diff_format(check));
    return gf_difference_memory(view) + gf_writer_memory(&drawing, &writing);
}

static size_t count_masks(const gf_check *check)
{
    size_t count = 0;
    for (const char *path = NULL; (path = gf_next_string(&check->request.mask_paths, path));)
        count++;
    return count;
}

/* The golden and the marks stay, while the reader, the masks, the drawings and the update take
 * turns. Masks are taken to be 8-bit RGBA, with as much again for a reader. */
size_t gf_check_memory(const gf_check *check, const gf_layout *actual)
{
    const gf_write_options updating = writing_of(check, exact_format(actual));
    const size_t in_any_case =
        gf_max_size(check->request.update ? gf_writer_memory(actual, &updating) : 0,
                    check->request.page ? gf_report_pictures_memory(actual) : 0);
    if (!check->file.reader)
        return in_any_case;
    const gf_image_info *info = gf_reader_info(check->file.reader);
    const gf_layout golden = gf_upright_layout(&info->layout, info->orientation);
    const gf_view view = gf_whole_view(&golden, actual, GF_MAX_SIDE);
    const size_t pixels = (size_t)view.width * (size_t)view.height;
    const size_t diff = check->request.diff ? diff_memory(check, view) : 0;
    const size_t masks = count_masks(check) ? 4 * pixels * (count_masks(check) + 1) : 0;
    return gf_image_size(&golden) + pixels +
           gf_max_size(gf_max_size(info->memory, masks), gf_max_size(diff, in_any_case));
}

/* An untagged golden of a filter's result is taken to be one that an update wrote before updates
 * kept the profile. */
static void warn_of_other_colours(const gf_check *check, const gf_reader *origin)
{
    const gf_colour_space expected = gf_reader_colour_space(check->file.reader);
    const gf_colour_space actual = gf_reader_colour_space(origin);
    if ((expected.tagged || !check->request.filtered) && !gf_same_colour_space(&expected, &actual))
        gf_warn(&check->request.reading.warnings,
                "its colour profile differs from that of %s, so equal values look different",
                check->request.golden);
}

static bool read_golden(gf_check *check, const gf_reader *origin, gf_error *error)
{
    if (!check->file.reader)
        return true;
    const bool read = gf_read_image(check->file.reader, &check->golden, error);
    if (read && origin)
        warn_of_other_colours(check, origin);
    gf_input_file_close(&check->file);
    if (read)
        return true;
    gf_error_prefix(error, "%s", check->request.golden);
    return may_go_on_without_golden(check, error);
}

static const gf_image *golden_of(const gf_check *check)
{
    return check->golden.pixels ? &check->golden : NULL;
}

static bool check_mask_size(const gf_check *check, const gf_image *mask, const char *name,
                            gf_error *error)
{
    const gf_layout *golden = &check->golden.layout;
    return (mask->layout.width == golden->width && mask->layout.height == golden->height) ||
           gf_fail(error, GF_ERROR_ARGUMENT, "the mask %s is %d x %d, but %s is %d x %d", name,
                   mask->layout.width, mask->layout.height, check->request.golden, golden->width,
                   golden->height);
}

/* A result of another size than its golden gets that verdict, though the masks no longer fit it. */
static bool judge(gf_check *check, const gf_image *actual, gf_judgement *judgement, gf_error *error)
{
    const gf_layout *expected = &check->golden.layout;
    const bool comparable = check->golden.pixels && expected->width == actual->layout.width &&
                            expected->height == actual->layout.height;
    const size_t count = comparable ? count_masks(check) : 0;
    gf_image *masks = calloc(count + 1, sizeof *masks);
    bool ok = masks || gf_fail_memory(error);
    const char *path = NULL;
    for (size_t i = 0; ok && i < count; i++) {
        path = gf_next_string(&check->request.mask_paths, path);
        ok = gf_load_picture(path, &check->request.reading, &masks[i], error) &&
             check_mask_size(check, &masks[i], path, error);
    }
    gf_criteria criteria = check->request.criteria;
    for (size_t i = 0; ok && comparable && i < criteria.mask_count; i++)
        ok = check_mask_size(check, &criteria.masks[i], "given", error);
    if (count > 0 || !comparable) {
        criteria.masks = masks;
        criteria.mask_count = count;
    }
    ok = ok && gf_judge(golden_of(check), actual, &criteria, judgement,
                        check->request.locate ? &check->marks : NULL, error);
    for (size_t i = 0; masks && i < count; i++)
        gf_image_free(&masks[i]);
    free(masks);
    return ok;
}

static bool save_difference(const gf_check *check, const gf_regions *regions, gf_error *error)
{
    const gf_check_request *request = &check->request;
    const gf_view view = gf_whole_view(&check->marks.layout, &check->marks.layout, GF_MAX_SIDE);
    gf_image picture;
    if (!gf_draw_difference(&check->golden, &check->marks, regions, view, &picture, error)) {
        gf_error_prefix(error, "%s", request->diff);
        return false;
    }
    const gf_write_options writing = writing_of(check, diff_format(check));
    gf_output_options output = request->output;
    output.kind = GF_FILE_DRAWING;
    const bool saved = gf_save_picture(request->diff, &picture, NULL, &writing, &output, error);
    gf_image_free(&picture);
    return saved;
}

/* Only a drawing that is known to be gfilter's own, and untouched. */
static bool remove_old_difference(const char *path, gf_error *error)
{
    gf_file_kind kind = GF_FILE_RESULT;
    return !gf_is_own_file(path, &kind) || kind != GF_FILE_DRAWING || unlink(path) == 0 ||
           errno == ENOENT || gf_fail_system(error, path, "cannot remove");
}

static bool bring_difference_up_to_date(const gf_check *check, const gf_judgement *judgement,
                                        gf_error *error)
{
    const gf_check_request *request = &check->request;
    if (!request->diff)
        return true;
    return check->golden.pixels && (judgement->verdict != GF_VERDICT_MATCH || request->draw_match)
               ? save_difference(check, &judgement->regions, error)
               : remove_old_difference(request->diff, error);
}

/* Finds whether the file is what goldens are: one whole picture that no camera dated. Anything
 * else, as when the two folders were swapped, may be somebody's only copy. Further frames, a video
 * or the date may come at the very end, so every row is read, though not kept. */
static bool read_if_golden(const char *path, uint64_t max_pixels, bool *is_golden, gf_error *error)
{
    const gf_read_options strict = {.max_pixels = max_pixels, .will_be_replaced = true};
    gf_input_file file;
    if (!gf_input_file_open(&file, path, &strict, error))
        return false;
    const gf_image_info *info = gf_reader_info(file.reader);
    const gf_source source = gf_reader_source(file.reader);
    gf_layout one_row = info->layout;
    one_row.height = 1;
    gf_image row = {0};
    bool whole = gf_image_allocate(&row, &one_row, error);
    for (int y = 0; whole && y < info->layout.height; y++)
        whole = source.read(source.context, &row, error);
    *is_golden = whole && !*info->capture_time && !info->may_be_damaged;
    if (!whole)
        gf_error_prefix(error, "%s", path);
    gf_image_free(&row);
    gf_input_file_close(&file);
    return whole;
}

static bool update_golden(const gf_check *check, const gf_image *actual, const gf_reader *origin,
                          gf_error *error)
{
    const char *path = check->request.update;
    gf_write_options writing = writing_of(check, exact_format(&actual->layout));
    if (writing.format == GF_FORMAT_PFM && actual->layout.has_alpha)
        return gf_fail(error, GF_ERROR_ARGUMENT, "%s: no golden can hold floats with alpha; %s",
                       path, gf_hint(GF_HINT_DEPTH));
    if (gf_format_named(gf_path_extension(path)) != writing.format)
        return gf_fail(error, GF_ERROR_ARGUMENT,
                       "%s: a golden must hold the result exactly, so name a .%s file", path,
                       gf_format_extension(writing.format));
    /* Of the metadata, a golden needs only what says which colours its numbers mean. */
    writing.strip = writing.upright = true;
    gf_output_options output = check->request.output;
    output.kind = GF_FILE_RESULT;
    struct stat status;
    if (!output.overwrite && gf_path_is_regular_file(path, &status) &&
        !read_if_golden(path, check->request.reading.max_pixels, &output.overwrite, error) &&
        (error->kind == GF_ERROR_MEMORY || error->kind == GF_ERROR_IO))
        return false;
    return gf_save_picture(path, actual, origin, &writing, &output, error);
}

static bool draw_for_report(const gf_check *check, const gf_image *actual, gf_finding *finding,
                            gf_error *error)
{
    if (!check->request.page)
        return true;
    gf_picture_subject subject = {golden_of(check), actual, &check->marks,
                                  .judgement = &finding->judgement};
    if (check->request.stretch)
        subject.stretch = gf_own_range(actual, subject.golden);
    if (gf_report_pictures_make(&subject, check->request.page, &finding->pictures, error))
        return true;
    gf_error_prefix(error, "%s: cannot draw it for the report", check->request.golden);
    return false;
}

bool gf_check_judge(gf_check *check, const gf_image *actual, const gf_reader *origin,
                    gf_finding *finding, gf_error *error)
{
    if (!read_golden(check, origin, error) || !judge(check, actual, &finding->judgement, error) ||
        !bring_difference_up_to_date(check, &finding->judgement, error) ||
        !draw_for_report(check, actual, finding, error))
        return false;
    if (finding->judgement.verdict == GF_VERDICT_MATCH || !check->request.update)
        return true;
    finding->accepted = update_golden(check, actual, origin, error);
    return finding->accepted;
}

void gf_check_close(gf_check *check)
{
    if (!check)
        return;
    gf_input_file_close(&check->file);
    if (!check->request.in_memory)
        gf_image_free(&check->golden);
    gf_image_free(&check->marks);
    free(check);
}

bool gf_save_report(const char *path, void (*print)(FILE *, const gf_report *),
                    const gf_report *report, gf_output_options output, gf_error *error)
{
    output.make_folders = true;
    gf_output_file *file = gf_output_file_open(path, &output, error);
    FILE *stream = file ? gf_output_file_stream(file, error) : NULL;
    if (stream)
        print(stream, report);
    const bool saved = stream && gf_output_file_commit(file, error);
    gf_output_file_close(file);
    return saved;
}
