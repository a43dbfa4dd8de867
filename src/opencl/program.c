#include "opencl/program.h"

#include <float.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/integers.h"

extern const gf_embedded_file gf_kernel_files[];

/* -w, because some compilers write their warnings to standard error. */
const char *gf_cl_build_options(const gf_cl_device *device)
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

bool gf_cl_write_source(const gf_cl_device *device, const gf_cl_program *wanted, gf_bytes *source,
                        gf_error *error)
{
    bool ok = gf_bytes_printf(
        source, error, "/* %s */\n#define IS_GPU %d\n#define ROUNDS_DIVISION %d\n%s%s%s",
        gf_cl_build_options(device), device->info.is_gpu, device->info.rounds_division,
        wanted->definitions, gf_embedded_find(gf_kernel_files, "common.cl")->text,
        gf_embedded_find(gf_kernel_files, "rounding.cl")->text);
    for (const char *const *name = wanted->headers; ok && name && *name; name++)
        ok = gf_bytes_printf(source, error, "%s", gf_embedded_find(gf_kernel_files, *name)->text);
    return ok && gf_bytes_printf(source, error, "%s", wanted->file->text);
}
