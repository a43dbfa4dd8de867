#include "opencl/ops/keys.h"

bool gf_cl_run_on_keys(gf_cl_queue *queue, const gf_pass *pass, const gf_cl_program *program,
                       const char *code, const gf_cl_launch *launch)
{
    const char *keys = gf_cl_program_for("keys.cl", pass, GF_U8, GF_U8).file->text;
    gf_bytes text = {0};
    if (!gf_bytes_printf(&text, pass->error, "%s%s%s", keys, code, program->file->text))
        return false;
    gf_cl_program whole = *program;
    whole.file = &(gf_embedded_file){program->file->name, (const char *)text.data, text.size};
    const bool ok = gf_cl_run(queue, pass, &whole, launch);
    gf_bytes_free(&text);
    return ok;
}
