#include "codec/jpeg/turbo.h"

#include <jerror.h>

#include "base/integers.h"

void gf_turbo_escape(gf_turbo_guard *guard)
{
    longjmp(guard->escape, 1);
}

static void fail(j_common_ptr codec)
{
    gf_turbo_guard *guard = (gf_turbo_guard *)codec->err;
    char message[JMSG_LENGTH_MAX];
    codec->err->format_message(codec, message);
    if (codec->err->msg_code == JERR_OUT_OF_MEMORY)
        (void)gf_fail_memory(guard->error);
    else if (codec->is_decompressor)
        gf_error_set(guard->error, GF_ERROR_INPUT, "damaged JPEG: %s", message);
    else
        gf_error_set(guard->error, GF_ERROR_ARGUMENT, "cannot encode the JPEG: %s", message);
    gf_turbo_escape(guard);
}

static void ignore(j_common_ptr codec, int level)
{
    (void)codec;
    (void)level;
}

struct jpeg_error_mgr *gf_turbo_guard_init(gf_turbo_guard *guard)
{
    jpeg_std_error(&guard->manager);
    guard->manager.error_exit = fail;
    guard->manager.emit_message = ignore;
    return &guard->manager;
}

JDIMENSION gf_turbo_rows(const gf_image *band, int first, JSAMPROW rows[GF_TURBO_ROWS])
{
    const int count = gf_min(GF_TURBO_ROWS, band->layout.height - first);
    for (int i = 0; i < count; i++)
        rows[i] = gf_image_row(band, first + i);
    return (JDIMENSION)count;
}
