#include "pipeline/resident.h"

#include "pipeline/losses.h"
#include "plan/rows.h"

/* A scan is rarely more than this share of its pixels. */
enum {
    BYTES_PER_CODED_BYTE = 8
};

size_t gf_resident_memory(const gf_job *job, gf_coding coding)
{
    const gf_plan *plan = job->plan;
    /* A scan is held in pinned memory, with room to grow, and on its way out once more, stuffed. */
    const size_t input = coding.decodes      ? 2 * job->source.scan.size
                         : job->input.pixels ? 0
                                             : gf_image_size(&plan->input);
    const size_t output =
        !plan->general.output || job->output.pixels ? 0 : gf_image_size(&plan->output);
    return input + (coding.encodes ? 3 * output / BYTES_PER_CODED_BYTE : output);
}

gf_coding gf_resident_coding(const gf_job *job)
{
    const gf_coding coding = {.decodes =
                                  !job->input.pixels && gf_cl_jpeg_can_decode(&job->source.scan),
                              .encodes = !job->output.pixels && job->sink.scan.frame};
    const bool needs_host_rows =
        job->verify || job->band_rows || gf_job_counts_losses(job, job->plan->general.output != 0);
    const bool fits = !job->memory_budget || gf_resident_memory(job, coding) <= job->memory_budget;
    return fits && !needs_host_rows ? coding : (gf_coding){0};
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
    const gf_band band = {.plan = plan,
                          .rows = plan->output.height,
                          .window = job->input,
                          .device_input = resident->coding.decodes ? &input : NULL,
                          .output = resident->output,
                          .device_output = resident->coding.encodes ? &output : NULL,
                          .ranked = resident->ranked,
                          .top = job->top.count > 0 && !job->top.peaks ? &job->top : NULL,
                          .hits = resident->hits,
                          .progress = job->progress};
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
    const gf_layout largest =
        gf_plan_footprint(job->plan, (gf_rows){0, job->plan->output.height}).largest;
    gf_cl_jpeg *codec = gf_accelerator_codec(resident->accelerator, error);
    errand self = {resident, codec ? gf_cl_picture_open(codec, error) : NULL};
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
