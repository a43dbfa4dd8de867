#include "base/integers.h"
#include "cli/job_state.h"

enum {
    DECODED_ROWS = 32
};

static gf_sample choose_sample(const job *self)
{
    const int depth = self->options->depth;
    const gf_sample wanted = depth == 8 ? GF_U8 : depth == 16 ? GF_U16 : self->info->layout.sample;
    if (!self->task->output)
        return wanted;
    const gf_sample stored = gf_format_sample(self->format, wanted);
    const gf_warnings warnings = result_warnings(self->result);
    if (stored < wanted)
        gf_warn(&warnings, "reduced to %zu bits a sample, the most that .%s holds",
                8 * gf_sample_size(stored), gf_format_extension(self->format));
    return stored;
}

static void describe_work(job *self)
{
    const cli_options *options = self->options;
    const bool compares = options->check.hash || options->check.golden;
    if (compares || options->top.count || (self->task->output && self->format != GF_FORMAT_JPEG))
        gf_reader_want_rgb(self->reader);
    const gf_warnings warnings = result_warnings(self->result);
    if (compares && self->info->nonstandard_pixels)
        gf_warn(&warnings, "this build decodes JPEG with stb, whose pixels differ slightly from "
                           "those of the default build");

    self->work.chain = self->run->chain;
    self->work.orientation = self->info->orientation;
    self->work.input.layout = self->info->layout;
    self->work.source = gf_reader_source(self->reader);
    self->work.output_sample = choose_sample(self);
    self->work.top = options->top;
    self->work.verify = options->verify;
    self->result->layout = gf_upright_layout(&self->info->layout, self->info->orientation);
    self->upright_layout = self->result->layout;
    self->upright_layout.sample = self->work.output_sample;
}

static bool is_turned(const job *self)
{
    return self->info->orientation > GF_UPRIGHT;
}

static bool writer_must_wait(const job *self)
{
    return self->task->output && is_turned(self) && !gf_format_keeps_orientation(self->format);
}

static bool needs_whole_image(const job *self)
{
    const cli_options *options = self->options;
    return options->mark || options->check.golden || writer_must_wait(self) ||
           (options->check.hash && is_turned(self));
}

/* A job's share of the budget is its share of the threads. */
static void reserve_memory(job *self)
{
    run_context *run = self->run;
    const gf_layout *layout = &self->upright_layout;
    const size_t copies =
        (size_t)needs_whole_image(self) + !!self->options->mark + !!self->options->check.golden;
    const size_t held = self->info->memory + copies * gf_image_size(layout);
    const size_t share = run->memory.budget / (size_t)run->threads * (size_t)self->work.threads;
    self->work.memory_budget = share > held ? share - held : 1;
    self->memory_taken = held + gf_engine_memory(run->engine, &self->work);
    memory_take(&run->memory, self->memory_taken);
}

void job_plan(job *self)
{
    describe_work(self);
    reserve_memory(self);
}

static bool open_writer(job *self, gf_error *error)
{
    gf_write_options options = self->options->write;
    options.format = self->format;
    options.warnings = result_warnings(self->result);
    gf_layout layout = writer_must_wait(self) ? self->upright_layout : self->info->layout;
    layout.sample = self->work.output_sample;
    self->writer = gf_writer_open(output_file_descriptor(self->output), &layout, self->reader,
                                  &options, error);
    if (self->writer && !writer_must_wait(self))
        self->writer_sink = gf_writer_sink(self->writer);
    return self->writer != NULL;
}

static bool pack_band(void *context, const gf_image *band, int first_row, gf_bytes *packed,
                      gf_error *error)
{
    job *self = context;
    const gf_sink *sink = &self->writer_sink;
    if (self->upright.pixels)
        gf_place_upright(band, first_row, self->info->orientation, &self->upright);
    if (!sink->pack || sink->pack(sink->context, band, first_row, packed, error))
        return true;
    self->writer_failed = true;
    return false;
}

static bool write_band(void *context, const gf_image *band, int first_row, const gf_bytes *packed,
                       gf_error *error)
{
    job *self = context;
    const gf_sink *sink = &self->writer_sink;
    if (self->digester && !is_turned(self))
        gf_digester_add(self->digester, band);
    if (!sink->write)
        return true;
    if (!sink->write(sink->context, band, first_row, packed, error)) {
        self->writer_failed = true;
        return false;
    }
    output_file_write_behind(self->output);
    return true;
}

/* Comparing a file as it is must see its very values, and the engine would turn NaN into 0. */
static bool only_decodes(const job *self)
{
    const gf_job *work = &self->work;
    return !work->chain && !work->top.count && work->output_sample == work->input.layout.sample;
}

static bool decode(job *self, gf_error *error)
{
    const gf_job *work = &self->work;
    self->result->outcome.device = "cpu";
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
             pack_band(self, &band, row, NULL, error) && write_band(self, &band, row, NULL, error);
    }
    gf_image_free(&buffer);
    return ok;
}

static bool filter(job *self, gf_error *error)
{
    const bool hashes = self->options->check.hash;
    if ((needs_whole_image(self) &&
         !gf_image_allocate(&self->upright, &self->upright_layout, error)) ||
        (hashes && !(self->digester = gf_digester_create(&self->upright_layout, error))))
        return false;
    if (self->writer || hashes || (is_turned(self) && self->upright.pixels)) {
        const bool packs = self->upright.pixels || self->writer_sink.pack;
        self->work.sink = (gf_sink){.pack = packs ? pack_band : NULL,
                                    .write = write_band,
                                    .context = self,
                                    .granule_rows = self->writer_sink.granule_rows};
    } else {
        self->work.output = self->upright;
    }
    if (!(only_decodes(self)
              ? decode(self, error)
              : gf_engine_run(self->run->engine, &self->work, &self->result->outcome, error)))
        return false;

    if (hashes && is_turned(self))
        gf_digester_add(self->digester, &self->upright);
    if (hashes)
        self->result->digest = gf_digester_result(self->digester);
    return true;
}

/* The engine, with no chain, spreads the compression over the threads. */
static bool write_upright(const job *self, gf_error *error)
{
    const gf_job copy = {
        .input = self->upright,
        .output_sample = self->work.output_sample,
        .sink = gf_writer_sink(self->writer),
        .threads = self->work.threads,
        .memory_budget = self->work.memory_budget,
    };
    gf_outcome outcome = {0};
    return gf_engine_run(self->run->engine, &copy, &outcome, error);
}

bool job_compute(job *self, gf_error *error)
{
    const cli_task *task = self->task;
    if (self->output && !open_writer(self, error))
        return blame_output(task, error);
    if (!filter(self, error))
        return self->writer_failed ? blame_output(task, error) : blame_input(task, error);
    if (!self->writer)
        return true;
    return ((!writer_must_wait(self) || write_upright(self, error)) &&
            gf_writer_finish(self->writer, error)) ||
           blame_output(task, error);
}
