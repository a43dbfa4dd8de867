#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/bytes.h"
#include "kernel_text/kernel_text.h"
#include "support/testing.h"

/* Parses a copy with nothing after it, so that a sanitizer sees any read past the end. */
static bool parse(const void *text, size_t size, gf_kernel_format format, gf_kernel *kernel,
                  double *offset, gf_error *error)
{
    void *copy = malloc(size ? size : 1);
    assert_non_null(copy);
    memcpy(copy, text, size);
    const bool parsed = gf_parse_kernel(copy, size, format, kernel, offset, error);
    free(copy);
    return parsed;
}

static gf_kernel kernel_of(const char *text, size_t size)
{
    gf_kernel kernel;
    gf_error error;
    if (!parse(text, size, GF_KERNEL_ROWS, &kernel, &(double){0}, &error))
        fail_msg("%s\n%s", text, error.message);
    return kernel;
}

static void assert_is_the_sample(gf_kernel kernel, const char *text)
{
    static const double weights[] = {0.5, -0.25, 0, 1.5, 2, -0.75};
    bool same = kernel.width == 3 && kernel.height == 2;
    for (size_t i = 0; same && i < COUNT_OF(weights); i++)
        same = kernel.weights[i] == weights[i];
    if (!same)
        fail_msg("misread: %s", text);
    gf_kernel_free(&kernel);
}

static void assert_refused(const char *text, size_t size, gf_kernel_format format,
                           const char *words)
{
    gf_kernel kernel;
    gf_error error;
    if (parse(text, size, format, &kernel, &(double){0}, &error))
        fail_msg("accepted: %.200s", text);
    if (!strstr(error.message, words))
        fail_msg("%.200s\n'%s' lacks '%s'", text, error.message, words);
    assert_null(strchr(error.message, '\n'));
}

static void test_every_form_gives_the_same_kernel(void **state)
{
    (void)state;
    static const char *const forms[] = {
        "0.5 -0.25 0\n1.5 2 -0.75\n",
        ".5 -.25 +0; 1.5 2. -75e-2",
        "0.5,-0.25,0;1.5,2,-0.75;",
        "0.5, -0.25, 0,\r1.5, 2, -0.75,\r",
        "# mine\n\n  0.5 -0.25 0 # top\n% between\n1.5 2 -0.75 // bottom\n\n",
        "1/2 -1/4 0/4\n3/2 8/4 -3/4",
        "\357\273\2770.5,-0.25,0\r\n1.5,2,-0.75\r\n,,\r\n\x1A",
        "0,5;-0,25;0\r\n1,5;2;-0,75\r\n;;\r\n",
        "```text\n0.5 -0.25 0\n1.5 2 -0.75\n```",
        "sep=;\nMy kernel\nleft;middle;right\n0.5;-0.25;0\n1.5;2;-0.75",
        "0,5\t-0,25\t0\n1,5\t2\t-0,75",
        "0.5,\t-0.25,\t0\n1.5,\t2,\t-0.75",
        "\"0.5\",\"-0.25\",\"0\"\n\"1.5\",\"2\",\" -0.75 \"\n\"\",\"\",\"\"",
        "\"0,5\";\"-0,25\";\"0\"\n\"1,5\";\"2\";\"-0,75\"",
        "Sch\xE4rfe (3x2),,\n,,\n0.5,-0.25,0\n1.5,2,-0.75",
        ",,,\n,0.5,-0.25,0\n,1.5,2,-0.75",
        "| 0.5 | -0.25 | 0 |\n| 1.5 | 2 | -0.75 |",
        "0.5\u00A0\u22120.25\u20090\n\uFF11.5 2\u200B \u20130.75",
        "[2 -1 0; 6 8 -3] / 4",
        "K = [2, -1, 0 % top\n 6, 8, -3]./4;",
        "1/4 * [2 -1 0; 6 8 -3]",
        "(1 / 8) .* [2 -1 0; 6 8 -3] * 2",
        "ans =\n\n  1.0e+01 *\n\n  0.05 -0.025 0\n  0.15 0.2 -0.075\n",
        "[[ 0.5  -0.25\n   0.  ]\n [ 1.5   2.\n  -0.75]]",
        "array([[ 0.5 , -0.25,  0.  ],\n       [ 1.5 ,  2.  , -0.75]], dtype=float32)",
        "k = np.array(\n  [[2, -1, 0], [6, 8, -3]],\n  np.float32,\n) / 4",
        "tensor([[1 / 2, -1 / 4, 0], [1.5, 2, -0.75]])",
        "((0.5, -0.25, 0), (1.5, 2, -0.75))",
        "[0.5 -0.25 0]\n[1.5 2 -0.75]",
        "[\n [\n  0.5,\n  -0.25,\n  0\n ],\n [\n  1.5,\n  2,\n  -0.75\n ]\n]",
        "{{0.5f, -0.25F, 0.f}, /* two\nrows */ {1.5f, 2, -3.0f/4},};",
        "static const float k[2][3] = {0.5, -0.25, 0, 1.5, 2, -0.75};",
        "3x2: 0.5,-0.25,0 1.5,2,-0.75",
        "3x2+1+1:\n0.5, -0.25, -\n1.5, 2, -0.75",
        "3x2: 0.5 -0.25 nan 1.5 2 -0.75",
    };
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        assert_is_the_sample(kernel_of(forms[i], strlen(forms[i])), forms[i]);
}

static void test_utf16(void **state)
{
    (void)state;
    static const uint16_t text[] = u"\uFEFF0.5\t\u22120.25\t0\r\n1.5\t2\t-0.75";
    for (size_t variant = 0; variant < 4; variant++) {
        char bytes[sizeof text];
        size_t size = 0;
        for (size_t i = variant / 2; text[i]; i++, size += 2) {
            bytes[size + variant % 2] = (char)(text[i] & 0xFF);
            bytes[size + 1 - variant % 2] = (char)(text[i] >> 8);
        }
        assert_is_the_sample(kernel_of(bytes, size), "UTF-16");
    }
}

static void test_titles_in_any_script_and_encoding(void **state)
{
    (void)state;
    static const char *const titles[] = {
        "\u2014 Sobel \u2014",
        "Kernel \u21161",
        "\u52171,\u52172,\u52173",
        "\u042F\u0434\u0440\u043E 3x3",
        "V1,V2,V3",
        "H I J",
        "\"3x3 blur\",,",
        "Exported 2024-01-01 12:00",
        "Blur\n\u2500\u2500\u2500\u2500",
        "Blur\n~~~~",
        "\x93Sch\xE4rfe\x94 \x96 mild",
        "\x83\x4A\x81\x5B\x83\x6C\x83\x8B\x5D", /* Shift JIS, with a byte that 1252 lacks */
    };
    for (size_t i = 0; i < COUNT_OF(titles); i++) {
        char text[200];
        snprintf(text, sizeof text, "%s\n0.5 \u22120.25 0\n1.5 2 \2260.75", titles[i]);
        assert_is_the_sample(kernel_of(text, strlen(text)), text);
    }
}

static void test_a_row_is_never_taken_for_a_title(void **state)
{
    (void)state;
    static const char *const rows[][2] = {
        {"\u20141 \u20142 \u20141", "'\u20141'"},
        {"\2271 \2272 \2271", "'\u20141'"},
        {"\u20141.0e-1,\u20142f,\u20141", "'\u20141.0e-1'"},
        {"\u20141\u20142\u20141", "'\u20141\u20142\u20141'"},
        {"\u20141 x \u20141", "'\u20141'"},
        {"\u30FC1 \u30FC2 \u30FC1", "'\u30FC1'"},
        {"\"\u20141\",\"\u20142\",\"\u20141\"", "'\"\u20141\"'"},
        {"'1' '2' '1'", "''1''"},
        {"$1 $2 $1", "'$1'"},
        {"\u00BC \u00BD \u00BC", "'\u00BC'"},
        {"\u0661 \u0662 \u0661", "'\u0661'"},
        {"\u2014 \u2014 \u2014", "'\u2014'"},
        {"l O l", "'l'"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        char text[200], words[200];
        snprintf(text, sizeof text, "Sobel\n%s\n0 0 0\n1 2 1", rows[i][0]);
        snprintf(words, sizeof words, "line 2, column 1: %s is not a number", rows[i][1]);
        assert_refused(text, strlen(text), GF_KERNEL_ROWS, words);
    }
}

static void test_shapes_and_anchors(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        int width, height, anchor_x, anchor_y;
    } cases[] = {
        {"7", 1, 1, 0, 0},
        {"1,2;3,4", 2, 2, 1, 1},
        {"1;2;3", 1, 3, 0, 1},
        {"1\n2\n3\n4", 1, 4, 0, 2},
        {"[1, 2, 3, 4]", 4, 1, 2, 0},
        {"1,2;\n3,4;\n", 2, 2, 1, 1},
        {"2: 1,2,3,4", 2, 2, 0, 0},
        {"4x1: 1,2,3,4", 4, 1, 1, 0},
        {"4x1+3+0: 1,2,3,4", 4, 1, 3, 0},
        {"3 1 1\n1 2 1", 3, 2, 1, 1},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        gf_kernel kernel = kernel_of(cases[i].text, strlen(cases[i].text));
        assert_int_equal(kernel.width, cases[i].width);
        assert_int_equal(kernel.height, cases[i].height);
        assert_int_equal(kernel.anchor_x, cases[i].anchor_x);
        assert_int_equal(kernel.anchor_y, cases[i].anchor_y);
        gf_kernel_free(&kernel);
    }
}

static void test_libvips_header(void **state)
{
    (void)state;
    static const char *const files[] = {"3 2 4 128\n2 -1 0\n6 8 -3\n",
                                        "3,2\r\n0.5,-0.25,0\r\n1.5,2,-0.75\r\n"};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        gf_kernel kernel;
        gf_error error;
        double offset = -1;
        assert_succeeds(
            parse(files[i], strlen(files[i]), GF_KERNEL_LIBVIPS, &kernel, &offset, &error), &error);
        assert_true(offset == (i == 0 ? 128 : 0));
        assert_is_the_sample(kernel, files[i]);
    }
    static const char *const refusals[][2] = {
        {"0.5 0.5\n1 1", "libvips's header"},
        {"1 2 1\n2 4 2\n1 2 1", "the header says 1 x 2, but the rows make 3 x 2"},
        {"1 1 0 0\n1", "line 1, column 5: division by zero"},
        {"1e9 1e9\n1", "too large"},
    };
    for (size_t i = 0; i < COUNT_OF(refusals); i++)
        assert_refused(refusals[i][0], strlen(refusals[i][0]), GF_KERNEL_LIBVIPS, refusals[i][1]);
}

static void test_mistakes_are_located(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"", "empty"},
        {"# only this\nand a title", "empty"},
        {"[]", "empty"},
        {"1 1\n1 l", "line 2, column 3: 'l' is not a number"},
        {"O 1\n1 1", "line 1, column 1: 'O' is not a number"},
        {"1x 2x\n1 1", "line 1, column 1: '1x'"},
        {"1\u00A0\u22121\r\n\u22121 5%", "line 2, column 4: '5%'"},
        {"1 - 2", "column 3: '-'"},
        {"0x10", "'0x10' is not a number"},
        {"#REF!,1\n1,1", "line 1, column 1: '#REF!'"},
        {"1 1 1\n\n1 1",
         "line 3, column 1: ragged rows: this one has 2 weights, but the first has 3"},
        {"1,1,1\n1,,1", "line 2, column 3: empty cell"},
        {",0,1\n0,5,6\n1,7,8", "the first row starts with an empty cell"},
        {"nan nan\n1 1", "line 1, column 1: 'nan' is not finite"},
        {"1 -inf", "column 3: '-inf' is not finite"},
        {"1 1e39", "column 3: '1e39' is not finite as a 32-bit float"},
        {"[1e30] * 1e30", "not finite"},
        {"1 1/0", "column 3: '1/0' divides by zero"},
        {"[1 1] / 0", "column 9: division by zero"},
        {"[1 1] /", "ends too soon"},
        {"[[1 1]\n[1 1]", "line 1, column 1: this bracket is never closed"},
        {"[1 1}", "column 5: '}' has no opening bracket"},
        {"[[[1]]]", "nested too deep"},
        {"[[1] 2]", "outside the brackets"},
        {"[1 2]'", "column 6: ''' follows the end"},
        {"array([1]", "')' is missing"},
        {"flipud([[1], [2]])", "'flipud' is not a number"},
        {"2x2: 1,2,3", "needs 4 weights, but there are 3"},
        {"2x1+2+0: 1,2", "anchor +2+0 is outside"},
        {"0x0:", "at least one weight"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(cases[i][0], strlen(cases[i][0]), GF_KERNEL_ROWS, cases[i][1]);
}

static void test_two_readings_are_refused(void **state)
{
    (void)state;
    static const char *const texts[] = {
        "0,25 0,5 0,25",    "[0,25 0,5; 0,5 0,25]", "0,0625\n0,0125", "\"0,5\",\"0,5\"",
        "1,000\t0.5\n1\t2", "1 2; 3 4\n5 6; 7 8",   "1 2 1 / 4",      "[1 2 1] /2/2",
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        assert_refused(texts[i], strlen(texts[i]), GF_KERNEL_ROWS, "ambiguous");
}

static void test_binary_files_are_named(void **state)
{
    (void)state;
    assert_refused("\x89PNG\r\n\x1A\n\0\0\0", 11, GF_KERNEL_ROWS, "not text");
    assert_refused("MATLAB 5.0 MAT-file\0\1", 21, GF_KERNEL_LIBVIPS, "binary MATLAB");
    assert_refused("1 2\0 3 4", 8, GF_KERNEL_ROWS, "not text");
}

static void test_size_limits(void **state)
{
    (void)state;
    static const int sizes[][3] = {
        {1023, 1023, true}, {1024, 2, false}, {2, 1024, false}, {4001, 1, true},
        {1, 4001, true},    {4002, 1, false}, {1, 4002, false},
    };
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        gf_bytes text = {0};
        gf_error error;
        for (int n = 1; n <= sizes[i][0] * sizes[i][1]; n++)
            assert_true(gf_bytes_printf(&text, &error, n % sizes[i][0] ? "1 " : "1\n"));
        if (sizes[i][2]) {
            gf_kernel kernel = kernel_of((char *)text.data, text.size);
            assert_true(kernel.width == sizes[i][0] && kernel.height == sizes[i][1]);
            gf_kernel_free(&kernel);
        } else {
            assert_refused((char *)text.data, text.size, GF_KERNEL_ROWS, "1023 x 1023");
        }
        gf_bytes_free(&text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_every_form_gives_the_same_kernel),
        cmocka_unit_test(test_utf16),
        cmocka_unit_test(test_titles_in_any_script_and_encoding),
        cmocka_unit_test(test_a_row_is_never_taken_for_a_title),
        cmocka_unit_test(test_shapes_and_anchors),
        cmocka_unit_test(test_libvips_header),
        cmocka_unit_test(test_mistakes_are_located),
        cmocka_unit_test(test_two_readings_are_refused),
        cmocka_unit_test(test_binary_files_are_named),
        cmocka_unit_test(test_size_limits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
