/* What the text after -k stands for. The tests run in a folder of their own. */
#include <ftw.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "filter/chain.h"
#include "support/testing.h"

static const char *const SEARCH_PATH = "absent::first:second";
static char folder[] = "chain-XXXXXX";

static void write_file(const char *path, const char *text)
{
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    assert_true(fputs(text, file) >= 0);
    assert_int_equal(fclose(file), 0);
}

static int enter_folder(void **state)
{
    (void)state;
    if (!mkdtemp(folder) || chdir(folder) || mkdir("first", 0700) || mkdir("second", 0700) ||
        mkdir("blur", 0700))
        return -1;
    write_file("first/mine.txt", "1 2");
    write_file("second/mine", "3 4");
    write_file("second/emboss.csv", "5,6");
    write_file("second/relief.mat", "2 1 2 128\n-2 2");
    write_file("second/notes.md", "not a kernel");
    write_file("sharpen", "7 8");
    write_file("crop", "13 14");
    write_file("local", "9 10");
    write_file("at 12:30.txt", "11 12");
    write_file("broken.txt", "1 2\n3 x");
    return 0;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static int leave_folder(void **state)
{
    (void)state;
    return chdir("..") || nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

typedef bool describer(const gf_chain *chain, gf_bytes *out, gf_error *error);

static gf_bytes describe(describer *how, const char *spec, gf_filter_options options)
{
    gf_error error;
    gf_bytes out = {0};
    gf_chain *chain = gf_chain_create(GF_BORDER_CLAMP, false, &error);
    assert_succeeds(gf_chain_add(chain, spec, &options, SEARCH_PATH, &error), &error);
    assert_succeeds(how(chain, &out, &error), &error);
    gf_chain_free(chain);
    return out;
}

static bool same_filter(const char *spec, gf_filter_options options, const char *other,
                        gf_filter_options other_options)
{
    gf_bytes first = describe(gf_chain_fingerprint, spec, options);
    gf_bytes second = describe(gf_chain_fingerprint, other, other_options);
    const bool same = first.size == second.size && !memcmp(first.data, second.data, first.size);
    gf_bytes_free(&first);
    gf_bytes_free(&second);
    return same;
}

static const gf_filter_options PLAIN = {0};

static void assert_contains(const char *text, const char *words)
{
    if (!strstr(text, words))
        fail_msg("'%s' lacks '%s'", text, words);
}

static void assert_refused(const char *spec, gf_filter_options options, const char *words)
{
    gf_error error;
    gf_chain *chain = gf_chain_create(GF_BORDER_CLAMP, false, &error);
    if (gf_chain_add(chain, spec, &options, SEARCH_PATH, &error))
        fail_msg("accepted: %s", spec);
    assert_contains(error.message, words);
    gf_chain_free(chain);
}

static void test_spellings_of_one_filter(void **state)
{
    (void)state;
    static const char *const pairs[][2] = {
        {"blur", "gaussian:sigma=2.0"},
        {"unsharp:1,0.5", "unsharp:amount=1/2, sigma = 1"},
        {"unsharp:2,1,4", "unsharp:2,threshold=4"},
        {"sharpen:0.5", "0 -.5 0; -.5 3 -.5; 0 -.5 0"},
        {"motion:3", "1/3 1/3 1/3"},
        {"motion:4,-270", "[1; 2; 2; 2; 1] / 8"},
        {"blur:0", "identity"},
        {"mine", "1 2"},
        {"mine.txt", "1 2"},
        {"second/mine", "3 4"},
        {"emboss", "5 6"},
        {"sharpen", "sharpen:1"},
        {"./sharpen", "7 8"},
        {"local", "9 10"},
        {"at 12:30.txt", "11 12"},
    };
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        if (!same_filter(pairs[i][0], PLAIN, pairs[i][1], PLAIN))
            fail_msg("%s is not %s", pairs[i][0], pairs[i][1]);
}

static void test_options(void **state)
{
    (void)state;
    const gf_filter_options normalize = {.normalize = true};
    const gf_filter_options at_left = {.has_anchor = true};
    assert_true(same_filter("1 2 1; 2 4 2; 1 2 1", normalize, "binomial3", PLAIN));
    assert_true(same_filter("-1 -3", normalize, "0.25 0.75", PLAIN));
    assert_true(same_filter("1 2", (gf_filter_options){.flip = true}, "2 1", at_left));
    assert_true(same_filter("1 2 3", (gf_filter_options){.flip = true, .has_anchor = true},
                            "3x1+2+0: 3,2,1", PLAIN));
    assert_true(same_filter("box:2", (gf_filter_options){.flip = true}, "box:2", at_left));
    assert_true(same_filter("relief", (gf_filter_options){.offset = 2}, "-1 1",
                            (gf_filter_options){.offset = 130}));
    static const char *const symmetric[] = {"blur", "box", "disc",    "laplace", "motion:9,30",
                                            "log",  "dog", "unsharp", "sharpen", "laplacian"};
    for (size_t i = 0; i < COUNT_OF(symmetric); i++)
        assert_true(same_filter(symmetric[i], (gf_filter_options){.normalize = true, .flip = true},
                                symmetric[i], PLAIN));
}

static void test_fingerprints_tell_filters_apart(void **state)
{
    (void)state;
    static const struct {
        const char *spec;
        gf_filter_options options;
    } filters[] = {
        {"blur", {0}},
        {"blur:2.001", {0}},
        {"blur", {.iterations = 2}},
        {"blur", {.offset = 1}},
        {"blur", {.absolute = true}},
        {"blur", {.has_anchor = true}},
        {"unsharp", {0}},
        {"unsharp:2,2", {0}},
        {"unsharp:2,1,1", {0}},
        {"laplace:1", {0}},
        {"0 .25 0; .25 0 .25; 0 .25 0", {0}},
        {"1 2", {0}},
        {"1; 2", {0}},
        {"identity", {0}},
    };
    for (size_t i = 0; i < COUNT_OF(filters); i++)
        for (size_t j = 0; j < i; j++)
            assert_false(same_filter(filters[i].spec, filters[i].options, filters[j].spec,
                                     filters[j].options));
}

static void test_fingerprint_format_is_frozen(void **state)
{
    (void)state;
    static const double expected[] = {
        1, 0, 0, 1,                /* version, border, linear, filters */
        1, 0, 0, 0, 0, 3, 1, 4, 0, /* terms, diffusion, combine, ..., offset, smoothing */
        0, 1,                      /* separable, gain */
        2, 1, 1, 0, 5, 6,          /* size, anchor, weights */
    };
    gf_bytes bytes = describe(gf_chain_fingerprint, "5 6",
                              (gf_filter_options){.iterations = 3, .absolute = true, .offset = 4});
    assert_int_equal(bytes.size, sizeof expected);
    assert_memory_equal(bytes.data, expected, sizeof expected);
    gf_bytes_free(&bytes);
}

static void test_refusals_name_the_cause(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"", "empty"},
        {"sharpne", "did you mean 'sharpen'"},
        {"Gauss:3", "did you mean 'gaussian'"},
        {"lap", "did you mean 'lapla"},
        {"denoise", "unknown filter 'denoise'; the manual"},
        {"vignette", "unknown filter 'vignette'; the manual"},
        {"crop:1,2,3", "height is missing; the form is crop:x,y,width,height"},
        {"crop:1,2,0,4", "width must be from 1"},
        {"crop:1.5,2,3,4", "x must be a whole number"},
        {"resize", "as in resize:1600"},
        {"resize:80x", "as in resize:1600"},
        {"resize:0", "from 1 to 1000000"},
        {"resize:-5%", "must be above 0"},
        {"resize:50,5%", "mode must be fit, fill or exact"},
        {"resize:50%,mode=fill", "takes no mode"},
        {"resize 800", "the form is resize:N|WxH|P%"},
        {"unsharp:1,5,0,8", "too many arguments"},
        {"bilateral:33", "sigma must be from 0 to 32"},
        {"sobel_y", "did you mean 'sobel-y'"},
        {"releif", "did you mean 'relief'"},
        {"blur=3", "the form is blur:sigma=2"},
        {"blur:", "sigma must be a finite number"},
        {"blur:nan", "sigma must be a finite number"},
        {"blur:0x2", "not '0x2'"},
        {"blur:1,5", "too many arguments"},
        {"blur:radius=3", "unknown argument 'radius'"},
        {"blur:-1", "from 0 to 500"},
        {"blur:500.1", "from 0 to 500"},
        {"unsharp:1,sigma=2", "sigma is given twice"},
        {"laplace:1.04", "unstable"},
        {"laplace:0", "above 0"},
        {"box:2.5", "whole number"},
        {"disc:128", "257 x 257, and the limit for direct sums is 255 x 255"},
        {"disc:512", "from 0 to 511"},
        {"dog:2,1", "less than sigma2"},
        {"sobel:1", "takes no arguments"},
        {"binomial3:1", "takes no arguments"},
        {"mine:1", "first/mine.txt takes no arguments"},
        {"first", "first: this is a folder"},
        {"absent.txt", "absent.txt: cannot read the kernel file"},
        {"3x3.csv", "3x3.csv: cannot read the kernel file"},
        {"broken.txt", "broken.txt: line 2, column 3"},
        {"/dev/zero", "32 MiB"},
        {"1 2; 3", "matrix: line 1, column 6: ragged"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(cases[i][0], PLAIN, cases[i][1]);
    assert_refused("box:3", (gf_filter_options){.has_anchor = true, .anchor_y = 3},
                   "outside the 3 x 3");
    assert_refused("laplace", (gf_filter_options){.has_anchor = true}, "always centred");
    assert_refused("dog", (gf_filter_options){.has_anchor = true}, "always centred");
    assert_refused("blur", (gf_filter_options){.iterations = 10000001}, "10000000");
    assert_refused("blur", (gf_filter_options){.iterations = -1}, "negative");
    assert_refused("blur", (gf_filter_options){.offset = NAN}, "offset");
}

static void test_a_new_name_yields_to_a_file(void **state)
{
    (void)state;
    assert_true(same_filter("crop", PLAIN, "13 14", PLAIN));
    assert_true(same_filter("crop:1,2,3,4", PLAIN, "crop:width=3,height=4,x=1,y=2", PLAIN));
}

static void test_fingerprints_tell_later_additions_apart(void **state)
{
    (void)state;
    const gf_rectangle regions[] = {{1, 2, 3, 4}, {1, 2, 3, 5}};
    uint8_t grey[] = {0, 77, 255, 0, 78, 255};
    uint8_t colour[] = {0, 0, 0, 77, 77, 77, 255, 255, 255};
    const gf_image masks[] = {{{3, 1, 1, false, GF_U8}, grey, 3},
                              {{3, 1, 1, false, GF_U8}, grey + 3, 3},
                              {{1, 3, 1, false, GF_U8}, grey, 1},
                              {{3, 1, 3, false, GF_U8}, colour, 9}};
    const gf_filter_options options[] = {
        {0},
        {.regions = regions, .region_count = 1},
        {.regions = regions + 1, .region_count = 1},
        {.regions = regions, .region_count = 2},
        {.mask = &masks[0]},
        {.mask = &masks[1]},
        {.mask = &masks[2]},
        {.regions = regions, .region_count = 1, .mask = &masks[0]},
        {.method = GF_METHOD_FFT},
        {.deconvolve = 1},
        {.deconvolve = 2},
        {.method = GF_METHOD_DIRECT, .deconvolve = 2},
    };
    for (size_t i = 0; i < COUNT_OF(options); i++)
        for (size_t j = 0; j <= i; j++)
            assert_int_equal(same_filter("blur", options[i], "blur", options[j]), i == j);
    assert_true(same_filter("blur", options[4], "blur",
                            (gf_filter_options){.mask = &masks[3], .mask_name = "copy.png"}));
    assert_true(
        same_filter("blur", PLAIN, "blur", (gf_filter_options){.method = GF_METHOD_DIRECT}));
    assert_true(same_filter("1 3", options[9], "2 6", options[9]));
    assert_false(same_filter("crop:1,2,3,4", PLAIN, "crop:1,2,3,5", PLAIN));
    assert_true(same_filter("resize:80", PLAIN, "resize:80x80,mode=fit", PLAIN));
    assert_false(same_filter("resize:80", PLAIN, "resize:80,fill", PLAIN));
    assert_false(same_filter("resize:80", PLAIN, "resize:80%", PLAIN));
    assert_false(same_filter("unsharp", PLAIN, "unsharp:limit=0", PLAIN));
    assert_false(same_filter("unsharp:limit=1", PLAIN, "unsharp:limit=2", PLAIN));
    assert_false(same_filter("unsharp", PLAIN, "unsharp", (gf_filter_options){.luma = true}));
    assert_false(same_filter("bilateral:1,1", PLAIN, "diffuse:1,1", PLAIN));
    assert_false(same_filter("crop:1,2,3,4", PLAIN, "identity", PLAIN));

    gf_bytes text = describe(gf_chain_explain, "box", options[7]);
    assert_contains(
        (const char *)text.data,
        "; then blended into its input\n  region: 3 x 4 pixels from 1,2\n  mask: 3 x 1 pixels\n");
    gf_bytes_free(&text);
}

/* On a picture of 40 x 30. */
static void assert_unsuited(const char *spec, gf_filter_options options, const char *words)
{
    gf_error error;
    gf_chain *chain = gf_chain_create(GF_BORDER_CLAMP, false, &error);
    assert_succeeds(gf_chain_add(chain, spec, &options, NULL, &error), &error);
    assert_false(gf_chain_output_size(chain, &(int){40}, &(int){30}, &error));
    assert_contains(error.message, words);
    gf_chain_free(chain);
}

static void test_selections_that_make_no_sense(void **state)
{
    (void)state;
    const gf_rectangle regions[] = {
        {40, 0, 9, 9}, {-9, 0, 9, 9}, {0, 0, 0, 9}, {INT32_MAX, 0, 9, 9}};
    const gf_image mask = {{1, 1, 1, false, GF_U8}, (uint8_t[]){0}, 1};
    assert_unsuited("crop:0,30,5,5", PLAIN, "outside the picture of 40 x 30");
    assert_unsuited("resize:99999x99999,mode=exact", PLAIN, "99999 x 99999 pixels cannot be");
    assert_unsuited("blur", (gf_filter_options){.regions = regions, .region_count = 2},
                    "all regions lie outside");
    assert_unsuited("identity", (gf_filter_options){.mask = &mask, .mask_name = "m.png"},
                    "the mask m.png is 1 x 1 pixels, but the picture is 40 x 30");
    assert_refused("blur", (gf_filter_options){.regions = regions + 2, .region_count = 1},
                   "is empty");
    assert_refused("blur", (gf_filter_options){.regions = regions + 3, .region_count = 1},
                   "beyond");
    assert_refused("crop:0,0,5,5", (gf_filter_options){.mask = &mask}, "takes no region or mask");
    assert_refused("crop:0,0,5,5", (gf_filter_options){.iterations = 2}, "cannot be repeated");
    assert_refused("crop:0,0,5,5", (gf_filter_options){.has_anchor = true}, "has no kernel");
}

static void test_limits_can_be_reached(void **state)
{
    (void)state;
    static const char *const largest[] = {"blur:500", "box:4001", "disc:127", "motion:255,0.3"};
    gf_error error;
    gf_chain *chain = gf_chain_create(GF_BORDER_CLAMP, false, &error);
    const gf_filter_options most = {.iterations = 10000000};
    for (size_t i = 0; i < 64; i++)
        assert_succeeds(gf_chain_add(chain, i < 4 ? largest[i] : "1", &most, NULL, &error), &error);
    assert_false(gf_chain_add(chain, "blur", NULL, NULL, &error));
    assert_int_equal(error.kind, GF_ERROR_LIMIT);
    gf_chain_free(chain);
}

static void test_kernel_from_a_pipe(void **state)
{
    (void)state;
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    assert_int_equal(write(ends[1], "1 3\n", 4), 4);
    close(ends[1]);
    char path[32];
    snprintf(path, sizeof path, "/dev/fd/%d", ends[0]);
    assert_true(same_filter(path, PLAIN, "1 3", PLAIN));
    close(ends[0]);
}

static void test_explain(void **state)
{
    (void)state;
    gf_bytes text = describe(gf_chain_explain, "1 -2.5; 10 0",
                             (gf_filter_options){.iterations = 2, .offset = 128});
    assert_string_equal((char *)text.data,
                        "filter 1: matrix\n"
                        "  kernel: 2 x 2, anchor 1,1, sum 8.5\n"
                        "       1  -2.5\n"
                        "      10     0\n"
                        "  plan: dense; 2 iterations; then an offset of 128 levels\n"
                        "  alpha: left alone\n"
                        "border: clamp\n"
                        "values: as stored\n");
    gf_bytes_free(&text);
    text = describe(gf_chain_explain, "dog:sigma2=3", PLAIN);
    assert_contains((char *)text.data, "dog:sigma1=1,sigma2=3\n");
    assert_contains((char *)text.data, "second kernel: 25 x 25, anchor 12,12, sum -1\n");
    gf_bytes_free(&text);
}

static void test_list(void **state)
{
    (void)state;
    gf_bytes text = {0};
    gf_error error;
    assert_succeeds(gf_list_filters(SEARCH_PATH, &text, &error), &error);
    static const char *const parts[] = {"\nblur:sigma=2 ", "\nsobel-x ", " gradient; positive",
                                        "\nrelief ", " second/relief.mat\n"};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        assert_contains((char *)text.data, parts[i]);
    assert_null(strstr((char *)text.data, "notes"));
    gf_bytes_free(&text);
}

static void test_border_names(void **state)
{
    (void)state;
    gf_border border = GF_BORDER_CLAMP;
    gf_error error;
    assert_true(gf_border_parse("mirror", &border, &error));
    assert_int_equal(border, GF_BORDER_MIRROR);
    assert_false(gf_border_parse("nearest", &border, &error));
    assert_contains(error.message, "clamp, reflect");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_spellings_of_one_filter),
        cmocka_unit_test(test_options),
        cmocka_unit_test(test_fingerprints_tell_filters_apart),
        cmocka_unit_test(test_fingerprint_format_is_frozen),
        cmocka_unit_test(test_refusals_name_the_cause),
        cmocka_unit_test(test_limits_can_be_reached),
        cmocka_unit_test(test_kernel_from_a_pipe),
        cmocka_unit_test(test_a_new_name_yields_to_a_file),
        cmocka_unit_test(test_fingerprints_tell_later_additions_apart),
        cmocka_unit_test(test_selections_that_make_no_sense),
        cmocka_unit_test(test_explain),
        cmocka_unit_test(test_list),
        cmocka_unit_test(test_border_names),
    };
    return cmocka_run_group_tests(tests, enter_folder, leave_folder);
}
