/* Images against each other, and against golden files. */
#include <stdlib.h>
#include <string.h>

#include "api/buffer.h"
#include "api/call.h"
#include "api/files.h"
#include "base/escape.h"
#include "io/golden_file.h"
#include "io/paths.h"

static bool check_room(const gfilter_difference *difference, gf_error *error)
{
    return difference->size >= sizeof *difference ||
           gf_check_structure_size(difference->size, sizeof *difference, "gfilter_difference",
                                   error);
}

static bool check_amount(double amount, const char *name, gf_error *error)
{
    return amount >= 0 || gf_fail(error, GF_ERROR_ARGUMENT, "%s must be 0 or more", name);
}

static void report(const gf_difference *found, gfilter_difference *difference)
{
    *difference = (gfilter_difference){difference->size, found->differing, found->max_difference,
                                       found->psnr,      found->worst_x,   found->worst_y};
}

static bool compare(const gf_image *expected, const gf_image *actual, double tolerance,
                    gfilter_difference *difference, gf_error *error)
{
    if (!check_room(difference, error) || !check_amount(tolerance, "the tolerance", error))
        return false;
    const gf_difference found = gf_compare(expected, actual, tolerance);
    if (!found.comparable)
        return gf_fail(error, GF_ERROR_ARGUMENT, "the sizes differ: %d x %d and %d x %d",
                       expected->layout.width, expected->layout.height, actual->layout.width,
                       actual->layout.height);
    report(&found, difference);
    return true;
}

gfilter_status gfilter_compare(const gfilter_image *expected, const gfilter_image *actual,
                               double tolerance, gfilter_difference *difference,
                               gfilter_error *error)
{
    gf_call call;
    gf_call_begin(&call);
    gf_buffer first = {0};
    gf_buffer second = {0};
    const bool compared =
        gf_require(difference, &call.error) &&
        gf_buffer_for_reading(&first, expected, "expected", &call.error) &&
        gf_buffer_for_reading(&second, actual, "actual", &call.error) &&
        compare(&first.usable, &second.usable, tolerance, difference, &call.error);
    gf_buffer_release(&first);
    gf_buffer_release(&second);
    return gf_call_end(&call, compared, error);
}

/* Like `file`, it must not move. All zeros may be ended. */
typedef struct {
    gf_file_settings file;
    gf_check_request request;
    gf_page_budget empty_page; /* so that the entry has every size of picture */
    const char *name;
    gf_buffer *mask_buffers;
    gf_image *masks;
} check;

static void end_check(check *self)
{
    for (size_t i = 0; i < self->request.criteria.mask_count; i++)
        gf_buffer_release(&self->mask_buffers[i]);
    free(self->mask_buffers);
    free(self->masks);
}

static bool read_masks(check *self, const gfilter_check_options *given, gf_error *error)
{
    const size_t count = given->ignore_mask_count;
    if (count == 0)
        return true;
    if (!gf_require(given->ignore_masks, error))
        return false;
    if (!(self->mask_buffers = calloc(count, sizeof *self->mask_buffers)) ||
        !(self->masks = calloc(count, sizeof *self->masks)))
        return gf_fail_memory(error);
    self->request.criteria.masks = self->masks;
    self->request.criteria.mask_count = count;
    for (size_t i = 0; i < count; i++) {
        /* The caller's structures may be larger than ours. */
        const void *mask = (const char *)given->ignore_masks + i * given->ignore_masks->size;
        if (!gf_buffer_for_reading(&self->mask_buffers[i], mask, "mask", error))
            return false;
        self->masks[i] = self->mask_buffers[i].usable;
    }
    return true;
}

static bool begin_check(check *self, const char *golden, const gfilter_check_options *options,
                        gfilter_finding **finding, gf_error *error)
{
    if (!gf_require(finding, error))
        return false;
    *finding = NULL;
    gfilter_check_options given;
    if (!gf_require(golden, error) ||
        !gf_read_structure(options, &given, gfilter_check_options, error) ||
        !gf_check_flags(given.flags,
                        GFILTER_PERCENT | GFILTER_IGNORE_ANTIALIASING | GFILTER_IGNORE_HIDDEN |
                            GFILTER_REPORT | GFILTER_UPDATE | GFILTER_RAW_TOLERANCE |
                            GFILTER_STRETCH,
                        error) ||
        !check_amount(given.tolerance, "the tolerance", error) ||
        !check_amount(given.max_differing, "max_differing", error) ||
        (given.ignore_count > 0 && !gf_require(given.ignore, error)) ||
        !gf_read_file_options(given.file, &self->file, error))
        return false;
    self->name = given.name ? given.name : golden;
    self->request = (gf_check_request){
        .golden = golden,
        .criteria = {.tolerance = given.tolerance,
                     .tolerance_is_raw = given.flags & GFILTER_RAW_TOLERANCE,
                     .max_differing = given.max_differing,
                     .max_differing_is_percent = given.flags & GFILTER_PERCENT,
                     .ignore_antialiasing = given.flags & GFILTER_IGNORE_ANTIALIASING,
                     .ignore_hidden = given.flags & GFILTER_IGNORE_HIDDEN,
                     .ignored = gf_rectangles(given.ignore),
                     .ignored_count = given.ignore_count},
        .locate = true,
        .page = given.flags & GFILTER_REPORT ? &self->empty_page : NULL,
        .stretch = given.flags & GFILTER_STRETCH,
        .update = given.flags & GFILTER_UPDATE ? golden : NULL,
        .diff = given.diff,
        .reading = self->file.reading,
        .compression = self->file.writing.compression,
        .output = self->file.output,
    };
    return read_masks(self, &given, error);
}

void gfilter_finding_free(gfilter_finding *finding)
{
    if (!finding)
        return;
    free((void *)finding->regions);
    free((void *)finding->text);
    free((void *)finding->entry.data);
    free(finding);
}

static bool put_in_words(const gf_finding *found, gfilter_finding *finding, gf_error *error)
{
    char *text = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&text, &length);
    if (!stream)
        return gf_fail_memory(error);
    gf_print_finding(stream, found, gf_print_plain);
    const bool printed = !ferror(stream);
    const bool closed = fclose(stream) == 0;
    finding->text = text;
    return (printed && closed && text) || gf_fail_memory(error);
}

/* Takes the regions from `found`. */
static bool publish(gf_finding *found, bool with_entry, gfilter_finding **published,
                    gf_error *error)
{
    _Static_assert(sizeof(gfilter_region) == sizeof(gf_region), "regions are converted by a cast");
    static const gfilter_verdict verdicts[] = {
        [GF_VERDICT_MATCH] = GFILTER_MATCH,
        [GF_VERDICT_DIFFERENT] = GFILTER_DIFFERENT,
        [GF_VERDICT_OTHER_SIZE] = GFILTER_OTHER_SIZE,
        [GF_VERDICT_MISSING] = GFILTER_NO_GOLDEN,
    };
    gfilter_finding *finding = malloc(sizeof *finding);
    if (!finding)
        return gf_fail_memory(error);
    gf_judgement *judgement = &found->judgement;
    gf_bytes entry = {0};
    const bool packed = !with_entry || gf_finding_pack(found, &entry, error);
    *finding = (gfilter_finding){
        .verdict = verdicts[judgement->verdict],
        .difference.size = sizeof finding->difference,
        .ignored = judgement->difference.ignored,
        .excused = judgement->difference.excused,
        .regions = (const gfilter_region *)judgement->regions.largest,
        .region_count = judgement->regions.listed,
        .entry = {entry.data, entry.size},
    };
    judgement->regions.largest = NULL;
    report(&judgement->difference, &finding->difference);
    if (!packed || !put_in_words(found, finding, error)) {
        gfilter_finding_free(finding);
        return false;
    }
    *published = finding;
    return true;
}

/* `written` may be NULL. */
static bool spare(const char *read, const char *written, gf_error *error)
{
    return !written || !gf_paths_are_same_file(read, written) ||
           gf_fail(error, GF_ERROR_ARGUMENT, "%s: is read by this check, and would be overwritten",
                   written);
}

static bool run_check(const check *self, const gf_image *actual, const gf_reader *origin,
                      gfilter_finding **finding, gf_error *error)
{
    if (!spare(self->request.golden, self->request.diff, error))
        return false;
    gf_finding found = {.name = strdup(self->name), .golden = strdup(self->request.golden)};
    gf_check *golden = NULL;
    const bool judged = ((found.name && found.golden) || gf_fail_memory(error)) &&
                        (golden = gf_check_open(&self->request, error)) &&
                        gf_check_judge(golden, actual, origin, &found, error) &&
                        publish(&found, self->request.page != NULL, finding, error);
    gf_check_close(golden);
    gf_finding_free(&found);
    return judged;
}

gfilter_status gfilter_check(const gfilter_image *image, const char *golden,
                             const gfilter_check_options *options, gfilter_finding **finding,
                             gfilter_error *error)
{
    gf_call call;
    gf_call_begin(&call);
    call.reads_images = true;
    check self = {0};
    gf_buffer actual = {0};
    const bool checked = begin_check(&self, golden, options, finding, &call.error) &&
                         gf_buffer_for_reading(&actual, image, "image", &call.error) &&
                         run_check(&self, &actual.usable, NULL, finding, &call.error);
    gf_buffer_release(&actual);
    end_check(&self);
    return gf_call_end(&call, checked, error);
}

gfilter_status gfilter_check_file(gfilter_context *context, const gfilter_chain *chain,
                                  const char *input, const char *golden,
                                  const gfilter_check_options *options, gfilter_finding **finding,
                                  gfilter_error *error)
{
    gf_call call;
    gf_call_begin(&call);
    call.reads_images = true;
    check self = {0};
    gf_input_file file = {0};
    gf_image actual = {0};
    bool checked =
        begin_check(&self, golden, options, finding, &call.error) &&
        gf_require(context, &call.error) && gf_require(input, &call.error) &&
        spare(input, self.request.update, &call.error) &&
        spare(input, self.request.diff, &call.error) &&
        gf_picture_from_file(context, chain, input, &self.file, true, &file, &actual, &call.error);
    self.request.filtered = chain != NULL;
    checked = checked && run_check(&self, &actual, file.reader, finding, &call.error);
    gf_image_free(&actual);
    gf_input_file_close(&file);
    end_check(&self);
    return gf_call_end(&call, checked, error);
}

gfilter_status gfilter_judge(const gfilter_image *expected, const gfilter_image *actual,
                             const gfilter_check_options *options, gfilter_finding **finding,
                             gfilter_error *error)
{
    gf_call call;
    gf_call_begin(&call);
    check self = {0};
    gf_buffer first = {0};
    gf_buffer second = {0};
    bool judged = begin_check(&self, "the expected image", options, finding, &call.error) &&
                  (!self.request.update || gf_fail(&call.error, GF_ERROR_ARGUMENT,
                                                   "a golden in memory cannot be updated")) &&
                  gf_buffer_for_reading(&first, expected, "expected", &call.error) &&
                  gf_buffer_for_reading(&second, actual, "actual", &call.error);
    self.request.in_memory = &first.usable;
    judged = judged && run_check(&self, &second.usable, NULL, finding, &call.error);
    gf_buffer_release(&first);
    gf_buffer_release(&second);
    end_check(&self);
    return gf_call_end(&call, judged, error);
}
