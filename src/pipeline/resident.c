#include "pipeline/resident.h"

#include "base/integers.h"
#include "pipeline/losses.h"
#include "plan/rows.h"

enum {
    /* A scan is rarely more than this share of its pixels. The encoder checks. */
    BYTES_PER_CODED_BYTE = 8
};

static gf_footprint whole_footprint(const gf_plan *plan)
{
    return gf_plan_footprint(plan, (gf_rows){0, plan->output.height});
}

/* Of whole images: those on the host's side of an end or a stage, and perhaps the device's own. */
static size_t pixel_memory(const gf_job *job, gf_coding coding, const gf_cl_info *device)
{
    const gf_plan *plan = job->plan;
    const size_t input = gf_image_size(&plan->input);
    const size_t output = plan->general.output ? gf_image_size(&plan->output) : 0;
    size_t bytes = (coding.decodes || job->input.pixels ? 0 : input) +
                   (coding.encodes || job->output.pixels ? 0 : output);
    for (gf_value value = GF_SOURCE; value < plan->general.end; value++) {
        const gf_stage *stage = &plan->general.stages[value];
        if (stage->operation && !gf_cl_has_operation(stage->operation))
            bytes += gf_image_size(&stage->layout);
    }
    /* Each end has a surface, and the codec's planes and index are about as large. */
    if (device && device->shares_memory)
        bytes += 2 * (input + output) + whole_footprint(plan).scratch;
    return bytes;
}

size_t gf_resident_memory(const gf_job *job, gf_coding coding, const gf_cl_info *device)
{
    const size_t read = coding.decodes ? job->source.scan.size : 0;
    const size_t written =
        coding.encodes ? gf_image_size(&job->plan->output) / BYTES_PER_CODED_BYTE : 0;
    return pixel_memory(job, coding, device) + 2 * (read + written);
}

static bool fits(const gf_job *job, gf_coding coding, const gf_cl_info *device)
{
    const gf_layout largest = whole_footprint(job->plan).largest;
    if (device &&
        gf_max(largest.height, job->plan->input.height) > gf_cl_max_rows(device, &largest))
        return false;
    return !job->memory_budget || gf_resident_memory(job, coding, device) <= job->memory_budget;
}

gf_coding gf_resident_coding(const gf_job *job, const gf_cl_info *device)
{
    const gf_coding coding = {.decodes =
                                  !job->input.pixels && gf_cl_jpeg_can_decode(&job->source.scan),
                              .encodes = !job->output.pixels && job->sink.scan.frame};
    const bool needs_host_rows =
        job->verify || job->band_rows || gf_job_counts_losses(job, job->plan->general.output != 0);
    return gf_codes(coding) && !needs_host_rows && fits(job, coding, device) ? coding
                                                                             : (gf_coding){0};
}

size_t gf_resident_scan_budget(const gf_job *job, gf_coding coding, const gf_cl_info *device)
{
    return job->memory_budget ? job->memory_budget - pixel_memory(job, coding, device) : SIZE_MAX;
}

typedef struct {
    const gf_resident_job *resident;
    gf_cl_picture *picture;
} errand;

static bool compute(gf_lane *lane, void *context, gf_error *error)
{
    const errand *self = context;
    const gf_resident_job *resident = self->resident;
    const gf_job *job = resident->job;
    const gf_plan *plan = job->plan;
    const gf_pass pass = {.plan = plan, .error = error};
    gf_surface input;
    gf_surface output;
    gf_band band = gf_worker_band(resident->worker, job);
    band.rows = plan->output.height;
    band.window = job->input;
    band.device_input = resident->coding.decodes ? &input : NULL;
    band.output = resident->output;
    band.device_output = resident->coding.encodes ? &output : NULL;
    band.ranked = resident->ranked;
    band.progress = job->progress;
    if (band.device_input &&
        !(lane->operations->reserve(lane, &pass, GF_SLOT_SOURCE, &plan->input, &input) &&
          gf_cl_picture_decode(self->picture, lane, &input, error)))
        return false;
    if (band.device_output &&
        !lane->operations->reserve(lane, &pass, GF_SLOT_OUTPUT, &plan->output, &output))
        return false;
    return gf_execute(lane, &band, error) &&
           (!band.device_output ||
            gf_cl_picture_encode(self->picture, lane, job->sink.scan.frame, &output, error)) &&
           (!band.device_input || gf_cl_picture_confirm(self->picture, lane, error));
}

static bool hand_over(const errand *self, size_t scan_size, gf_error *error)
{
    const gf_resident_job *resident = self->resident;
    const gf_scan_source *source = &resident->job->source.scan;
    const gf_scan_sink *sink = &resident->job->sink.scan;
    const gf_progress *progress = &resident->job->progress;
    if (progress->report && !progress->report(progress->context, 1))
        return gf_fail(error, GF_ERROR_CANCELLED, "cancelled");
    if (resident->coding.decodes && !source->skip(source->context, scan_size, error))
        return false;
    if (!resident->coding.encodes)
        return true;
    const double start = gf_now();
    const gf_bytes *scan = gf_cl_picture_scan(self->picture, error);
    const bool ok = scan && sink->write(sink->context, scan->data, scan->size, error);
    gf_trace_since(resident->tracer, "write scan", start);
    return ok;
}

bool gf_resident_run(gf_resident_job *resident, gf_error *error)
{
    const gf_job *job = resident->job;
    const gf_layout largest = whole_footprint(job->plan).largest;
    gf_cl_jpeg *codec = gf_accelerator_codec(resident->accelerator, error);
    errand self = {resident,
                   codec ? gf_cl_picture_open(codec, resident->scan_budget, error) : NULL};
    size_t scan_size = 0;
    const bool computed =
        self.picture &&
        (!resident->coding.decodes ||
         gf_cl_picture_index(self.picture, &job->source.scan, &scan_size, error)) &&
        gf_accelerator_lend(resident->accelerator, &largest, compute, &self, error);
    resident->declined = !computed && error->kind != GF_ERROR_CANCELLED;
    if (!computed && error->kind == GF_ERROR_DEVICE)
        gf_accelerator_give_up_codec(resident->accelerator, error);
    const bool ok = computed && hand_over(&self, scan_size, error);
    gf_cl_picture_close(self.picture);
    return ok;
}
