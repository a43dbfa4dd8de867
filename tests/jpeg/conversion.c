#include "conversion.h"

#include <string.h>
#include <unistd.h>

#include "codec/memory_files.h"
#include "specimens.h"

static void note_warning(void *context, const char *message)
{
    conversion *result = context;
    strncat(result->warnings, message, sizeof result->warnings - strlen(result->warnings) - 1);
}

static bool run_job(gf_engine *engine, gf_reader *reader, int quality, int output,
                    conversion *result)
{
    gf_error *error = &result->error;
    gf_job job = {.input.layout = gf_reader_info(reader)->layout,
                  .source = gf_reader_source(reader),
                  .threads = 1};
    if (quality == 0) {
        const bool allocated = gf_image_allocate(&result->picture, &job.input.layout, error);
        job.output = result->picture;
        return allocated && gf_engine_run(engine, &job, &result->outcome, error);
    }
    const gf_write_options options = {.format = GF_FORMAT_JPEG, .quality = quality};
    gf_writer *writer = gf_writer_open(output, &job.input.layout, reader, &options, error);
    if (!writer)
        return false;
    job.sink = gf_writer_sink(writer);
    const bool ok =
        gf_engine_run(engine, &job, &result->outcome, error) && gf_writer_finish(writer, error);
    gf_writer_close(writer);
    return ok;
}

conversion convert(gf_engine *engine, const gf_bytes *file, int quality)
{
    conversion result = {0};
    const gf_read_options options = {.warnings = {note_warning, &result}};
    const int input = file_holding(gf_span_of(file));
    const int output = file_holding(GF_LITERAL(""));
    gf_reader *reader = gf_reader_open(input, &options, &result.error);
    result.ok = reader && run_job(engine, reader, quality, output, &result);
    result.file = content_of(output);
    gf_reader_close(reader);
    close(input);
    return result;
}

void free_conversion(conversion *result)
{
    gf_bytes_free(&result->file);
    gf_image_free(&result->picture);
}

void assert_same_coding(const gf_bytes *found, const gf_bytes *expected)
{
    const size_t ours = find_segment(found, QUANTISATION_TABLE);
    const size_t theirs = find_segment(expected, QUANTISATION_TABLE);
    assert_int_equal(found->size - ours, expected->size - theirs);
    assert_true(memcmp(found->data + ours, expected->data + theirs, found->size - ours) == 0);
}
