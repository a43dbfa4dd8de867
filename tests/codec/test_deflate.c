/* Compression and checksums against zlib. */
#include <stdlib.h>
#include <zlib.h>

#include "codec/png/deflate.h"
#include "memory_files.h"

enum {
    SIZE = 400000
};

/* Stretches of noise, zeros and repeats: a compressor needs every kind of block for them. */
static int make_data(void **state)
{
    uint8_t *data = *state = malloc(SIZE);
    uint64_t seed = 5;
    for (size_t i = 0; data && i < SIZE; i++) {
        const size_t stretch = i / 70000 % 3;
        const uint8_t noise = (uint8_t)random_bits(&seed);
        data[i] = stretch == 0 ? noise : stretch == 1 ? noise == 0 : data[i - 1 - i / 9 % 30000];
    }
    return !data;
}

static int free_data(void **state)
{
    free(*state);
    return 0;
}

static void pieces_join_into_one_stream(void **state)
{
    const gf_span data = {*state, SIZE};
    uint8_t *plain = malloc(SIZE);
    gf_deflater deflater = {0};
    uint64_t seed = 9;
    for (int level = 0; level <= 9; level++) {
        gf_bytes stream = {0};
        gf_error error;
        uint32_t adler = GF_ADLER_START;
        assert_succeeds(gf_append_span(&stream, GF_ZLIB_HEADER, &error), &error);
        for (gf_span rest = data; rest.size;) {
            const int most = 1 << random_int(&seed, 1, 18);
            const gf_span piece = gf_span_first(rest, (size_t)random_int(&seed, 0, most));
            assert_succeeds(gf_deflate_piece(&deflater, piece, level, &stream, &error), &error);
            adler = gf_adler32_join(adler, gf_adler32(GF_ADLER_START, piece), piece.size);
            rest = gf_span_after(rest, piece.size);
        }
        uint8_t ending[GF_ZLIB_ENDING_SIZE];
        gf_zlib_ending(adler, ending);
        assert_succeeds(gf_bytes_append(&stream, ending, sizeof ending, &error), &error);

        uLongf size = SIZE;
        assert_int_equal(uncompress(plain, &size, stream.data, stream.size), Z_OK);
        assert_int_equal(size, SIZE);
        assert_memory_equal(plain, data.data, SIZE);
        assert_true(level == 0 || stream.size < SIZE * 3 / 4);
        gf_bytes_free(&stream);
    }
    gf_deflater_free(&deflater);
    free(plain);
}

static void assert_inflating_fails(gf_span stream, size_t limit, gf_error_kind kind)
{
    gf_bytes plain = {0};
    gf_error error;
    assert_false(gf_inflate(stream, limit, &plain, &error));
    assert_int_equal(error.kind, kind);
    gf_bytes_free(&plain);
}

static void inflating_checks_the_limit_the_end_and_the_sum(void **state)
{
    uLongf size = compressBound(SIZE);
    uint8_t *stream = malloc(size);
    assert_int_equal(compress(stream, &size, *state, SIZE), Z_OK);
    gf_bytes plain = {0};
    gf_error error;
    assert_succeeds(gf_inflate((gf_span){stream, size}, SIZE, &plain, &error), &error);
    assert_int_equal(plain.size, SIZE);
    assert_memory_equal(plain.data, *state, SIZE);
    gf_bytes_free(&plain);

    assert_inflating_fails((gf_span){stream, size}, SIZE - 1, GF_ERROR_LIMIT);
    assert_inflating_fails((gf_span){stream, size / 2}, SIZE, GF_ERROR_INPUT);
    stream[size - 1] ^= 1;
    assert_inflating_fails((gf_span){stream, size}, SIZE, GF_ERROR_INPUT);
    free(stream);
}

/* On 64-bit Arm, ISA-L's own checksum is wrong if a block of short codes ends just past a step of
 * output. Where the stream ends among ISA-L's bits varies too, and with it the trailer's place. */
static void a_block_may_end_anywhere(void **state)
{
    (void)state;
    enum {
        STEP = 256 << 10,
        FIRST_BLOCK = STEP - 144,
    };
    uint8_t *data = calloc(SIZE, 1), *stream = calloc(SIZE, 1);
    uint64_t seed = 1;
    for (size_t i = FIRST_BLOCK; i < SIZE; i++)
        data[i] = (uint8_t)(random_bits(&seed) >> 31);
    for (uInt end = STEP - 1; end < STEP + 8; end++)
        for (uInt more = 0; more <= 30000; more += 30000) {
            z_stream zlib = {data, FIRST_BLOCK, .next_out = stream, .avail_out = SIZE};
            assert_int_equal(deflateInit2(&zlib, 1, Z_DEFLATED, 15, 8, Z_HUFFMAN_ONLY), Z_OK);
            deflate(&zlib, Z_BLOCK);
            zlib.avail_in = end - FIRST_BLOCK;
            deflate(&zlib, Z_BLOCK);
            zlib.avail_in = more;
            assert_int_equal(deflate(&zlib, Z_FINISH), Z_STREAM_END);
            deflateEnd(&zlib);
            gf_bytes plain = {0};
            gf_error error;
            assert_succeeds(gf_inflate((gf_span){stream, zlib.total_out + end % 2 * 8000UL}, SIZE,
                                       &plain, &error),
                            &error);
            assert_true(gf_span_equals(gf_span_of(&plain), (gf_span){data, end + more}));
            gf_bytes_free(&plain);
        }
    free(stream);
    free(data);
}

static void crc_can_be_resumed(void **state)
{
    const gf_span data = {*state, SIZE};
    assert_int_equal(gf_crc32(gf_crc32(0, gf_span_first(data, 77)), gf_span_after(data, 77)),
                     crc32(0, data.data, SIZE));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pieces_join_into_one_stream),
        cmocka_unit_test(inflating_checks_the_limit_the_end_and_the_sum),
        cmocka_unit_test(a_block_may_end_anywhere),
        cmocka_unit_test(crc_can_be_resumed),
    };
    return cmocka_run_group_tests(tests, make_data, free_data);
}
