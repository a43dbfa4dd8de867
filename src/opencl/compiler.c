#include "opencl/compiler.h"

#include <fenv.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "opencl/cache.h"

typedef struct {
    const char *file; /* a name that outlives the device */
    gf_bytes source;
    XXH128_hash_t key; /* among the device's programs */
    XXH128_hash_t cache_key;
} order;

struct gf_cl_compiler {
    /* Under the device's lock, but for the background thread's use of its order. */
    bool has_thread;
    pthread_t thread;
    order background;

    atomic_bool defers;
    atomic_bool is_deferring; /* from an order to its program being among the device's */

    pthread_mutex_t lock; /* for the rest */
    enum {
        OPEN,
        STOPPED,
        FINISHING
    } state;
    const order *current; /* that the driver is compiling */
};

gf_cl_compiler *gf_cl_compiler_create(gf_error *error)
{
    gf_cl_compiler *self = malloc(sizeof *self);
    if (self)
        *self = (gf_cl_compiler){.lock = PTHREAD_MUTEX_INITIALIZER};
    else
        (void)gf_fail_memory(error);
    return self;
}

void gf_cl_compiler_free(gf_cl_compiler *self)
{
    if (self->has_thread)
        pthread_join(self->thread, NULL);
    free(self);
}

static cl_program load_binary(gf_cl_device *device, XXH128_hash_t key)
{
    gf_bytes binary = {0};
    if (!gf_cl_cache_load(key, &binary))
        return NULL;
    cl_device_id id = device->info.id;
    const unsigned char *data = binary.data;
    cl_int code = CL_SUCCESS;
    cl_program program =
        clCreateProgramWithBinary(device->context, 1, &id, &binary.size, &data, NULL, &code);
    gf_bytes_free(&binary);
    if (code != CL_SUCCESS)
        return NULL;
    if (clBuildProgram(program, 1, &id, gf_cl_build_options(device), NULL, NULL) == CL_SUCCESS)
        return program;
    clReleaseProgram(program);
    return NULL;
}

static void store_binary(cl_program program, XXH128_hash_t key)
{
    size_t size = 0;
    if (clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL) != CL_SUCCESS)
        return;
    unsigned char *binary = size > 0 ? malloc(size) : NULL;
    if (binary &&
        clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL) == CL_SUCCESS)
        gf_cl_cache_store(key, binary, size);
    free(binary);
}

/* Errors are one line, so only the log's first complaint is quoted. */
static void explain_build(cl_program program, cl_device_id id, const char *file, gf_error *error)
{
    size_t size = 0;
    clGetProgramBuildInfo(program, id, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = calloc(size + 1, 1);
    if (log)
        clGetProgramBuildInfo(program, id, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    const char *complaint = log ? strstr(log, "error") : NULL;
    if (complaint)
        gf_error_set(error, GF_ERROR_DEVICE, "its compiler refused %s (%.*s); %s", file,
                     (int)strcspn(complaint, "\r\n"), complaint, gf_hint(GF_HINT_USE_CPU));
    free(log);
}

static cl_program compile(gf_cl_device *device, const char *file, const char *source,
                          gf_error *error)
{
    cl_int code = CL_SUCCESS;
    cl_program program = clCreateProgramWithSource(device->context, 1, &source, NULL, &code);
    if (!gf_cl_check(code, "clCreateProgramWithSource", error))
        return NULL;
    cl_device_id id = device->info.id;
    if (GF_CL_CALL(error, clBuildProgram, program, 1, &id, gf_cl_build_options(device), NULL, NULL))
        return program;
    explain_build(program, id, file, error);
    clReleaseProgram(program);
    return NULL;
}

/* PoCL keeps its own cache, and would compile everything twice to hand over a binary. */
static bool uses_cache(const gf_cl_device *device)
{
    return device->info.is_gpu;
}

static bool begin_compiling(gf_cl_compiler *self, const order *wanted, gf_error *error)
{
    pthread_mutex_lock(&self->lock);
    const bool may = self->state != STOPPED;
    self->current = may ? wanted : NULL;
    pthread_mutex_unlock(&self->lock);
    return may || gf_fail(error, GF_ERROR_CANCELLED, "cancelled");
}

/* Uses nothing but the device and the order until the lock has been its own again, so that it can
 * be abandoned. */
static cl_program fulfil(gf_cl_device *device, const order *wanted, gf_error *error)
{
    gf_cl_compiler *self = device->compiler;
    if (!begin_compiling(self, wanted, error))
        return NULL;
    const double start = gf_now();
    cl_program program = compile(device, wanted->file, (const char *)wanted->source.data, error);
    if (program && uses_cache(device))
        store_binary(program, wanted->cache_key);
    pthread_mutex_lock(&self->lock);
    self->current = NULL;
    pthread_mutex_unlock(&self->lock);
    gf_trace_since(&device->tracer, "build program", start);
    return program;
}

static void *compile_in_background(void *context)
{
    gf_cl_device *device = context;
    gf_cl_compiler *self = device->compiler;
    fesetenv(FE_DFL_ENV);
    gf_error ignored;
    cl_program program = fulfil(device, &self->background, &ignored);
    gf_bytes_free(&self->background.source);
    pthread_mutex_lock(&device->lock);
    if (program)
        gf_lru_put(&device->programs, self->background.key, program);
    else
        self->defers = false; /* whoever asks again is to hear the reason */
    self->is_deferring = false;
    pthread_mutex_unlock(&device->lock);
    return NULL;
}

/* With the device's lock held. Takes the order's source. False if there is no thread for it. */
static bool defer(gf_cl_device *device, order *wanted)
{
    gf_cl_compiler *self = device->compiler;
    /* Drivers compile one program at a time, and this one will be asked for again. */
    if (self->is_deferring)
        return true;
    if (self->has_thread)
        pthread_join(self->thread, NULL);
    self->background = *wanted;
    self->has_thread = pthread_create(&self->thread, NULL, compile_in_background, device) == 0;
    self->is_deferring = self->has_thread;
    if (self->has_thread)
        wanted->source = (gf_bytes){0};
    return self->has_thread;
}

static cl_program obtain(gf_cl_device *device, order *wanted, gf_error *error)
{
    const double start = gf_now();
    wanted->cache_key = gf_cl_cache_key(&device->info, wanted->source.data, wanted->source.size);
    cl_program program = uses_cache(device) ? load_binary(device, wanted->cache_key) : NULL;
    if (program) {
        gf_trace_since(&device->tracer, "build program", start);
        return program;
    }
    if (!device->compiler->defers || !defer(device, wanted))
        return fulfil(device, wanted, error);
    gf_error_set(error, GF_ERROR_PENDING, "%s is being compiled", wanted->file);
    return NULL;
}

cl_kernel gf_cl_create_kernel(gf_cl_device *device, const gf_cl_program *program, const char *name,
                              gf_error *error)
{
    order wanted = {.file = program->file->name, .key = gf_cl_program_key(program, "")};
    pthread_mutex_lock(&device->lock);
    cl_program built = gf_lru_find(&device->programs, wanted.key);
    if (!built && gf_cl_write_source(device, program, &wanted.source, error)) {
        built = obtain(device, &wanted, error);
        if (built)
            gf_lru_put(&device->programs, wanted.key, built);
    }
    cl_int code = CL_SUCCESS;
    cl_kernel kernel = built ? clCreateKernel(built, name, &code) : NULL;
    pthread_mutex_unlock(&device->lock);
    gf_bytes_free(&wanted.source);
    return gf_cl_check(code, "clCreateKernel", error) ? kernel : NULL;
}

void gf_cl_defer_compiling(gf_cl_device *device)
{
    device->compiler->defers = true;
}

bool gf_cl_is_compiling(const gf_cl_device *device)
{
    return device->compiler->is_deferring;
}

void gf_cl_stop_compiling(gf_cl_device *device)
{
    gf_cl_compiler *self = device->compiler;
    pthread_mutex_lock(&self->lock);
    if (self->state == OPEN)
        self->state = STOPPED;
    pthread_mutex_unlock(&self->lock);
}

bool gf_cl_abandon_compiler(gf_cl_device *device)
{
    gf_cl_compiler *self = device->compiler;
    pthread_mutex_lock(&self->lock);
    /* The lock is then kept, which is what holds the compiling thread. */
    if (self->current && gf_cl_may_abandon(self->current->cache_key.low64))
        return true;
    self->state = self->current ? FINISHING : STOPPED;
    pthread_mutex_unlock(&self->lock);
    return false;
}
