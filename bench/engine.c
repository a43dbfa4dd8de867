/* The engine that the command runs, as plain functions that engine.py can call on NumPy's arrays.
 * So gfilter and its peers are timed in one process, on the same memory. */
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "codec/codec.h"
#include "pipeline/engine.h"

#define EXPORT __attribute__((visibility("default")))

/* Those that return false leave the reason to bench_error. */
typedef struct {
    gf_engine *engine;
    gf_chain *chain;
    gf_top_request top;
    gf_outcome outcome;
    gf_error error;
} bench;

EXPORT bench *bench_create(void)
{
    return calloc(1, sizeof(bench));
}

EXPORT void bench_free(bench *self)
{
    free(self->outcome.top);
    gf_chain_free(self->chain);
    gf_engine_free(self->engine);
    free(self);
}

EXPORT const char *bench_error(const bench *self)
{
    return self->error.message;
}

EXPORT const char *bench_isa_name(int limit)
{
    return gf_isa_name((gf_isa)limit < gf_best_isa() ? (gf_isa)limit : gf_best_isa());
}

EXPORT bool bench_start(bench *self, const char *device, int threads, int isa)
{
    gf_engine_options options = {.threads = threads, .limit_isa = true, .isa = (gf_isa)isa};
    if (gf_device_parse(device, &options.device, &self->error))
        self->engine = gf_engine_create(&options, &self->error);
    return self->engine != NULL;
}

/* The caller frees the pixels. */
EXPORT bool bench_load(bench *self, const char *path, gf_image *image)
{
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return gf_fail(&self->error, GF_ERROR_IO, "cannot open %s", path);
    const gf_read_options options = {.max_pixels = GF_MAX_PIXELS, .pixels_only = true};
    const bool loaded = gf_load_image(descriptor, &options, image, &self->error);
    close(descriptor);
    return loaded;
}

EXPORT bool bench_new_job(bench *self, const char *border_name, bool linear, int top)
{
    gf_border border = GF_BORDER_CLAMP;
    if (!gf_border_parse(border_name, &border, &self->error))
        return false;
    gf_chain_free(self->chain);
    self->chain = gf_chain_create(border, linear, &self->error);
    self->top = (gf_top_request){.count = (size_t)top};
    return self->chain != NULL;
}

EXPORT bool bench_add_filter(bench *self, const char *spec, int iterations, bool by_fft,
                             int deconvolve, const gf_image *mask)
{
    const gf_filter_options options = {.iterations = iterations,
                                       .method = by_fft ? GF_METHOD_FFT : GF_METHOD_DEFAULT,
                                       .deconvolve = deconvolve,
                                       .mask = mask};
    return gf_chain_add(self->chain, spec, &options, NULL, &self->error);
}

/* `output` may be NULL. */
EXPORT bool bench_run(bench *self, const gf_image *input, const gf_image *output, bool verify)
{
    gf_job job = {
        .chain = self->chain,
        .input = *input,
        .output_sample = input->layout.sample,
        .top = self->top,
        .verify = verify,
    };
    if (output)
        job.output = *output;
    free(self->outcome.top);
    self->outcome = (gf_outcome){0};
    if (!gf_engine_run(self->engine, &job, &self->outcome, &self->error))
        return false;
    return self->outcome.unverified == 0 ||
           gf_fail(&self->error, GF_ERROR_DEVICE, "the result differs from the portable path's");
}

/* Of the last run. */
EXPORT const char *bench_device(const bench *self)
{
    return self->outcome.device;
}

EXPORT int bench_hit_positions(const bench *self, int (*positions)[2])
{
    for (size_t i = 0; i < self->outcome.top_count; i++) {
        positions[i][0] = self->outcome.top[i].x;
        positions[i][1] = self->outcome.top[i].y;
    }
    return (int)self->outcome.top_count;
}
