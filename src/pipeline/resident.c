#include "pipeline/resident.h"

#include <stdio.h>

#include "base/integers.h"
#include "pipeline/losses.h"
#include "pipeline/outcome.h"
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
static size_t pixel_memory(const gf_job *job, gf_coding coding, const gf_footprint *footprint,
                           const gf_cl_info *device)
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
        bytes += 2 * (input + output) + footprint->scratch;
    return bytes;
}

static size_t scan_memory(const gf_job *job, gf_coding coding)
{
    const size_t read = coding.decodes ? job->source.scan.size : 0;
    const size_t written =
        coding.encodes ? gf_image_size(&job->plan->output) / BYTES_PER_CODED_BYTE : 0;
    return 2 * (read + written);
}

size_t gf_resident_memory(const gf_job *job, gf_coding coding, const gf_cl_info *device)
{
    const gf_footprint footprint = whole_footprint(job->plan);
    return pixel_memory(job, coding, &footprint, device) + scan_memory(job, coding);
}

gf_residence gf_find_residence(const gf_job *job, const gf_cl_info *device)
{
    const gf_plan *plan = job->plan;
    const gf_coding coding = {.decodes =
                                  !job->input.pixels && gf_cl_jpeg_can_decode(&job->source.scan),
                              .encodes = !job->output.pixels && job->sink.scan.frame};
    const bool needs_host_rows =
        job->verify || job->band_rows || gf_job_counts_losses(job, plan->general.output != 0);
    if (!gf_codes(coding) || needs_host_rows)
        return (gf_residence){0};

    const gf_footprint footprint = whole_footprint(plan);
    gf_layout largest = footprint.largest;
    largest.height = gf_max(largest.height, plan->input.height); /* which is decoded whole */
    const size_t pixels = pixel_memory(job, coding, &footprint, device);
    const size_t budget = job->memory_budget;
    if ((device && largest.height > gf_cl_max_rows(device, plan)) ||
        (budget && pixels + scan_memory(job, coding) > budget))
        return (gf_residence){0};
    return (gf_residence){coding, largest, budget ? budget - pixels : SIZE_MAX};
}

typedef struct {
    gf_job job; /* with its input in memory, unless the device decodes it */
    gf_flow flow;
    gf_coding coding;
    gf_worker *worker; /* is left holding what was found */
    gf_image output;   /* if the result is not encoded */
    gf_cl_picture *picture;
    size_t scan_size; /* of the source's */
} stay;

/* Where the device codes only one end, the other is a whole picture in the worker's memory. */
static bool hold_pixels(stay *self, gf_error *error)
{
    gf_job *job = &self->job;
    const gf_layout input = job->input.layout;
    if (!self->coding.encodes && job->sink.write && !job->output.pixels &&
        !gf_pixel_store_hold(&self->worker->output, &job->plan->output, &self->output, error))
        return false;
    if (self->coding.decodes || job->input.pixels)
        return true;
    const double start = gf_now();
    const bool ok = gf_pixel_store_hold(&self->worker->window, &input, &job->input, error) &&
                    job->source.read(job->source.context, &job->input, error);
    gf_trace_since(self->flow.tracer, "decode", start);
    return ok;
}

static bool compute(gf_lane *lane, void *context, gf_error *error)
{
    const stay *self = context;
    const gf_job *job = &self->job;
    const gf_plan *plan = job->plan;
    const gf_pass pass = {.plan = plan, .error = error};
    gf_surface input;
    gf_surface output;
    gf_band band = gf_worker_band(self->worker, job);
    band.rows = plan->output.height;
    band.window = job->input;
    band.device_input = self->coding.decodes ? &input : NULL;
    band.output = self->output;
    band.device_output = self->coding.encodes ? &output : NULL;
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

static bool hand_over(const stay *self, gf_error *error)
{
    const gf_scan_source *source = &self->job.source.scan;
    const gf_scan_sink *sink = &self->job.sink.scan;
    const gf_progress *progress = &self->job.progress;
    if (progress->report && !progress->report(progress->context, 1))
        return gf_fail(error, GF_ERROR_CANCELLED, "cancelled");
    if (self->coding.decodes && !source->skip(source->context, self->scan_size, error))
        return false;
    if (!self->coding.encodes)
        return true;
    const double start = gf_now();
    const gf_bytes *scan = gf_cl_picture_scan(self->picture, error);
    const bool ok = scan && sink->write(sink->context, scan->data, scan->size, error);
    gf_trace_since(self->flow.tracer, "write scan", start);
    return ok;
}

/* A failure leaves the source and the sink untouched. */
static bool code_and_compute(stay *self, gf_accelerator *accelerator, const gf_residence *residence,
                             gf_error *error)
{
    const gf_job *job = &self->job;
    gf_cl_jpeg *codec = gf_accelerator_codec(accelerator, error);
    self->picture = codec ? gf_cl_picture_open(codec, residence->scan_budget, error) : NULL;
    const bool ok =
        self->picture &&
        (!self->coding.decodes ||
         gf_cl_picture_index(self->picture, &job->source.scan, &self->scan_size, error)) &&
        gf_accelerator_lend(accelerator, job->plan, &residence->largest, compute, self, error);
    gf_accelerator_judge_codec(accelerator, ok ? NULL : error);
    return ok;
}

bool gf_run_resident(gf_scheduler *scheduler, gf_crew *crew, const gf_flow *planned,
                     const gf_residence *residence, gf_outcome *outcome, gf_error *error)
{
    stay self = {.job = *planned->job,
                 .flow = *planned,
                 .coding = residence->coding,
                 .worker = gf_crew_hire(crew, error),
                 .output = planned->job->output};
    if (!self.worker)
        return false;
    gf_flow *flow = &self.flow;
    flow->job = &self.job;
    flow->cut =
        (gf_cut){.workers = 1, .lane_threads = gf_job_threads(&self.job, scheduler->options)};
    flow->workers = &self.worker;
    self.worker->opencl_device = gf_accelerator_info(scheduler->accelerator)->name;

    const bool held = hold_pixels(&self, error);
    gf_scheduler_enter(scheduler);
    const bool computed = held && code_and_compute(&self, scheduler->accelerator, residence, error);
    bool ok = computed && hand_over(&self, error);
    gf_cl_picture_close(self.picture);
    gf_scheduler_leave(scheduler, &flow->route.cost);
    if (held && !computed && error->kind != GF_ERROR_CANCELLED) {
        if (error->kind == GF_ERROR_INPUT)
            snprintf(outcome->declined, sizeof outcome->declined, "%.79s", error->message);
        gf_flow bands = *flow;
        ok = gf_run_in_bands(scheduler, crew, &bands, GF_PLACE_CPU, outcome, error);
    } else if (ok) {
        outcome->coding = self.coding;
        ok = gf_gather_outcome(flow, outcome, error) &&
             (self.output.pixels == self.job.output.pixels ||
              gf_crew_pack(crew, flow, &self.output, error));
    }
    gf_crew_dismiss(crew, flow, self.worker);
    return ok;
}
