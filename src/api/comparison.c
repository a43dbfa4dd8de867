/* Images against each other, and against golden files. */
#include "api/buffer.h"
#include "api/call.h"
#include "api/files.h"
#include "io/golden_file.h"
#include "io/paths.h"

_Static_assert((int)GFILTER_MATCH == GF_VERDICT_MATCH &&
                   (int)GFILTER_DIFFERENT == GF_VERDICT_DIFFERENT &&
                   (int)GFILTER_OTHER_SIZE == GF_VERDICT_OTHER_SIZE &&
                   (int)GFILTER_NO_GOLDEN == GF_VERDICT_MISSING,
               "verdicts are converted by a cast");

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

/* Like `file`, it must not move. */
typedef struct {
    gf_file_settings file;
    gf_check_request request;
    gfilter_verdict *verdict;
    gfilter_difference *difference; /* or NULL */
} check;

static bool prepare_check(check *self, const char *golden, const gfilter_check_options *options,
                          gfilter_verdict *verdict, gfilter_difference *difference, gf_error *error)
{
    gfilter_check_options given;
    if (!gf_require(golden, error) || !gf_require(verdict, error) ||
        (difference && !check_room(difference, error)) ||
        !gf_read_structure(options, &given, gfilter_check_options, error) ||
        !gf_check_flags(given.flags, GFILTER_PERCENT | GFILTER_UPDATE, error) ||
        !check_amount(given.tolerance, "the tolerance", error) ||
        !check_amount(given.max_differing, "max_differing", error) ||
        !gf_read_file_options(given.file, &self->file, error))
        return false;
    self->verdict = verdict;
    self->difference = difference;
    self->request = (gf_check_request){
        .golden = golden,
        .criteria = {.tolerance = given.tolerance,
                     .max_differing = given.max_differing,
                     .max_differing_is_percent = given.flags & GFILTER_PERCENT},
        .update = given.flags & GFILTER_UPDATE ? golden : NULL,
        .diff = given.diff,
        .reading = self->file.reading,
        .compression = self->file.writing.compression,
        .output = {.overwrite = self->file.output.overwrite,
                   .warnings = self->file.output.warnings},
    };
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
                      gf_error *error)
{
    if (!spare(self->request.golden, self->request.diff, error))
        return false;
    gf_check *golden = gf_check_open(&self->request, error);
    gf_judgement judgement;
    const bool judged = golden && gf_check_judge(golden, actual, origin, &judgement, error);
    gf_check_close(golden);
    if (!judged)
        return false;
    *self->verdict = (gfilter_verdict)judgement.verdict;
    if (self->difference)
        report(&judgement.difference, self->difference);
    return true;
}

gfilter_status gfilter_check(const gfilter_image *image, const char *golden,
                             const gfilter_check_options *options, gfilter_verdict *verdict,
                             gfilter_difference *difference, gfilter_error *error)
{
    gf_call call;
    gf_call_begin(&call);
    call.reads_images = true;
    check self;
    gf_buffer actual = {0};
    const bool checked = prepare_check(&self, golden, options, verdict, difference, &call.error) &&
                         gf_buffer_for_reading(&actual, image, "image", &call.error) &&
                         run_check(&self, &actual.usable, NULL, &call.error);
    gf_buffer_release(&actual);
    return gf_call_end(&call, checked, error);
}

gfilter_status gfilter_check_file(gfilter_context *context, const gfilter_chain *chain,
                                  const char *input, const char *golden,
                                  const gfilter_check_options *options, gfilter_verdict *verdict,
                                  gfilter_difference *difference, gfilter_error *error)
{
    gf_call call;
    gf_call_begin(&call);
    call.reads_images = true;
    check self;
    gf_input_file file = {0};
    gf_image actual = {0};
    bool checked =
        gf_require(context, &call.error) && gf_require(input, &call.error) &&
        prepare_check(&self, golden, options, verdict, difference, &call.error) &&
        spare(input, self.request.update, &call.error) &&
        spare(input, self.request.diff, &call.error) &&
        gf_picture_from_file(context, chain, input, &self.file, true, &file, &actual, &call.error);
    self.request.filtered = chain != NULL;
    checked = checked && run_check(&self, &actual, file.reader, &call.error);
    gf_image_free(&actual);
    gf_input_file_close(&file);
    return gf_call_end(&call, checked, error);
}
