#include "opencl/program.h"

#include <float.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/integers.h"
#include "opencl/cache.h"

extern const gf_embedded_file gf_kernel_files[];

/* -w, because some compilers write their warnings to standard error. */
static const char *build_options(const gf_cl_device *device)
{
    return device->info.rounds_division ? "-cl-std=CL1.2 -cl-fp32-correctly-rounded-divide-sqrt -w"
                                        : "-cl-std=CL1.2 -w";
}

/* Text that does not fit is cut, and then fails to compile. */
__attribute__((format(printf, 2, 3))) static void append(gf_cl_program *program, const char *format,
                                                         ...)
{
    const size_t room = sizeof program->definitions - program->length;
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(program->definitions + program->length, room, format, arguments);
    va_end(arguments);
    program->length += gf_min_size((size_t)length, room - 1);
}

void gf_cl_define(gf_cl_program *program, const char *name, int value)
{
    append(program, "#define %s %d\n", name, value);
}

/* In hexadecimal with a whole mantissa: exact, and free of the locale's decimal point. */
void gf_cl_define_floats(gf_cl_program *program, const char *name, const float *values, int count)
{
    append(program, "#define %s ", name);
    for (int i = 0; i < count; i++) {
        int exponent = 0;
        const float mantissa = ldexpf(frexpf(fabsf(values[i]), &exponent), FLT_MANT_DIG);
        append(program, "%s0x%xp%df%c", values[i] < 0 ? "-" : "", (unsigned)mantissa,
               exponent - FLT_MANT_DIG, i + 1 < count ? ',' : '\n');
    }
}

gf_cl_program gf_cl_program_for(const char *file, const gf_pass *pass, gf_sample from, gf_sample to)
{
    gf_cl_program program = {.file = gf_embedded_find(gf_kernel_files, file)};
    gf_cl_define(&program, "FROM_SIZE", (int)gf_sample_size(from));
    gf_cl_define(&program, "TO_SIZE", (int)gf_sample_size(to));
    gf_cl_define(&program, "CHANNELS", pass->channels);
    gf_cl_define(&program, "HAS_ALPHA", pass->has_alpha);
    return program;
}

XXH128_hash_t gf_cl_program_key(const gf_cl_program *program, const char *kernel)
{
    const XXH64_hash_t file = XXH3_64bits(program->file->name, strlen(program->file->name));
    return XXH3_128bits_withSeed(program->definitions, program->length,
                                 XXH3_64bits_withSeed(kernel, strlen(kernel), file));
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
    if (clBuildProgram(program, 1, &id, build_options(device), NULL, NULL) == CL_SUCCESS)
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
    if (GF_CL_CALL(error, clBuildProgram, program, 1, &id, build_options(device), NULL, NULL))
        return program;
    explain_build(program, id, file, error);
    clReleaseProgram(program);
    return NULL;
}

static bool write_source(const gf_cl_device *device, const gf_cl_program *wanted, gf_bytes *source,
                         gf_error *error)
{
    bool ok = gf_bytes_printf(
        source, error, "/* %s */\n#define IS_GPU %d\n#define ROUNDS_DIVISION %d\n%s%s%s",
        build_options(device), device->info.is_gpu, device->info.rounds_division,
        wanted->definitions, gf_embedded_find(gf_kernel_files, "common.cl")->text,
        gf_embedded_find(gf_kernel_files, "rounding.cl")->text);
    for (const char *const *name = wanted->headers; ok && name && *name; name++)
        ok = gf_bytes_printf(source, error, "%s", gf_embedded_find(gf_kernel_files, *name)->text);
    return ok && gf_bytes_printf(source, error, "%s", wanted->file->text);
}

static cl_program build(gf_cl_device *device, const gf_cl_program *wanted, gf_error *error)
{
    gf_bytes source = {0};
    if (!write_source(device, wanted, &source, error)) {
        gf_bytes_free(&source);
        return NULL;
    }
    const double start = gf_now();
    const XXH128_hash_t key = gf_cl_cache_key(&device->info, source.data, source.size);
    /* PoCL keeps its own cache, and would compile everything twice to hand over a binary. */
    const bool cached = device->info.is_gpu;
    cl_program program = cached ? load_binary(device, key) : NULL;
    if (!program) {
        program = compile(device, wanted->file->name, (const char *)source.data, error);
        if (program && cached)
            store_binary(program, key);
    }
    gf_trace_since(&device->tracer, "build program", start);
    gf_bytes_free(&source);
    return program;
}

cl_kernel gf_cl_create_kernel(gf_cl_device *device, const gf_cl_program *program, const char *name,
                              gf_error *error)
{
    const XXH128_hash_t key = gf_cl_program_key(program, "");
    pthread_mutex_lock(&device->lock);
    cl_program built = gf_lru_find(&device->programs, key);
    if (!built) {
        built = build(device, program, error);
        if (built)
            gf_lru_put(&device->programs, key, built);
    }
    cl_int code = CL_SUCCESS;
    cl_kernel kernel = built ? clCreateKernel(built, name, &code) : NULL;
    pthread_mutex_unlock(&device->lock);
    return gf_cl_check(code, "clCreateKernel", error) ? kernel : NULL;
}

/* New kernels have to earn trust as a new driver does. */
static XXH128_hash_t trust_key(const gf_cl_info *info)
{
    XXH64_hash_t kernels = 0;
    for (const gf_embedded_file *file = gf_kernel_files; file->name; file++)
        kernels = XXH3_64bits_withSeed(file->text, file->size, kernels);
    return gf_cl_cache_key(info, &kernels, sizeof kernels);
}

bool gf_cl_is_trusted(const gf_cl_info *info)
{
    gf_bytes contents = {0};
    const bool trusted = gf_cl_cache_load(trust_key(info), &contents);
    gf_bytes_free(&contents);
    return trusted;
}

void gf_cl_set_trusted(const gf_cl_info *info, bool trusted)
{
    if (trusted)
        gf_cl_cache_store(trust_key(info), info->name, strlen(info->name));
    else
        gf_cl_cache_remove(trust_key(info));
}
