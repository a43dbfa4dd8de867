#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "codec/format.h"
#include "codec/output.h"
#include "fuzzer.h"

enum {
    PIPE_CAPACITY = 1 << 16
};

static const gf_read_options READING = {.max_pixels = 1 << 14, .first_frame = true};

static void require(bool ok, const gf_error *error)
{
    if (ok)
        return;
    fprintf(stderr, "%s\n", error->message);
    abort();
}

static int descriptor_of(gf_span file, bool through_pipe)
{
    gf_error error = {.message = "no descriptor"};
    int ends[2];
    if (through_pipe)
        require(pipe(ends) == 0, &error);
    else
        ends[0] = ends[1] = memfd_create("fuzz", 0);
    require(gf_output_write(ends[1], file, &error), &error);
    if (through_pipe)
        close(ends[1]);
    else
        lseek(ends[0], 0, SEEK_SET);
    return ends[0];
}

static void write_and_read_back(const gf_reader *reader, const gf_image *image, gf_format format)
{
    const gf_write_options options = {.format = format};
    const int file = memfd_create("result", 0);
    gf_error error;
    gf_writer *writer = gf_writer_open(file, &image->layout, reader, &options, &error);
    require(writer, &error);
    const gf_sink sink = gf_writer_sink(writer);
    gf_bytes packed = {0};
    require((!sink.pack || sink.pack(sink.context, image, 0, &packed, &error)) &&
                sink.write(sink.context, image, 0, &packed, &error) &&
                gf_writer_finish(writer, &error),
            &error);
    gf_bytes_free(&packed);
    gf_writer_close(writer);

    gf_image again;
    lseek(file, 0, SEEK_SET);
    require(gf_load_image(file, &READING, &again, &error), &error);
    gf_image_free(&again);
    close(file);
}

void convert_file(gf_span file, gf_format format, gf_format other_format)
{
    static const gf_format TARGETS[] = {GF_FORMAT_PNG, GF_FORMAT_JPEG, GF_FORMAT_PPM,
                                        GF_FORMAT_TIFF};
    gf_error error;
    gf_format found;
    if (!gf_sniff(file, &found, &error) || (found != format && found != other_format))
        return;
    const int input = descriptor_of(file, file.size % 2 && file.size < PIPE_CAPACITY);
    gf_reader *reader = gf_reader_open(input, &READING, &error);
    gf_image image = {0};
    if (reader && gf_image_allocate(&image, &gf_reader_info(reader)->layout, &error)) {
        const gf_source source = gf_reader_source(reader);
        const gf_sample sample = image.layout.sample;
        const gf_format target =
            TARGETS[file.size / 2 % (gf_check_built(GF_FORMAT_TIFF, &error) ? 4 : 3)];
        if (source.read(source.context, &image, &error))
            write_and_read_back(reader, &image,
                                gf_format_sample(target, sample) == sample ? target : found);
    }
    gf_image_free(&image);
    gf_reader_close(reader);
    close(input);
}
