#include "io/file_job.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/integers.h"

enum {
    DECODED_ROWS = 32
};

struct gf_file_job {
    gf_file_request request;
    gf_image_info info;
    gf_job work;
    gf_plan *plan;
    gf_layout upright_layout; /* of the result */

    gf_image upright; /* the whole result, for those who cannot take it in bands */
    gf_digester *digester;
    gf_output_file *output;
    gf_writer *writer;
    gf_sink writer_sink; /* zeros unless the writer takes the bands as they come */
    atomic_bool writer_failed;
};

static bool writes(const gf_file_job *job)
{
    return job->request.write.format != GF_FORMAT_UNKNOWN;
}

static bool is_turned(const gf_file_job *job)
{
    return job->info.orientation > GF_UPRIGHT;
}

static bool writer_must_wait(const gf_file_job *job)
{
    return writes(job) && is_turned(job) && !gf_format_keeps_orientation(job->request.write.format);
}

static bool needs_whole_image(const gf_file_job *job)
{
    return job->request.picture || writer_must_wait(job) || (job->request.digest && is_turned(job));
}

/* Planning */

static gf_sample choose_sample(const gf_file_job *job)
{
    const int depth = job->request.depth;
    const gf_format format = job->request.write.format;
    const gf_sample wanted = depth == 8    ? GF_U8
                             : depth == 16 ? GF_U16
                             : depth == 32 ? GF_F32
                                           : job->info.layout.sample;
    if (!writes(job))
        return wanted;
    const gf_sample stored = gf_format_sample(format, wanted);
    if (stored < wanted)
        gf_warn(&job->request.warnings, "reduced to %zu bits a sample, the most that .%s holds",
                8 * gf_sample_size(stored), gf_format_extension(format));
    return stored;
}

static bool needs_rgb(const gf_file_job *job)
{
    const gf_file_request *request = &job->request;
    return request->picture || request->digest || request->top.count || request->stats ||
           (writes(job) && !gf_format_keeps_cmyk(request->write.format));
}

/* Floats are taken for linear light, and never converted. */
static void warn_of_other_curve(const gf_file_job *job)
{
    const gf_file_request *request = &job->request;
    if (request->chain && request->chain->linear && request->reader &&
        job->info.layout.sample != GF_F32 && !gf_reader_colour_space(request->reader).srgb_curve)
        gf_warn(&request->warnings, "its profile or gamma is not sRGB's curve, which filtering in "
                                    "linear light assumes");
}

static uint64_t pixels_of(const gf_layout *layout)
{
    return (uint64_t)layout->width * (uint64_t)layout->height;
}

/* A mistyped enlargement would otherwise fill the disk. */
static bool check_result_size(const gf_file_job *job, gf_error *error)
{
    const uint64_t limit =
        job->request.max_pixels ? job->request.max_pixels : GF_DEFAULT_MAX_PIXELS;
    const gf_layout *result = &job->upright_layout;
    return pixels_of(result) <= limit || pixels_of(result) <= pixels_of(&job->info.layout) ||
           gf_fail(error, GF_ERROR_LIMIT,
                   "a result of %d x %d pixels is over the limit of %" PRIu64 "; %s", result->width,
                   result->height, limit, gf_hint(GF_HINT_MAX_PIXELS));
}

static bool describe_work(gf_file_job *job, gf_error *error)
{
    const gf_file_request *request = &job->request;
    warn_of_other_curve(job);
    if (request->compared && job->info.nonstandard_pixels)
        gf_warn(&request->warnings, "this build decodes JPEG with stb, whose pixels differ "
                                    "slightly from those of the default build");
    job->work = (gf_job){
        .chain = request->chain,
        .orientation = job->info.orientation,
        .input = {job->info.layout, request->pixels.pixels, request->pixels.stride},
        .source = request->reader ? gf_reader_source(request->reader) : (gf_source){0},
        .output_sample = choose_sample(job),
        .top = request->top,
        .stats = request->stats,
        .keep_nan = request->keep_nan,
        .count_losses = writes(job) || request->compared,
        .verify = request->verify,
        .threads = request->threads,
        .progress = request->progress,
    };
    const bool has_output = writes(job) || request->digest || request->picture;
    if (!(job->work.plan = job->plan = gf_job_plan(&job->work, has_output, error)))
        return false;
    job->upright_layout = gf_upright_layout(&job->plan->output, job->info.orientation);
    return check_result_size(job, error);
}

static void describe_file(gf_file_job *job)
{
    gf_write_options *write = &job->request.write;
    const gf_area *view = &job->plan->view;
    write->threads = job->request.threads;
    write->warnings = job->request.warnings;
    write->shown.x = view->x;
    write->shown.y = view->y;
    write->shown.width = view->width;
    write->shown.height = view->height;
}

static bool plan(gf_file_job *job, const gf_file_request *request, gf_error *error)
{
    job->request = *request;
    if (request->reader && needs_rgb(job))
        gf_reader_want_rgb(request->reader);
    job->info = request->reader ? *gf_reader_info(request->reader)
                                : (gf_image_info){.layout = request->pixels.layout};
    if (!describe_work(job, error))
        return false;
    describe_file(job);
    return true;
}

gf_file_job *gf_file_job_plan(const gf_file_request *request, gf_error *error)
{
    gf_file_job *job = calloc(1, sizeof *job);
    if (job ? plan(job, request, error) : gf_fail_memory(error))
        return job;
    gf_error_prefix(error, "%s", request->input_name);
    gf_file_job_free(job);
    return NULL;
}

gf_layout gf_file_job_layout(const gf_file_job *job)
{
    return job->upright_layout;
}

static const gf_layout *written_layout(const gf_file_job *job)
{
    return writer_must_wait(job) ? &job->upright_layout : &job->plan->output;
}

/* The sink, which hands each band to all who want it */

static bool note_writer(gf_file_job *job, bool succeeded)
{
    if (!succeeded)
        job->writer_failed = true;
    return succeeded;
}

static bool pack_band(void *context, const gf_image *band, int first_row, gf_bytes *packed,
                      gf_error *error)
{
    gf_file_job *job = context;
    const gf_sink *sink = &job->writer_sink;
    if (job->upright.pixels)
        gf_place_upright(band, first_row, job->info.orientation, &job->upright);
    return !sink->pack ||
           note_writer(job, sink->pack(sink->context, band, first_row, packed, error));
}

static bool write_band(void *context, const gf_image *band, int first_row, const gf_bytes *packed,
                       gf_error *error)
{
    gf_file_job *job = context;
    const gf_sink *sink = &job->writer_sink;
    if (job->digester && !is_turned(job))
        gf_digester_add(job->digester, band);
    if (!sink->write)
        return true;
    if (!note_writer(job, sink->write(sink->context, band, first_row, packed, error)))
        return false;
    gf_output_file_write_behind(job->output);
    return true;
}

static bool write_scan(void *context, const uint8_t *scan, size_t size, gf_error *error)
{
    gf_file_job *job = context;
    const gf_scan_sink *sink = &job->writer_sink.scan;
    return note_writer(job, sink->write(sink->context, scan, size, error));
}

static gf_sink sink_of(gf_file_job *job)
{
    const gf_sink *writer = &job->writer_sink;
    gf_sink sink = {.pack = job->upright.pixels || writer->pack ? pack_band : NULL,
                    .write = write_band,
                    .context = job,
                    .granule_rows = writer->granule_rows};
    /* A scan comes in place of the rows, so nobody else may be waiting for them. */
    if (writer->scan.frame && !job->upright.pixels && !job->digester)
        sink.scan = (gf_scan_sink){writer->scan.frame, write_scan, job};
    return sink;
}

/* Running */

size_t gf_file_job_fit(gf_file_job *job, size_t budget)
{
    const size_t held =
        job->info.memory + (needs_whole_image(job) ? gf_image_size(&job->upright_layout) : 0) +
        (writes(job) ? gf_writer_memory(written_layout(job), &job->request.write) : 0);
    job->work.memory_budget = budget > held ? budget - held : 1;
    gf_job forecast = job->work;
    if (writes(job))
        forecast.sink = (gf_sink){.pack = pack_band, .write = write_band};
    return held + gf_engine_memory(job->request.engine, &forecast);
}

static bool open_writer(gf_file_job *job, gf_error *error)
{
    job->writer = gf_writer_open(gf_output_file_descriptor(job->output), written_layout(job),
                                 job->request.reader, &job->request.write, error);
    if (job->writer && !writer_must_wait(job))
        job->writer_sink = gf_writer_sink(job->writer);
    return job->writer != NULL;
}

/* Comparing a file as it is must see its very values, and the engine would turn NaN into 0. But a
 * source that can be decoded on a device or on several threads holds no NaN. */
static bool only_decodes(const gf_file_job *job)
{
    const gf_job *work = &job->work;
    return !work->chain && !gf_job_measures(work) &&
           work->output_sample == work->input.layout.sample && !job->writer &&
           !work->source.scan.frame && !work->source.unpack;
}

static bool decode(gf_file_job *job, gf_outcome *outcome, gf_error *error)
{
    const gf_job *work = &job->work;
    outcome->device = "cpu";
    if (work->output.pixels)
        return work->source.read(work->source.context, &work->output, error);

    const int height = work->input.layout.height;
    gf_layout layout = work->input.layout;
    layout.height = gf_min(height, DECODED_ROWS);
    gf_image buffer = {0};
    bool ok = gf_image_allocate(&buffer, &layout, error);
    for (int row = 0; ok && row < height; row += layout.height) {
        const gf_image band = gf_image_rows(&buffer, 0, gf_min(layout.height, height - row));
        ok = work->source.read(work->source.context, &band, error) &&
             pack_band(job, &band, row, NULL, error) && write_band(job, &band, row, NULL, error);
    }
    gf_image_free(&buffer);
    return ok;
}

static bool filter(gf_file_job *job, gf_file_result *result, gf_error *error)
{
    const bool digests = job->request.digest;
    if ((needs_whole_image(job) &&
         !gf_image_allocate(&job->upright, &job->upright_layout, error)) ||
        (digests && !(job->digester = gf_digester_create(&job->upright_layout, error))))
        return false;
    if (job->writer || digests || (is_turned(job) && job->upright.pixels))
        job->work.sink = sink_of(job);
    else
        job->work.output = job->upright;
    if (!(only_decodes(job)
              ? decode(job, &result->outcome, error)
              : gf_engine_run(job->request.engine, &job->work, &result->outcome, error)))
        return false;

    if (digests && is_turned(job))
        gf_digester_add(job->digester, &job->upright);
    if (digests)
        result->digest = gf_digester_result(job->digester);
    return true;
}

/* The engine, with no chain, spreads the compression over the threads. */
static bool write_upright(const gf_file_job *job, gf_error *error)
{
    const gf_job copy = {
        .input = job->upright,
        .output_sample = job->work.output_sample,
        .sink = gf_writer_sink(job->writer),
        .keep_nan = true,
        .threads = job->work.threads,
        .memory_budget = job->work.memory_budget,
    };
    gf_outcome outcome = {0};
    return gf_engine_run(job->request.engine, &copy, &outcome, error);
}

static bool finish_file(const gf_file_job *job, gf_error *error)
{
    return (!writer_must_wait(job) || write_upright(job, error)) &&
           gf_writer_finish(job->writer, error);
}

static void warn_of_losses(const gf_file_job *job, const gf_sample_losses *losses)
{
    const gf_warnings *warnings = &job->request.warnings;
    const gf_layout *layout = &job->upright_layout;
    const bool could_keep = layout->sample == GF_F32;
    if (losses->nans)
        gf_warn(warnings, "%" PRIu64 " NaN sample%s became 0; %s", losses->nans,
                losses->nans == 1 ? "" : "s",
                could_keep ? gf_hint(GF_HINT_KEEP_NAN) : "only floats can hold NaN");
    const double colours =
        (double)layout->width * layout->height * (layout->channels - layout->has_alpha);
    if (losses->clipped)
        gf_warn(warnings,
                "%" PRIu64 " sample%s (%.3g%%), up to %g, clipped to white, which is 1.0 in floats",
                losses->clipped, losses->clipped == 1 ? "" : "s",
                (double)losses->clipped * 100 / colours, losses->highest);
}

bool gf_file_job_run(gf_file_job *job, gf_output_file *output, gf_file_result *result,
                     gf_error *error)
{
    const gf_file_request *request = &job->request;
    *result = (gf_file_result){0};
    job->output = output;
    const bool ok = (!output || note_writer(job, open_writer(job, error))) &&
                    filter(job, result, error) &&
                    (!output || note_writer(job, finish_file(job, error)));
    if (ok) {
        warn_of_losses(job, &result->outcome.losses);
        gf_warn_of_convergence(&request->warnings, &result->outcome.convergence);
    } else {
        gf_error_prefix(error, "%s",
                        job->writer_failed ? request->output_name : request->input_name);
    }
    gf_writer_close(job->writer);
    if (job->digester)
        gf_digester_free(job->digester);
    if (request->picture)
        result->picture = job->upright;
    else
        gf_image_free(&job->upright);
    return ok;
}

void gf_file_job_free(gf_file_job *job)
{
    if (job)
        gf_plan_free(job->plan);
    free(job);
}
