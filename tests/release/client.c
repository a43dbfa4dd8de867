/* Uses all that 1.0's header offers, and prints what comes of it. */
#include <gfilter.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    WIDTH = 45,
    HEIGHT = 29,
    MOST_SAMPLES = WIDTH * HEIGHT * 4,
    ROUNDS = 120,
    HITS = 3,
};

typedef union {
    uint8_t u8[MOST_SAMPLES * 4];
    uint16_t u16[MOST_SAMPLES];
    float f32[MOST_SAMPLES];
} samples;

static gfilter_error error;

static void must(gfilter_status status)
{
    if (status != GFILTER_OK) {
        printf("status %d: %s\n", (int)status, error.message);
        exit(EXIT_FAILURE);
    }
}

/* Knuth's linear congruential generator, whose high bits are the good ones. */
static int random_below(int limit)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (int)((state >> 33) % (uint64_t)limit);
}

static int row_bytes(const gfilter_image *image)
{
    return (image->width * image->channels) << image->sample;
}

/* FNV-1a. */
static uint64_t hash_pixels(const gfilter_image *image)
{
    const uint8_t *bytes = image->pixels;
    uint64_t hash = 14695981039346656037U;
    for (int i = 0; i < row_bytes(image) * image->height; i++)
        hash = (hash ^ bytes[i]) * 1099511628211U;
    return hash;
}

static gfilter_image random_image(samples *pixels)
{
    gfilter_image image = {sizeof image, pixels, WIDTH, HEIGHT, 1, GFILTER_U8, 0};
    image.channels += random_below(4);
    image.sample = (gfilter_sample)random_below(3);
    for (int i = 0; i < MOST_SAMPLES; i++) {
        const int level = random_below(65536);
        if (image.sample == GFILTER_F32)
            pixels->f32[i] = (float)level / 65535;
        else
            pixels->u16[i] = (uint16_t)level;
    }
    if (random_below(3) == 0) {
        image.stride = -row_bytes(&image);
        image.pixels = pixels->u8 - image.stride * (HEIGHT - 1);
    }
    return image;
}

static gfilter_chain *random_chain(void)
{
    static const char *const filters[] = {"sharpen", "blur:1.5",     "unsharp:2,0.7,3",
                                          "box:5",   "laplace",      "sobel",
                                          "disc:2",  "1 2 1; 0 1 -2"};
    static const double weights[] = {0.5, -0.25, 0, 1.5, 2, -0.75};
    gfilter_chain_options options = {.size = sizeof options};
    options.border = (gfilter_border)random_below(GFILTER_BORDER_KEEP + 1);
    options.linear = random_below(4) == 0;
    gfilter_chain *chain = NULL;
    must(gfilter_chain_create(&options, &chain, &error));

    gfilter_filter_options filter = {.size = sizeof filter, .anchor_x = 2};
    filter.iterations = random_below(4);
    filter.offset = random_below(3) * 2.5;
    must(gfilter_chain_add(chain, filters[random_below(sizeof filters / sizeof *filters)], &filter,
                           &error));
    filter.flags = (unsigned)random_below(16);
    if (random_below(2))
        must(gfilter_chain_add_weights(chain, weights, 3, 2, &filter, &error));
    return chain;
}

static void print_top(gfilter_context *context, const gfilter_chain *chain,
                      const gfilter_image *input)
{
    static const uint64_t flags[] = {0, GFILTER_DARKEST, GFILTER_DISTINCT, GFILTER_PEAKS};
    const gfilter_top_options options = {sizeof options, NULL, flags[random_below(4)], 4};
    gfilter_hit hits[HITS];
    size_t count = 0;
    must(gfilter_top(context, chain, input, &options, hits, HITS, &count, &error));
    for (size_t i = 0; i < count; i++)
        printf(" (%d %d %.9g %.9g)", hits[i].x, hits[i].y, hits[i].brightness, hits[i].color[2]);
}

static void print_round(gfilter_context *context)
{
    static samples before;
    static samples after;
    const gfilter_image input = random_image(&before);
    const gfilter_image output = {
        sizeof output, &after, WIDTH, HEIGHT, input.channels, (gfilter_sample)random_below(3), 0};
    gfilter_chain *chain = random_chain();
    must(gfilter_apply(context, chain, &input, &output, NULL, &error));
    printf("%016" PRIx64, hash_pixels(&output));

    gfilter_difference difference = {.size = sizeof difference};
    must(gfilter_compare(&input, &output, 40, &difference, &error));
    printf(" %" PRIu64 " %.9g %.4f %d %d", difference.differing, difference.max_difference,
           difference.psnr, difference.worst_x, difference.worst_y);
    print_top(context, chain, &input);

    must(gfilter_apply(context, chain, &output, &output, NULL, &error));
    printf(" %016" PRIx64 "\n", hash_pixels(&output));
    gfilter_chain_free(chain);
}

static int cancel(void *user, double done)
{
    (void)user;
    return done >= 0;
}

static void print_status(const char *what, gfilter_status status)
{
    printf("%s: %d, %s\n", what, (int)status, *error.message ? "with a message" : "silently");
    *error.message = '\0';
}

static void print_failures(gfilter_context *context)
{
    static samples pixels;
    const gfilter_image image = random_image(&pixels);
    gfilter_image other = image;
    other.height--;
    gfilter_chain *chain = random_chain();
    const gfilter_run_options run = {sizeof run, cancel, NULL};
    const gfilter_context_options options = {.size = sizeof options, .device = "abacus"};
    gfilter_context *none = NULL;
    gfilter_difference difference = {.size = sizeof difference};

    print_status("unknown filter", gfilter_chain_add(chain, "sharpn", NULL, &error));
    print_status("missing file", gfilter_chain_add(chain, "./missing.txt", NULL, &error));
    print_status("ragged matrix", gfilter_chain_add(chain, "1 2; 3", NULL, &error));
    print_status("wide blur", gfilter_chain_add(chain, "blur:501", NULL, &error));
    print_status("unknown device", gfilter_context_create(&options, &none, &error));
    print_status("other size", gfilter_apply(context, chain, &image, &other, NULL, &error));
    print_status("compared size", gfilter_compare(&image, &other, 0, &difference, &error));
    print_status("cancelled", gfilter_apply(context, chain, &image, &image, &run, &error));
    gfilter_chain_free(chain);
}

int main(void)
{
    const gfilter_context_options options = {.size = sizeof options, .device = "cpu", .threads = 2};
    gfilter_context *context = NULL;
    must(gfilter_context_create(&options, &context, &error));
    printf("version %.2s\n", gfilter_version());
    for (int i = 0; i < ROUNDS; i++)
        print_round(context);
    print_failures(context);
    gfilter_context_free(context);
    return EXIT_SUCCESS;
}
