/* Files and goldens, through the shared library alone. Inputs are PGM and PFM, spelled out. */
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <math.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "api/calling.h"

#define PLAIN "P5\n3 1\n255\nabc"
#define SHIFTED "P5\n3 1\n255\nbcc"
#define SHIFT "0 0 1"

static char warnings[2048];

static void note_warning(void *user, const char *message)
{
    (void)user;
    const size_t length = strlen(warnings);
    snprintf(warnings + length, sizeof warnings - length, "%s\n", message);
}

static gfilter_file_options options_with(uint64_t flags)
{
    *warnings = '\0';
    return (gfilter_file_options){
        .size = sizeof(gfilter_file_options), .warn = note_warning, .flags = flags};
}

static void put(const char *path, const void *bytes, size_t size)
{
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    assert_int_equal(fwrite(bytes, 1, size, file), size);
    assert_int_equal(fclose(file), 0);
}

#define put_text(path, text) put(path, text, sizeof(text) - 1)

typedef struct {
    size_t size;
    char bytes[8192];
} content;

static content content_of(const char *path)
{
    content found = {0};
    FILE *file = fopen(path, "r");
    assert_non_null(file);
    found.size = fread(found.bytes, 1, sizeof found.bytes - 1, file);
    assert_true(feof(file));
    fclose(file);
    return found;
}

static void assert_text(const char *path, const char *text)
{
    const content found = content_of(path);
    assert_string_equal(found.bytes, text);
}

static char folder[64];

static int enter_folder(void **state)
{
    (void)state;
    snprintf(folder, sizeof folder, "%s/gfilter-api-XXXXXX", P_tmpdir);
    return mkdtemp(folder) ? chdir(folder) : -1;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static int leave_folder(void **state)
{
    (void)state;
    return chdir("/") || nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

static void test_reading_gives_the_files_own_values(void **state)
{
    put_text("in.pgm", "P5 2 1 65535\n\x01\x02\x80\x80");
    gfilter_image image = {.size = sizeof image};
    assert_ok(gfilter_read(*state, "in.pgm", NULL, &image, &error));
    assert_true(image.width == 2 && image.height == 1 && image.channels == 1);
    assert_int_equal(image.sample, GFILTER_U16);
    assert_memory_equal(image.pixels, ((uint16_t[]){0x0102, 0x8080}), 4);
    gfilter_image_free(&image);
    assert_null(image.pixels);

    gfilter_file_options options = options_with(0);
    options.depth = 8;
    assert_ok(gfilter_read(*state, "in.pgm", &options, &image, &error));
    assert_memory_equal(image.pixels, ((uint8_t[]){1, 128}), 2);
    gfilter_image_free(&image);

    put_text("nan.pfm", "Pf\n1 1\n-1\n\0\0\xC0\x7F");
    assert_ok(gfilter_read(*state, "nan.pfm", NULL, &image, &error));
    assert_true(image.sample == GFILTER_F32 && isnan(*(float *)image.pixels));
    gfilter_image_free(&image);
}

static void test_bad_files_are_refused_by_name(void **state)
{
    put_text("cut.pgm", "P5 2 2 255\nabc");
    put_text("in.pgm", PLAIN);
    gfilter_image image = {.size = sizeof image};
    assert_refused(gfilter_read(*state, "none.png", NULL, &image, &error), GFILTER_ERROR_IO,
                   "none.png");
    assert_refused(gfilter_read(*state, "cut.pgm", NULL, &image, &error), GFILTER_ERROR_FORMAT,
                   "cut.pgm");
    assert_null(image.pixels);
    assert_refused(gfilter_filter_file(*state, NULL, "cut.pgm", "in.pgm", NULL, &error),
                   GFILTER_ERROR_FORMAT, "cut short");
    assert_text("in.pgm", PLAIN);
    assert_refused(gfilter_filter_file(*state, NULL, "in.pgm", "out.gif", NULL, &error),
                   GFILTER_ERROR_ARGUMENT, "GIF");

    gfilter_file_options options = options_with(0);
    options.max_pixels = 2;
    assert_refused(gfilter_read(*state, "in.pgm", &options, &image, &error), GFILTER_ERROR_LIMIT,
                   "max_pixels");
    assert_null(strstr(error.message, "--"));
    options.format = "tiger";
    assert_refused(gfilter_read(*state, "in.pgm", &options, &image, &error), GFILTER_ERROR_ARGUMENT,
                   "tiger");
}

static void test_writing_takes_any_stride_and_adapts_to_the_format(void **state)
{
    uint16_t rows[2][3] = {{'c' * 257, 'd' * 257, 9}, {'a' * 257, 'b' * 257, 9}};
    gfilter_image image = image_of(rows[1], 2, 2, 1, GFILTER_U16);
    image.stride = -(ptrdiff_t)sizeof rows[0];
    gfilter_file_options options = options_with(0);
    assert_ok(gfilter_write(*state, &image, "out.pgm", &options, &error));
    assert_text("out.pgm", "P5\n2 2\n65535\naabbccdd");
    options.depth = 8;
    options.format = "pgm";
    assert_ok(gfilter_write(*state, &image, "out.dat", &options, &error));
    assert_text("out.dat", "P5\n2 2\n255\nabcd");
    assert_string_equal(warnings, "");

    options = options_with(0);
    assert_ok(gfilter_write(*state, &image, "out.jpg", &options, &error));
    assert_non_null(strstr(warnings, "reduced to 8 bits"));
}

static void run_command(char *const *arguments)
{
    pid_t child = 0;
    int status = -1;
    assert_int_equal(posix_spawn(&child, COMMAND_PATH, NULL, NULL, arguments, environ), 0);
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

static void test_a_filtered_file_has_the_commands_bytes(void **state)
{
    uint64_t seed = 7;
    uint8_t noise[24][32][3];
    for (size_t i = 0; i < sizeof noise; i++)
        ((uint8_t *)noise)[i] = (uint8_t)random_bits(&seed);
    const gfilter_image image = image_of(noise, 32, 24, 3, GFILTER_U8);
    assert_ok(gfilter_write(*state, &image, "in.png", NULL, &error));

    gfilter_chain *chain = chain_of("sharpen", 1);
    gfilter_file_options options = options_with(0);
    options.quality = 70;
    options.subsampling = 420;
    char *const names[][2] = {{"ours.png", "theirs.png"}, {"ours.jpg", "theirs.jpg"}};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        assert_ok(gfilter_filter_file(*state, chain, "in.png", names[i][0], &options, &error));
        run_command((char *const[]){"gfilter", "-dcpu", "-ksharpen", "-q70", "--subsampling=420",
                                    "in.png", names[i][1], NULL});
        const content ours = content_of(names[i][0]);
        const content theirs = content_of(names[i][1]);
        assert_memory_equal(&ours, &theirs, sizeof ours);
    }
    gfilter_chain_free(chain);
}

static void test_only_what_it_wrote_or_was_told_to_replace_is_destroyed(void **state)
{
    put_text("in.pgm", PLAIN);
    put_text("out.pgm", "precious");
    gfilter_chain *chain = chain_of(SHIFT, 1);
    gfilter_file_options options = options_with(0);
    assert_ok(gfilter_filter_file(*state, NULL, "in.pgm", "out.pgm", &options, &error));
    assert_non_null(strstr(warnings, "out.pgm.~1~"));
    options = options_with(0);
    assert_ok(gfilter_filter_file(*state, chain, "in.pgm", "out.pgm", &options, &error));
    assert_text("out.pgm", SHIFTED);
    assert_text("out.pgm.~1~", "precious");

    put_text("told.pgm", "unwanted");
    options.flags = GFILTER_OVERWRITE;
    assert_ok(gfilter_filter_file(*state, chain, "in.pgm", "told.pgm", &options, &error));
    assert_text("told.pgm", SHIFTED);

    const struct timespec long_ago[2] = {{.tv_sec = 1000000}, {.tv_sec = 1000000}};
    assert_int_equal(utimensat(AT_FDCWD, "in.pgm", long_ago, 0), 0);
    options.flags = GFILTER_PRESERVE_TIMES;
    assert_ok(gfilter_filter_file(*state, chain, "in.pgm", "./in.pgm", &options, &error));
    assert_text("in.pgm", SHIFTED);
    struct stat status;
    assert_true(stat("in.pgm", &status) == 0 && status.st_mtime == 1000000);
    assert_string_equal(warnings, "");
    gfilter_chain_free(chain);
}

static int cancel(void *user, double done)
{
    (void)user, (void)done;
    return 1;
}

static void test_a_cancelled_file_is_left_as_it_was(void **state)
{
    put_text("in.pgm", PLAIN);
    gfilter_chain *endless = chain_of("laplace", 10000000);
    const gfilter_run_options run = {.size = sizeof run, .progress = cancel};
    const gfilter_file_options options = {.size = sizeof options, .run = &run};
    assert_int_equal(gfilter_filter_file(*state, endless, "in.pgm", "in.pgm", &options, &error),
                     GFILTER_CANCELLED);
    assert_text("in.pgm", PLAIN);
    gfilter_chain_free(endless);
}

static gfilter_finding *finding_on(const char *pixels, gfilter_check_options options)
{
    const gfilter_image image = image_of((char *)pixels, (int)strlen(pixels), 1, 1, GFILTER_U8);
    gfilter_finding *finding = NULL;
    options.size = sizeof options;
    assert_ok(gfilter_check(&image, "goldens/a.png", &options, &finding, &error));
    return finding;
}

static gfilter_verdict verdict_of(gfilter_finding *finding)
{
    const gfilter_verdict verdict = finding->verdict;
    gfilter_finding_free(finding);
    return verdict;
}

static gfilter_verdict verdict_on(const char *pixels, gfilter_check_options options)
{
    return verdict_of(finding_on(pixels, options));
}

static void test_goldens_are_judged_drawn_and_updated(void **state)
{
    (void)state;
    const gfilter_check_options strict = {0};
    const gfilter_check_options update = {.flags = GFILTER_UPDATE};
    assert_int_equal(verdict_on("abcd", strict), GFILTER_NO_GOLDEN);
    assert_int_equal(verdict_on("abcd", update), GFILTER_NO_GOLDEN);
    assert_int_equal(verdict_on("abcd", (gfilter_check_options){.diff = "diff.png"}),
                     GFILTER_MATCH);
    assert_int_not_equal(access("diff.png", F_OK), 0);
    assert_int_equal(verdict_on("abc", strict), GFILTER_OTHER_SIZE);

    gfilter_finding *finding = finding_on("abfd", (gfilter_check_options){.diff = "diff.png"});
    assert_true(finding->difference.differing == 1 && finding->difference.max_difference == 3);
    assert_true(finding->region_count == 1 && finding->regions[0].bounds.x == 2);
    assert_non_null(strstr(finding->text, "differs from goldens/a.png: 1 of 4 pixels"));
    assert_int_equal(verdict_of(finding), GFILTER_DIFFERENT);
    assert_int_equal(access("diff.png", F_OK), 0);
    assert_int_equal(verdict_on("abfd", (gfilter_check_options){.tolerance = 3}), GFILTER_MATCH);
    gfilter_check_options some = {.max_differing = 24};
    assert_int_equal(verdict_on("abfd", some), GFILTER_MATCH);
    some.flags = GFILTER_PERCENT;
    assert_int_equal(verdict_on("abfd", some), GFILTER_DIFFERENT);

    assert_int_equal(verdict_on("abfd", update), GFILTER_DIFFERENT);
    assert_int_equal(verdict_on("abfd", strict), GFILTER_MATCH);
}

static void test_a_file_is_checked_after_the_chain_and_never_written(void **state)
{
    put_text("in.pgm", PLAIN);
    put_text("golden.pgm", SHIFTED);
    gfilter_chain *chain = chain_of(SHIFT, 1);
    gfilter_finding *finding = NULL;
    assert_ok(gfilter_check_file(*state, chain, "in.pgm", "golden.pgm", NULL, &finding, &error));
    assert_int_equal(verdict_of(finding), GFILTER_MATCH);
    assert_ok(gfilter_check_file(*state, NULL, "in.pgm", "golden.pgm", NULL, &finding, &error));
    assert_int_equal(verdict_of(finding), GFILTER_DIFFERENT);

    const gfilter_check_options careless[] = {
        {.size = sizeof careless[0], .diff = "in.pgm"},
        {.size = sizeof careless[0], .diff = "./golden.pgm"},
    };
    for (size_t i = 0; i < COUNT_OF(careless); i++)
        assert_refused(gfilter_check_file(*state, NULL, "in.pgm", "golden.pgm", &careless[i],
                                          &finding, &error),
                       GFILTER_ERROR_ARGUMENT, "would be overwritten");
    gfilter_chain_free(chain);
}

static void test_images_in_memory_are_judged_without_what_is_ignored(void **state)
{
    (void)state;
    const gfilter_image expected = image_of((char[]){"abcd"}, 4, 1, 1, GFILTER_U8);
    const gfilter_image actual = image_of((char[]){"ABCD"}, 4, 1, 1, GFILTER_U8);
    gfilter_image masks[] = {image_of((uint8_t[]){0, 128, 127, 0}, 4, 1, 1, GFILTER_U8),
                             image_of((float[]){0, 0, 0, 1}, 4, 1, 1, GFILTER_F32)};
    const gfilter_check_options options = {.size = sizeof options,
                                           .ignore = &(gfilter_rectangle){-5, -5, 6, INT_MAX},
                                           .ignore_count = 1,
                                           .ignore_masks = masks,
                                           .ignore_mask_count = COUNT_OF(masks)};
    gfilter_finding *finding = NULL;
    assert_ok(gfilter_judge(&expected, &actual, &options, &finding, &error));
    assert_true(finding->ignored == 3 && finding->difference.worst_x == 2);
    assert_int_equal(verdict_of(finding), GFILTER_DIFFERENT);
    masks[1].width = 3;
    assert_refused(gfilter_judge(&expected, &actual, &options, &finding, &error),
                   GFILTER_ERROR_ARGUMENT, "3 x 1");
    assert_null(finding);
}

static bool holds(const char *path, const char *words)
{
    static char text[1 << 16];
    FILE *file = fopen(path, "r");
    assert_non_null(file);
    text[fread(text, 1, sizeof text - 1, file)] = '\0';
    fclose(file);
    return strstr(text, words) != NULL;
}

static void test_entries_make_reports(void **state)
{
    (void)state;
    gfilter_finding *findings[] = {
        finding_on("abcd", (gfilter_check_options){.flags = GFILTER_REPORT | GFILTER_UPDATE}),
        finding_on("abcd", (gfilter_check_options){.flags = GFILTER_REPORT, .name = "good"}),
        finding_on("abfd", (gfilter_check_options){.flags = GFILTER_REPORT, .name = "bad"}),
    };
    gfilter_entry entries[COUNT_OF(findings)];
    for (size_t i = 0; i < COUNT_OF(findings); i++)
        entries[i] = findings[i]->entry;
    static const char *const reports[][2] = {
        {"reports/a.html", "data-difference=\"data:image/png"},
        {"reports/a.html", "1 failed, 1 passed, 1 updated"},
        {"reports/a.md", "| bad | **different** | differs from goldens/a.png: 1 of 4"},
        {"reports/a.md", "`2,0,1,1`"},
        {"reports/a.xml", "tests=\"3\" failures=\"1\""},
    };
    for (size_t i = 0; i < COUNT_OF(reports); i++) {
        assert_ok(gfilter_write_report(entries, COUNT_OF(entries), reports[i][0], NULL, &error));
        assert_true(holds(reports[i][0], reports[i][1]));
    }
    entries[2].size--;
    assert_refused(gfilter_write_report(entries, COUNT_OF(entries), "b.html", NULL, &error),
                   GFILTER_ERROR_ARGUMENT, "damaged");
    for (size_t i = 0; i < COUNT_OF(findings); i++)
        gfilter_finding_free(findings[i]);
}

#define in_folder(test) cmocka_unit_test_setup_teardown(test, enter_folder, leave_folder)

int main(void)
{
    const struct CMUnitTest tests[] = {
        in_folder(test_reading_gives_the_files_own_values),
        in_folder(test_bad_files_are_refused_by_name),
        in_folder(test_writing_takes_any_stride_and_adapts_to_the_format),
        in_folder(test_a_filtered_file_has_the_commands_bytes),
        in_folder(test_only_what_it_wrote_or_was_told_to_replace_is_destroyed),
        in_folder(test_a_cancelled_file_is_left_as_it_was),
        in_folder(test_goldens_are_judged_drawn_and_updated),
        in_folder(test_images_in_memory_are_judged_without_what_is_ignored),
        in_folder(test_entries_make_reports),
        in_folder(test_a_file_is_checked_after_the_chain_and_never_written),
    };
    return cmocka_run_group_tests(tests, open_context, close_context);
}
