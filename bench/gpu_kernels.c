/* Times one job on an OpenCL device with the data already there, for gpu.py. It runs the plan
 * that the command runs, times it by the device's events, rotates through four
 * buffers so that the cache cannot help, and checks the result against the CPU.
 *
 *     gpu_kernels DEVICE PIXELS WIDTH HEIGHT CHANNELS SAMPLE_BYTES JOB FILTER COUNT [RESULT [MASK]]
 *
 * PIXELS, RESULT and MASK are raw files. JOB is filter, fft, deconvolve, plain, copy or top. COUNT
 * is the iterations, the steps, or k. It prints the median seconds from first kernel to last, the
 * seconds within kernels, and the device's name. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/parallel.h"
#include "opencl/launch.h"
#include "ops/iterate.h"
#include "ops/table.h"
#include "pipeline/devices.h"
#include "pipeline/differences.h"

extern const gf_embedded_file plain_files[];

enum {
    BUFFERS = 4,
    ROUNDS = 20,
    MOST_SPANS = 1 << 16,
};

static gf_error error;
static struct {
    double start, end;
} spans[MOST_SPANS];
static int span_count;

static void require(bool ok)
{
    if (!ok) {
        fprintf(stderr, "gpu_kernels: %s\n", error.message);
        exit(2);
    }
}

static void record_span(void *context, int queue, const char *name, double start, double end)
{
    (void)context;
    (void)name;
    if (queue > 0 && span_count < MOST_SPANS) {
        spans[span_count].start = start;
        spans[span_count++].end = end;
    }
}

static bool always_proceed(void *context, double done)
{
    (void)context;
    (void)done;
    return true;
}

typedef struct {
    gf_lane *lane;
    gf_plan *plan;
    gf_pass pass;
    gf_top_request top;
    gf_hits hits;
    gf_cl_buffer buffers[2 * BUFFERS + 1];
    gf_surface from[BUFFERS];
    gf_surface to[BUFFERS];
    gf_surface spare;
} rig;

static void run_filter(rig *self, int i)
{
    const gf_band band = {.plan = self->plan,
                          .rows = self->to[i].rows,
                          .device_input = &self->from[i],
                          .device_output = &self->to[i]};
    require(gf_execute(self->lane, &band, &error));
}

/* The plan's first stage, as steps of a dense kernel or of diffusion. */
static gf_iteration plain_steps(const rig *self)
{
    const gf_stage *stage = &self->plan->general.stages[GF_SOURCE + 1];
    if (stage->operation == &gf_iterate_operation)
        return *(const gf_iteration *)stage->parameters;
    require(stage->operation == &gf_correlate_operation ||
            gf_fail(&error, GF_ERROR_ARGUMENT, "no plain kernel does that"));
    return (gf_iteration){1, 0, ((const gf_term *)stage->parameters)->dense};
}

static void launch_plain(rig *self, const gf_surface *from, const gf_surface *to)
{
    gf_cl_queue *queue = gf_cl_queue_of(self->lane);
    const gf_iteration steps = plain_steps(self);
    const gf_taps *taps = &steps.taps;
    gf_cl_program program = gf_cl_program_for("", &self->pass, from->sample, to->sample);
    program.file = plain_files;
    cl_mem weights = NULL;
    require(gf_cl_table(queue, taps->weights, (size_t)taps->width * (size_t)taps->height, &weights,
                        &error));
    gf_cl_launch launch = {.kernel = "plain_filter",
                           .items = {(size_t)self->pass.width, (size_t)to->rows},
                           .group = {64, 4},
                           .arguments = {GF_CL_SURFACE(from, 0), GF_CL_SURFACE(to, 0),
                                         GF_CL_INT(self->pass.width), GF_CL_INT(to->rows),
                                         GF_CL_MEMORY(weights), GF_CL_INT(taps->width),
                                         GF_CL_INT(taps->run_length)}};
    if (steps.diffusion_rate > 0) {
        launch.kernel = "plain_step";
        launch.arguments[8] = (gf_cl_argument){&steps.diffusion_rate, sizeof(float)};
        launch.arguments[9] = (gf_cl_argument){0};
    }
    require(gf_cl_run(queue, &self->pass, &program, &launch));
}

static void run_plain(rig *self, int i)
{
    const gf_surface *from = &self->from[i];
    for (int left = plain_steps(self).steps; left > 0; left--) {
        const gf_surface *to = left % 2 ? &self->to[i] : &self->spare;
        launch_plain(self, from, to);
        from = to;
    }
}

static void run_copy(rig *self, int i)
{
    gf_cl_queue *queue = gf_cl_queue_of(self->lane);
    const size_t size = (size_t)self->pass.width * (size_t)self->pass.channels *
                        gf_sample_size(self->from[i].sample) * (size_t)self->from[i].rows;
    cl_event event = NULL;
    require(GF_CL_CALL(&error, clEnqueueCopyBuffer, queue->commands, self->from[i].memory,
                       self->to[i].memory, 0, 0, size, 0, NULL, &event) &&
            gf_cl_trace(queue, event, "copy", &error));
    clReleaseEvent(event);
}

static void run_top(rig *self, int i)
{
    gf_hits_free(&self->hits);
    require(self->lane->operations->select(
        self->lane, &self->pass, &self->top, &self->from[i],
        gf_orientation_map(GF_UPRIGHT, self->pass.width, self->from[i].rows), &self->hits));
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void time_job(rig *self, void (*job)(rig *, int))
{
    gf_cl_queue *queue = gf_cl_queue_of(self->lane);
    for (int i = 0; i < BUFFERS; i++)
        job(self, i);
    require(gf_cl_drain(queue, &error));
    span_count = 0;
    for (int round = 0; round < ROUNDS; round++)
        job(self, round % BUFFERS);
    require(gf_cl_drain(queue, &error));

    const int launches = span_count / ROUNDS;
    double whole[ROUNDS];
    double busy[ROUNDS] = {0};
    for (int round = 0; round < ROUNDS; round++) {
        const int first = round * launches;
        whole[round] = spans[first + launches - 1].end - spans[first].start;
        for (int i = first; i < first + launches; i++)
            busy[round] += spans[i].end - spans[i].start;
    }
    qsort(whole, ROUNDS, sizeof *whole, ascending);
    qsort(busy, ROUNDS, sizeof *busy, ascending);
    printf("%g %g %s\n", whole[ROUNDS / 2], busy[ROUNDS / 2], queue->device->info.name);
}

static void check_against_cpu(rig *self, const gf_image *input, const gf_image *result)
{
    gf_lane *cpu = gf_cpu_lane_create(gf_best_isa(), &error);
    gf_image expected = {0};
    gf_hits hits = {0};
    require(cpu && gf_image_allocate(&expected, &self->plan->output, &error));
    gf_cpu_lane_set_threads(cpu, gf_available_cpus());
    const gf_band band = {.plan = self->plan,
                          .window = *input,
                          .rows = expected.layout.height,
                          .output = expected,
                          .top = self->top.count ? &self->top : NULL,
                          .hits = &hits};
    require(gf_execute(cpu, &band, &error));
    gf_hits_trim(&hits, &self->top);
    gf_hits_trim(&self->hits, &self->top);
    const uint64_t wrong = band.top ? gf_count_hit_differences(&hits, &self->hits)
                                    : gf_count_sample_differences(&expected, result);
    require(wrong == 0 ||
            gf_fail(&error, GF_ERROR_DEVICE, "%zu results differ from the CPU's", (size_t)wrong));
    gf_image_free(&expected);
    gf_hits_free(&hits);
    cpu->operations->destroy(cpu);
}

static void move_file(const char *path, const gf_image *image, bool writing)
{
    FILE *file = fopen(path, writing ? "wb" : "rb");
    const size_t size = gf_row_size(&image->layout) * (size_t)image->layout.height;
    require(
        (file &&
         (writing ? fwrite(image->pixels, size, 1, file) : fread(image->pixels, size, 1, file)) &&
         fclose(file) == 0) ||
        gf_fail(&error, GF_ERROR_IO, "cannot use %s", path));
}

static void set_up(rig *self, const char *device_name, const gf_image *input)
{
    gf_device_choice choice;
    gf_cl_info info;
    require(gf_device_parse(device_name, &choice, &error) &&
            gf_find_device(choice, NULL, &info, &error));
    gf_cl_device *device = gf_cl_open(&info, &(gf_tracer){record_span, NULL}, &error);
    require(device != NULL);
    self->lane = gf_cl_lane_create(device, &error);
    require(self->lane != NULL);

    const gf_layout *layout = &input->layout;
    self->pass = (gf_pass){.width = layout->width,
                           .channels = layout->channels,
                           .white = gf_sample_white(layout->sample),
                           .plan = self->plan,
                           .proceed = always_proceed,
                           .error = &error};
    gf_cl_queue *queue = gf_cl_queue_of(self->lane);
    const gf_cl_shape shape = gf_cl_input_shape(self->plan);
    gf_cl_buffer *buffer = self->buffers;
    require(gf_cl_lay_out(queue, buffer++, shape, &self->spare, &error));
    for (int i = 0; i < BUFFERS; i++)
        require(
            gf_cl_lay_out(queue, buffer++, shape, &self->from[i], &error) &&
            gf_cl_lay_out(queue, buffer++, gf_cl_output_shape(self->plan), &self->to[i], &error) &&
            gf_cl_write_rows(queue, input, &self->from[i], &error));
}

static int number(const char *text)
{
    return (int)strtol(text, NULL, 10);
}

int main(int argc, char **argv)
{
    require(argc >= 10 || gf_fail(&error, GF_ERROR_ARGUMENT, "run it through gpu.py"));
    const gf_layout layout = {number(argv[3]), number(argv[4]), number(argv[5]), false,
                              (gf_sample)(number(argv[6]) / 2)};
    void (*job)(rig *, int) = strcmp(argv[7], "top") == 0     ? run_top
                              : strcmp(argv[7], "plain") == 0 ? run_plain
                              : strcmp(argv[7], "copy") == 0  ? run_copy
                                                              : run_filter;
    static rig self;
    static gf_image input;
    static gf_image result;
    require(gf_image_allocate(&input, &layout, &error));
    move_file(argv[2], &input, false);

    static gf_image mask;
    if (argc > 11) {
        const gf_layout levels = {layout.width, layout.height, 1, false, GF_U8};
        require(gf_image_allocate(&mask, &levels, &error));
        move_file(argv[11], &mask, false);
    }

    const int count = number(argv[9]);
    self.top.count = job == run_top ? (size_t)count : 0;
    const bool deconvolves = strcmp(argv[7], "deconvolve") == 0;
    const gf_filter_options options = {.iterations = deconvolves ? 1 : count,
                                       .method = strcmp(argv[7], "fft") == 0 ? GF_METHOD_FFT
                                                                             : GF_METHOD_DEFAULT,
                                       .deconvolve = deconvolves ? count : 0,
                                       .mask = mask.pixels ? &mask : NULL};
    gf_chain *chain = gf_chain_create(GF_BORDER_CLAMP, false, &error);
    require(chain && gf_chain_add(chain, argv[8], &options, NULL, &error));
    const gf_plan_request request = {
        .input = layout, .has_output = true, .output = layout.sample, .unrounded = job == run_top};
    self.plan = gf_chain_plan(chain, &request, &error);
    require(self.plan && gf_image_allocate(&result, &self.plan->output, &error));

    set_up(&self, argv[1], &input);
    time_job(&self, job);
    require(gf_cl_read_rows(gf_cl_queue_of(self.lane), &self.to[0], &result, &error));
    if (job != run_copy)
        check_against_cpu(&self, &input, &result);
    if (argc > 10)
        move_file(argv[10], &result, true);
    return 0;
}
