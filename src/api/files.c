#include "api/files.h"

#include "api/buffer.h"
#include "api/call.h"
#include "io/paths.h"

static bool read_subsampling(int number, gf_subsampling *subsampling, gf_error *error)
{
    *subsampling = number == 444   ? GF_SUBSAMPLING_444
                   : number == 422 ? GF_SUBSAMPLING_422
                   : number == 420 ? GF_SUBSAMPLING_420
                                   : GF_SUBSAMPLING_DEFAULT;
    return number == 0 || *subsampling != GF_SUBSAMPLING_DEFAULT ||
           gf_fail(error, GF_ERROR_ARGUMENT, "subsampling is %d, not 444, 422 or 420", number);
}

static bool read_writing(const gfilter_file_options *given, gf_write_options *writing,
                         gf_error *error)
{
    *writing = (gf_write_options){
        .format = given->format ? gf_format_named(given->format) : GF_FORMAT_UNKNOWN,
        .quality = given->quality,
        .compression = given->compression == -1  ? 0
                       : given->compression == 0 ? 1
                                                 : given->compression,
        .progressive = given->flags & GFILTER_PROGRESSIVE,
        .strip = given->flags & GFILTER_STRIP,
        .lossless = given->flags & GFILTER_LOSSLESS,
        .strip_location = given->flags & GFILTER_STRIP_LOCATION,
    };
    if (given->format && writing->format == GF_FORMAT_UNKNOWN)
        return gf_fail(error, GF_ERROR_ARGUMENT, "cannot write the format '%s'", given->format);
    return read_subsampling(given->subsampling, &writing->subsampling, error);
}

bool gf_read_file_options(const gfilter_file_options *options, gf_file_settings *settings,
                          gf_error *error)
{
    gfilter_file_options given;
    if (!gf_read_structure(options, &given, gfilter_file_options, error) ||
        !gf_check_flags(given.flags,
                        GFILTER_FIRST_FRAME | GFILTER_STRIP | GFILTER_PROGRESSIVE |
                            GFILTER_OVERWRITE | GFILTER_PRESERVE_TIMES | GFILTER_STRIP_LOCATION |
                            GFILTER_TO_SRGB | GFILTER_LOSSLESS,
                        error))
        return false;
    if (given.depth != 0 && given.depth != 8 && given.depth != 16 && given.depth != 32)
        return gf_fail(error, GF_ERROR_ARGUMENT, "depth is %d, not 8, 16 or 32", given.depth);
    const gf_warnings warnings = {given.warn, given.user};
    *settings = (gf_file_settings){
        .depth = given.depth,
        .preserve_times = given.flags & GFILTER_PRESERVE_TIMES,
        .reading = {.max_pixels = given.max_pixels,
                    .first_frame = given.flags & GFILTER_FIRST_FRAME,
                    .to_srgb = given.flags & GFILTER_TO_SRGB,
                    .warnings = warnings},
        .output = {.overwrite = given.flags & GFILTER_OVERWRITE, .warnings = warnings},
    };
    return read_writing(&given, &settings->writing, error) &&
           gf_read_run_options(given.run, &settings->run, error);
}

static gf_file_request request_on(const gfilter_context *context, const gfilter_chain *chain,
                                  const gf_file_settings *settings)
{
    return (gf_file_request){
        .engine = context->engine,
        .chain = gf_filters_of(chain),
        .depth = settings->depth,
        .max_pixels = settings->reading.max_pixels,
        .keep_nan = !chain || chain->keep_nan,
        .threads = context->threads,
        .progress = settings->run.progress,
        .warnings = settings->reading.warnings,
    };
}

static bool run_job(const gfilter_context *context, const gf_file_request *request,
                    const gf_run *run, gf_output_file *output, gf_image *picture, gf_error *error)
{
    gf_file_job *job = gf_file_job_plan(request, error);
    if (!job)
        return false;
    if (context->max_memory)
        gf_file_job_fit(job, context->max_memory);
    gf_file_result result;
    const bool ok = gf_file_job_run(job, output, &result, error);
    gf_file_job_free(job);
    if (ok)
        gf_report_run(run, &result.outcome);
    if (picture)
        *picture = result.picture;
    return ok;
}

bool gf_picture_from_file(const gfilter_context *context, const gfilter_chain *chain,
                          const char *path, const gf_file_settings *settings, bool compared,
                          gf_input_file *input, gf_image *picture, gf_error *error)
{
    gf_read_options reading = settings->reading;
    reading.pixels_only = true;
    reading.threads = context->threads;
    if (!gf_input_file_open(input, path, &reading, error))
        return false;
    gf_file_request request = request_on(context, chain, settings);
    request.reader = input->reader;
    request.input_name = path;
    request.picture = true;
    request.compared = compared;
    return run_job(context, &request, &settings->run, NULL, picture, error);
}

gfilter_status gfilter_read(gfilter_context *context, const char *path,
                            const gfilter_file_options *options, gfilter_image *image,
                            gfilter_error *error)
{
    gf_call call;
    gf_call_begin(&call);
    call.reads_images = true;
    if (!gf_require(image, &call.error) ||
        !gf_check_structure_size(image->size, sizeof *image, "gfilter_image", &call.error))
        return gf_call_end(&call, false, error);
    gf_file_settings settings;
    gf_input_file input = {0};
    gf_image picture = {0};
    const bool read =
        gf_require(context, &call.error) && gf_require(path, &call.error) &&
        gf_read_file_options(options, &settings, &call.error) &&
        gf_picture_from_file(context, NULL, path, &settings, false, &input, &picture, &call.error);
    gf_input_file_close(&input);
    if (!read)
        gf_image_free(&picture);
    const gf_layout *layout = &picture.layout;
    *image = (gfilter_image){image->size,    picture.pixels,   layout->width,
                             layout->height, layout->channels, (gfilter_sample)layout->sample,
                             picture.stride};
    return gf_call_end(&call, read, error);
}

void gfilter_image_free(gfilter_image *image)
{
    if (!image)
        return;
    gf_image_free(&(gf_image){.pixels = image->pixels});
    image->pixels = NULL;
}

/* `input` holds the request's reader, if it has one, and is closed before the output replaces
 * anything. */
static bool write_file(const gfilter_context *context, gf_file_request *request,
                       const gf_file_settings *settings, gf_input_file *input, gf_error *error)
{
    const char *path = request->output_name;
    const gf_image_info *info = request->reader ? gf_reader_info(request->reader) : NULL;
    request->write = settings->writing;
    if (!gf_choose_format(path, settings->writing.format, info ? info->format : GF_FORMAT_PNG,
                          settings->output.kind == GF_FILE_REPLACEMENT, request->warnings,
                          &request->write.format, error))
        return false;
    gf_output_file *output = gf_output_file_open(path, &settings->output, error);
    bool ok = output && run_job(context, request, &settings->run, output, NULL, error);
    if (ok && info && info->may_be_damaged)
        gf_output_file_keep_source(output);
    gf_input_file_close(input);
    ok = ok && gf_output_file_commit(output, error);
    gf_output_file_close(output);
    return ok;
}

gfilter_status gfilter_write(gfilter_context *context, const gfilter_image *image, const char *path,
                             const gfilter_file_options *options, gfilter_error *error)
{
    gf_call call;
    gf_call_begin(&call);
    gf_file_settings settings;
    gf_buffer from = {0};
    bool written = gf_require(context, &call.error) && gf_require(path, &call.error) &&
                   gf_read_file_options(options, &settings, &call.error) &&
                   gf_buffer_for_reading(&from, image, "image", &call.error);
    if (written) {
        gf_file_request request = request_on(context, NULL, &settings);
        request.pixels = from.usable;
        request.input_name = request.output_name = path;
        written = write_file(context, &request, &settings, &(gf_input_file){0}, &call.error);
    }
    gf_buffer_release(&from);
    return gf_call_end(&call, written, error);
}

static bool filter_file(const gfilter_context *context, const gfilter_chain *chain,
                        const char *from, const char *to, gf_file_settings *settings,
                        gf_error *error)
{
    struct stat status;
    const bool replaces = gf_path_is_regular_file(to, &status) && !gf_path_is_standard(from) &&
                          gf_paths_are_same_file(from, to);
    settings->reading.will_be_replaced = replaces;
    settings->reading.threads = context->threads;
    gf_input_file input;
    if (!gf_input_file_open(&input, from, &settings->reading, error))
        return false;
    settings->output.kind = replaces ? GF_FILE_REPLACEMENT : GF_FILE_RESULT;
    settings->output.source = &input.status;
    settings->output.preserve_times = settings->preserve_times;
    gf_file_request request = request_on(context, chain, settings);
    request.reader = input.reader;
    request.input_name = from;
    request.output_name = to;
    const bool written = write_file(context, &request, settings, &input, error);
    settings->output.source = NULL;
    gf_input_file_close(&input);
    return written;
}

gfilter_status gfilter_filter_file(gfilter_context *context, const gfilter_chain *chain,
                                   const char *input, const char *output,
                                   const gfilter_file_options *options, gfilter_error *error)
{
    gf_call call;
    gf_call_begin(&call);
    call.reads_images = true;
    gf_file_settings settings;
    const bool written = gf_require(context, &call.error) && gf_require(input, &call.error) &&
                         gf_require(output, &call.error) &&
                         gf_read_file_options(options, &settings, &call.error) &&
                         filter_file(context, chain, input, output, &settings, &call.error);
    return gf_call_end(&call, written, error);
}
