/* Besides surviving any file, gfilter's own decoder must agree with libjpeg, and with itself. */
#include "fuzzer.h"

#if __has_include(<jpeglib.h>)
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/integers.h"
#include "codec/jpeg/scan/pieces.h"
#include "codec/jpeg/turbo.h"
#include "codec/output.h"

static const gf_read_options READING = {.max_pixels = 1 << 14, .first_frame = true};

static void require(bool condition)
{
    if (!condition)
        abort();
}

static int file_of(gf_span bytes, size_t copies)
{
    const int file = memfd_create("fuzz", 0);
    gf_error error;
    for (size_t i = 0; i < copies; i++)
        require(gf_output_write(file, bytes, &error));
    lseek(file, 0, SEEK_SET);
    return file;
}

static void count_warning(j_common_ptr codec, int level)
{
    codec->err->num_warnings += level < 0;
}

/* Says nothing of a file that libjpeg refuses or doubts: it is stricter about headers. */
static void compare_with_libjpeg(gf_span file, const gf_image *found)
{
    static JSAMPLE row[3 * JPEG_MAX_DIMENSION];
    gf_turbo_guard guard = {.error = &(gf_error){0}};
    struct jpeg_decompress_struct codec = {.err = gf_turbo_guard_init(&guard)};
    codec.err->emit_message = count_warning;
    if (!setjmp(guard.escape)) {
        jpeg_create_decompress(&codec);
        jpeg_mem_src(&codec, file.data, file.size);
        jpeg_read_header(&codec, TRUE);
        bool same = true;
        if (codec.err->num_warnings == 0 && jpeg_start_decompress(&codec))
            for (int y = 0; y < found->layout.height; y++) {
                jpeg_read_scanlines(&codec, &(JSAMPROW){row}, 1);
                same &= memcmp(row, gf_image_row(found, y), gf_row_size(&found->layout)) == 0;
            }
#ifdef __x86_64__ /* elsewhere, libjpeg-turbo overflows in other ways */
        require(same || codec.err->num_warnings);
#endif
    }
    jpeg_destroy_decompress(&codec);
}

static void require_same_units(gf_piece *const pieces[2], const gf_scan_coding *coding)
{
    const gf_scan_place *a = &pieces[0]->place, *b = &pieces[1]->place;
    require(a->unit == b->unit && a->bit == b->bit);
    for (size_t unit = pieces[0]->first_unit; unit < a->unit; unit += 61) {
        gf_jpeg_block blocks[2][GF_MOST_MCU_BLOCKS] = {0};
        for (int i = 0; i < 2; i++)
            gf_piece_expand(pieces[i], coding, unit, 1, blocks[i]);
        require(memcmp(blocks[0], blocks[1], sizeof blocks[0]) == 0);
    }
}

/* An input is smaller than one piece, so its scan is repeated, in a taller picture. A guess must
 * change nothing. */
static void compare_guesses(gf_jpeg_frame frame, gf_span scan)
{
    static gf_scan_coding coding;
    frame.height = JPEG_MAX_DIMENSION;
    gf_scan_coding_build(&coding, &frame);
    const int file =
        file_of(scan, gf_min_size((size_t)2 * GF_PIECE_SIZE / (scan.size + 1), 99) + 1);
    gf_input inputs[2];
    gf_piece_loader loaders[2] = {{.input = &inputs[0]}, {.input = &inputs[1]}};
    gf_piece *const pieces[2] = {calloc(1, sizeof(gf_piece)), calloc(1, sizeof(gf_piece))};
    gf_error errors[2];
    for (int i = 0; i < 2; i++)
        require(pieces[i] && gf_input_open(&inputs[i], file, errors));
    for (bool ok[2] = {true}; ok[0] && !pieces[0]->is_last;) {
        for (int i = 0; i < 2; i++) {
            const gf_scan_place place = pieces[i]->place;
            require(gf_piece_load(pieces[i], &coding, &loaders[i], errors));
            if (!pieces[i]->starts_interval) {
                require(i == 0 || gf_piece_guess(pieces[i], &coding, errors));
                pieces[i]->place = place;
            }
            ok[i] = gf_piece_prove(pieces[i], &coding, &errors[i]);
        }
        require(ok[0] == ok[1] && (ok[0] || strcmp(errors[0].message, errors[1].message) == 0));
        if (ok[0])
            require_same_units(pieces, &coding);
    }
    for (int i = 0; i < 2; i++) {
        gf_piece_free(pieces[i]);
        gf_input_close(&inputs[i]);
    }
    close(file);
}

static void check_own_decoder(gf_span bytes)
{
    const int file = file_of(bytes, 1);
    gf_error error;
    gf_reader *reader = gf_reader_open(file, &READING, &error);
    const gf_source source = reader ? gf_reader_source(reader) : (gf_source){0};
    gf_image image = {0};
    if (source.unpack && source.scan.frame && source.scan.size > 2)
        compare_guesses(*source.scan.frame, (gf_span){bytes.data + bytes.size - source.scan.size,
                                                      source.scan.size - 2});
    if (source.unpack && gf_image_allocate(&image, &gf_reader_info(reader)->layout, &error) &&
        source.read(source.context, &image, &error))
        compare_with_libjpeg(bytes, &image);
    gf_image_free(&image);
    gf_reader_close(reader);
    close(file);
}
#endif

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    convert_file((gf_span){data, size}, GF_FORMAT_JPEG, GF_FORMAT_JPEG);
#if __has_include(<jpeglib.h>)
    check_own_decoder((gf_span){data, size});
#endif
    return 0;
}
