/* Holds the OpenCL JPEG codec to libjpeg on sound files, and to the CPU's result or error on
 * damaged ones. GFILTER_TEST_DEVICE names the device, and GFILTER_TEST_ROUNDS multiplies the number
 * of files. An argument picks tests by name, with * and ?. */
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "base/integers.h"
#include "base/parallel.h"
#include "codec/memory_files.h"
#include "conversion.h"
#include "opencl/jpeg/self_test.h"
#include "specimens.h"

enum {
    THREADS = 6,
    MOST_TINY = 16,
};

static gf_engine *device;
static gf_engine *cpu;
static int rounds;

typedef struct {
    specimen_coding coding;
    gf_bytes file;
    int new_quality;
    conversion decoded;
    conversion recoded;
} specimen;

static specimen make_specimen(specimen_content content, int width, int height, int channels,
                              specimen_coding coding, uint64_t *seed)
{
    if (channels == 1)
        coding.blocks_across = coding.blocks_down = 1;
    gf_image image = paint(content, width, height, channels, seed);
    const specimen made = {.coding = coding,
                           .file = libjpeg_encode(&image, coding),
                           .new_quality = random_int(seed, 0, 4) ? random_int(seed, 1, 100) : 100};
    gf_image_free(&image);
    return made;
}

static specimen random_specimen(uint64_t *seed, int longest_side)
{
    const int most = random_int(seed, 0, 2) ? longest_side : gf_min(20, longest_side);
    const int width = random_int(seed, 1, most);
    const int height = random_int(seed, 1, most);
    const int channels = random_int(seed, 0, 4) ? 3 : 1;
    const specimen_content content = (specimen_content)random_int(seed, 0, CONTENT_COUNT - 1);
    specimen_coding coding = {.quality = random_int(seed, 0, 5) ? random_int(seed, 1, 100) : 100};
    coding.blocks_across = random_int(seed, 1, 2);
    coding.blocks_down = random_int(seed, 1, 2);
    coding.codes = (specimen_codes)random_int(seed, 0, CODES_COUNT - 1);
    coding.restart_interval = random_int(seed, 0, 2) ? 0 : random_int(seed, 1, most / 4 + 1);
    return make_specimen(content, width, height, channels, coding, seed);
}

typedef struct {
    specimen *items;
    int count;
    atomic_int next;
} collection;

static void convert_some(void *context, int thread)
{
    (void)thread;
    collection *all = context;
    for (int i; (i = all->next++) < all->count;) {
        specimen *item = &all->items[i];
        item->decoded = convert(device, &item->file, 0);
        item->recoded = convert(device, &item->file, item->new_quality);
    }
}

/* Many go through on several threads, so that scans share batches. Oclgrind, which gets the few
 * tiny ones, is not safe for threads. */
static void convert_all(specimen *items, int count)
{
    gf_run_threads(count > MOST_TINY ? THREADS : 1, convert_some,
                   &(collection){.items = items, .count = count});
}

static void free_specimen(specimen *item)
{
    gf_bytes_free(&item->file);
    free_conversion(&item->decoded);
    free_conversion(&item->recoded);
}

/* Returns whether the device took it. */
static bool check_sound(specimen *item)
{
    assert_succeeds(item->decoded.ok, &item->decoded.error);
    assert_succeeds(item->recoded.ok, &item->recoded.error);
    assert_string_equal(item->recoded.warnings, "");
    gf_image pixels = libjpeg_decode(&item->file);
    assert_same_image(&item->decoded.picture, &pixels);
    gf_bytes file =
        libjpeg_encode(&pixels, (specimen_coding){item->new_quality, item->coding.blocks_across,
                                                  item->coding.blocks_down, STANDARD_CODES, 0});
    assert_same_coding(&item->recoded.file, &file);
    /* Only libjpeg decodes chroma that is halved to two columns. */
    const bool is_narrow = item->coding.blocks_across == 2 && pixels.layout.width <= 4;
    const gf_outcome *outcome = &item->recoded.outcome;
    const bool taken = !*outcome->declined;
    if (!taken)
        assert_string_equal(outcome->declined, "its scan does not fall into step");
    assert_int_equal(outcome->coding.encodes, taken);
    assert_int_equal(outcome->coding.decodes, taken && !is_narrow);
    assert_int_equal(item->decoded.outcome.coding.decodes, taken && !is_narrow);
    gf_bytes_free(&file);
    gf_image_free(&pixels);
    free_specimen(item);
    return taken;
}

static void check_random_files(uint64_t seed, int longest_side, int count)
{
    specimen *items = calloc((size_t)count, sizeof *items);
    assert_non_null(items);
    for (int i = 0; i < count; i++)
        items[i] = random_specimen(&seed, longest_side);
    convert_all(items, count);
    int declined = 0;
    for (int i = 0; i < count; i++)
        declined += !check_sound(&items[i]);
    /* Noise at the highest quality may have no ends of blocks to find the step by. */
    assert_in_range(declined, 0, count / 100);
    free(items);
}

static void sound_files(void **state)
{
    (void)state;
    for (int round = 0; round < rounds; round++)
        check_random_files((uint64_t)round + 1, 300, 200);
}

static void sound_tiny_images(void **state)
{
    (void)state;
    check_random_files(1000, 40, 10);
}

/* Each is many groups of pieces long, and a guessed state would not cross it within the limit. */
static void flat_areas_stay_on_the_device(void **state)
{
    (void)state;
    uint64_t seed = 2;
    for (specimen_content content = FLAT; content <= SKY_WITH_POLES; content++)
        for (specimen_codes codes = 0; codes < CODES_COUNT; codes++) {
            const int halved = 1 + ((int)content + (int)codes) % 2;
            const specimen_coding coding = {90, halved, halved, codes, 0};
            specimen item = make_specimen(content, 2600, 2000, 3, coding, &seed);
            convert_all(&item, 1);
            if (!check_sound(&item))
                fail_msg("content %d with codes %d was left to the CPU", content, codes);
        }
}

static void damage(gf_bytes *file, uint64_t *seed)
{
    const size_t scan = find_scan(file);
    const size_t place = (size_t)random_int(seed, (int)scan, (int)file->size - 1);
    uint8_t *quantisers = file->data + find_segment(file, QUANTISATION_TABLE) + 5;
    switch (random_int(seed, 0, 6)) {
    case 0:
        file->size = place;
        break;
    case 1:
        memset(file->data + place, 0, (size_t)random_int(seed, 0, (int)(file->size - place)));
        break;
    case 2: /* a byte is lost */
        memmove(file->data + place, file->data + place + 1, --file->size - place);
        break;
    case 3: /* the transform overflows */
        for (int i = 0, factor = random_int(seed, 2, 60); i < 64; i++)
            quantisers[i] = (uint8_t)gf_min(quantisers[i] * factor, 255);
        break;
    case 4:
        file->data[random_int(seed, 20, (int)scan)] ^= (uint8_t)(1 << random_int(seed, 0, 3));
        break;
    default:
        file->data[place] ^= (uint8_t)(1 << random_int(seed, 0, 7));
    }
}

static void assert_as_on_cpu(const conversion *found, const gf_bytes *file, int quality)
{
    conversion expected = convert(cpu, file, quality);
    assert_int_equal(found->ok, expected.ok);
    assert_string_equal(found->warnings, expected.warnings);
    if (!expected.ok)
        assert_string_equal(found->error.message, expected.error.message);
    else if (quality)
        assert_same_coding(&found->file, &expected.file);
    else
        assert_same_image(&found->picture, &expected.picture);
    free_conversion(&expected);
}

/* Counts those that the device took, those that it left to the CPU, and those that failed. */
static void check_damaged_files(uint64_t seed, int longest_side, int count, int fates[3])
{
    specimen *items = calloc((size_t)count, sizeof *items);
    assert_non_null(items);
    for (int i = 0; i < count; i++) {
        items[i] = random_specimen(&seed, longest_side);
        damage(&items[i].file, &seed);
    }
    convert_all(items, count);
    for (specimen *item = items; item < items + count; item++) {
        assert_as_on_cpu(&item->decoded, &item->file, 0);
        assert_as_on_cpu(&item->recoded, &item->file, item->new_quality);
        fates[!item->decoded.ok ? 2 : !item->decoded.outcome.coding.decodes]++;
        free_specimen(item);
    }
    free(items);
}

static void damaged_files(void **state)
{
    (void)state;
    int fates[3] = {0};
    for (int round = 0; round < rounds; round++)
        check_damaged_files((uint64_t)round + 5000, 200, 300, fates);
    printf("%d decoded on the device, %d on the CPU, %d refused\n", fates[0], fates[1], fates[2]);
    assert_true(fates[0] > 0 && fates[1] > 0 && fates[2] > 0);
}

static void damaged_tiny_images(void **state)
{
    (void)state;
    int fates[3] = {0};
    check_damaged_files(3000, 40, MOST_TINY, fates);
    assert_true(fates[2] > 0);
}

static void the_self_test_expects_what_libjpeg_gives(void **state)
{
    (void)state;
    for (int i = 0; i < GF_JPEG_TRIALS; i++) {
        gf_jpeg_trial trial;
        gf_error error;
        assert_succeeds(gf_jpeg_trial_create(i, &trial, &error), &error);
        gf_bytes file = libjpeg_encode_frame(&trial.image, &trial.frame);
        gf_image pixels = libjpeg_decode(&file);
        const size_t scan = find_scan(&file);
        assert_int_equal(trial.scan_digest, XXH3_64bits(file.data + scan, file.size - 2 - scan));
        assert_int_equal(trial.pixels_digest,
                         XXH3_64bits(pixels.pixels, gf_image_size(&pixels.layout)));
        gf_image_free(&pixels);
        gf_bytes_free(&file);
        gf_image_free(&trial.image);
    }
}

static void print_note(void *context, const char *message)
{
    (void)context;
    if (strncmp(message, "OpenCL device", strlen("OpenCL device")) == 0)
        puts(message);
}

int main(int argc, char **argv)
{
    const char *name = getenv("GFILTER_TEST_DEVICE");
    const char *factor = getenv("GFILTER_TEST_ROUNDS");
    rounds = gf_max(factor ? (int)strtol(factor, NULL, 10) : 1, 1);
    gf_engine_options options = {.notes.warn = print_note};
    gf_error error;
    if (!gf_device_parse(name ? name : "opencl", &options.device, &error) ||
        !(device = gf_engine_create(&options, &error)) ||
        !(cpu = gf_engine_create(&(gf_engine_options){.device.kind = GF_DEVICE_CPU}, &error))) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    if (options.device.kind == GF_DEVICE_CPU) {
        printf("SKIPPED: OpenCL, because GFILTER_TEST_DEVICE is cpu\n");
        return 0;
    }
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_self_test_expects_what_libjpeg_gives),
        cmocka_unit_test(sound_tiny_images),
        cmocka_unit_test(sound_files),
        cmocka_unit_test(flat_areas_stay_on_the_device),
        cmocka_unit_test(damaged_tiny_images),
        cmocka_unit_test(damaged_files),
    };
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    gf_engine_free(device);
    gf_engine_free(cpu);
    return failures;
}
