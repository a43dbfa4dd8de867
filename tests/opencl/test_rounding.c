/* The software division and square root of kernels/rounding.cl against the host's own, on the
 * device in GFILTER_TEST_DEVICE. GFILTER_TEST_ROUNDS multiplies the four million values of each
 * kind; from 1024 on, the square root of every float is tried. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/integers.h"
#include "opencl/launch.h"
#include "pipeline/devices.h"
#include "support/testing.h"

enum {
    COUNT = 1 << 22,
    MANTISSA_BITS = 23,
};

static const char source[] =
    "__kernel void both(__global const float2 *operands, __global float2 *results)\n"
    "{\n"
    "    const float2 pair = operands[get_global_id(0)];\n"
    "    results[get_global_id(0)] = (float2)(divide(pair.x, pair.y), square_root(pair.x));\n"
    "}\n";

static gf_cl_device *device;
static gf_lane *lane;
static int rounds;
static uint64_t seed = 1;
static float operands[COUNT][2];
static float results[COUNT][2];

static float float_of(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static bool is_same(float a, float b)
{
    return isnan(a) ? isnan(b) : a == b && !signbit(a) == !signbit(b);
}

static void compute(size_t count)
{
    gf_error error;
    gf_cl_queue *queue = gf_cl_queue_of(lane);
    gf_cl_buffer *buffers = queue->temporary;
    const size_t size = count * sizeof *operands;
    assert_succeeds(gf_cl_reserve(queue, &buffers[0], sizeof operands, &error) &&
                        gf_cl_reserve(queue, &buffers[1], sizeof results, &error),
                    &error);
    const gf_pass pass = {.channels = 1, .error = &error};
    gf_cl_program program = gf_cl_program_for("common.cl", &pass, GF_F32, GF_F32);
    program.file = &(gf_embedded_file){"the test", source, sizeof source - 1};
    const gf_cl_launch launch = {
        .kernel = "both",
        .items = {count, 1},
        .group = {64, 1},
        .arguments = {GF_CL_MEMORY(buffers[0].memory), GF_CL_MEMORY(buffers[1].memory)}};
    assert_succeeds(GF_CL_CALL(&error, clEnqueueWriteBuffer, queue->commands, buffers[0].memory,
                               CL_TRUE, 0, size, operands, 0, NULL, NULL) &&
                        gf_cl_run(queue, &pass, &program, &launch) &&
                        gf_cl_read_buffers(
                            queue, &(gf_cl_readout){buffers[1].memory, results, size}, 1, &error),
                    &error);
}

static void assert_as_on_host(size_t count)
{
    compute(count);
    for (size_t i = 0; i < count; i++) {
        const float a = operands[i][0];
        const float b = operands[i][1];
        if (!is_same(results[i][0], a / b))
            fail_msg("%a / %a is %a, not %a", a, b, results[i][0], a / b);
        if (!is_same(results[i][1], sqrtf(a)))
            fail_msg("the root of %a is %a, not %a", a, results[i][1], sqrtf(a));
    }
}

static void assert_rounds_as_on_host(void (*make)(float pair[2]))
{
    for (int round = 0; round < rounds; round++) {
        for (size_t i = 0; i < COUNT; i++)
            make(operands[i]);
        assert_as_on_host(COUNT);
    }
}

/* Zeros, denormals, the ends of the normal range, infinities and NaN, each with every other. */
static void test_edges(void **state)
{
    (void)state;
    static const uint32_t fields[] = {0,   1,   2,   22,  23,  24,  25,  63,  64,  103, 104, 125,
                                      126, 127, 128, 129, 150, 151, 152, 190, 191, 253, 254, 255};
    static const uint32_t mantissas[] = {0,        1,        2,        3,        5,
                                         0x000800, 0x200000, 0x2AAAAB, 0x3504F3, 0x3FFFFF,
                                         0x400000, 0x400001, 0x7FFFFD, 0x7FFFFE, 0x7FFFFF};
    float edges[2 * COUNT_OF(fields) * COUNT_OF(mantissas)];
    const size_t count = COUNT_OF(edges);
    for (size_t i = 0; i < count; i++)
        edges[i] = float_of((uint32_t)(i % 2) << 31 |
                            fields[i / 2 / COUNT_OF(mantissas)] << MANTISSA_BITS |
                            mantissas[i / 2 % COUNT_OF(mantissas)]);
    for (size_t i = 0; i < count * count; i++) {
        operands[i][0] = edges[i / count];
        operands[i][1] = edges[i % count];
    }
    assert_as_on_host(count * count);
}

/* An odd step passes every float once. */
static void make_any_bits(float pair[2])
{
    static uint32_t bits;
    bits += 0x9E3779B1;
    pair[0] = float_of(bits);
    pair[1] = float_of(random_bits(&seed));
}

/* Only a denormal quotient can lie exactly between two floats: here, at odd multiples of 2^-150. */
static void make_tie(float pair[2])
{
    const int divisor = random_int(&seed, 1, 1 << random_int(&seed, 0, 11));
    const int odd = random_int(&seed, 0, (1 << 23) / divisor - 1) >> random_int(&seed, 0, 20) | 1;
    const int scale = random_int(&seed, 1, 100);
    pair[0] = ldexpf((float)(odd * divisor), scale - 150);
    pair[1] = ldexpf((float)divisor, scale);
}

/* A quotient or a root that is nearly or exactly a float, or nearly halfway between two. */
static void make_close_call(float pair[2])
{
    const int digits = random_int(&seed, 0, 1) ? 25 : random_int(&seed, 1, 24);
    const double result =
        ldexp(random_int(&seed, 1 << (digits - 1), (1 << digits) - 1), random_int(&seed, -70, 30));
    const double factor = random_int(&seed, 0, 1) ? result : random_int(&seed, 1, 1 << 24);
    pair[0] = (float)(result * factor);
    pair[1] = (float)factor;
}

static void test_any_bits(void **state)
{
    (void)state;
    assert_rounds_as_on_host(make_any_bits);
}

static void test_ties(void **state)
{
    (void)state;
    assert_rounds_as_on_host(make_tie);
}

static void test_close_calls(void **state)
{
    (void)state;
    assert_rounds_as_on_host(make_close_call);
}

int main(int argc, char **argv)
{
    const char *name = getenv("GFILTER_TEST_DEVICE");
    const char *factor = getenv("GFILTER_TEST_ROUNDS");
    rounds = gf_max(factor ? (int)strtol(factor, NULL, 10) : 1, 1);
    if (name && strcmp(name, "cpu") == 0) {
        printf("SKIPPED: OpenCL, because GFILTER_TEST_DEVICE is cpu\n");
        return 0;
    }
    gf_error error;
    gf_device_choice choice;
    gf_cl_info info;
    const bool ok = gf_device_parse(name ? name : "opencl", &choice, &error) &&
                    gf_find_device(choice, NULL, &info, &error);
    info.rounds_division = false;
    if (!ok || !(device = gf_cl_open(&info, NULL, &error)) ||
        !(lane = gf_cl_lane_create(device, &error))) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    printf("Testing OpenCL on: %s, driver %s\n", info.name, info.driver);
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_edges),
        cmocka_unit_test(test_any_bits),
        cmocka_unit_test(test_ties),
        cmocka_unit_test(test_close_calls),
    };
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    lane->operations->destroy(lane);
    gf_cl_close(device);
    return failures;
}
