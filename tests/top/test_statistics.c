/* Statistics through the engine, against naive sums. */
#include <math.h>

#include "top/engines.h"
#include "top/pictures.h"

static void statistics_are_the_naive_ones_and_equal_everywhere(void **state)
{
    (void)state;
    uint64_t seed = 7;
    for (int number = 0; number < 140; number++) {
        gf_job job = {.input = random_image(number, 1300, &seed)};
        const gf_layout *layout = &job.input.layout;
        float *samples = (float *)job.input.pixels;
        /* Most have no infinity, which would hide the sums; some have every size of float. */
        const int count = layout->width * layout->height * layout->channels;
        for (int i = 0; layout->sample == GF_F32 && number % 30 < 20 && i < count; i++)
            samples[i] =
                isinf(samples[i]) ? 1
                : number % 30 < 10
                    ? samples[i]
                    : ldexpf(samples[i], random_int(&seed, -150, layout->channels > 1 ? 110 : 126));
        expect_naive_statistics(job, &seed);
        gf_image_free(&job.input);
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(statistics_are_the_naive_ones_and_equal_everywhere),
    };
    return RUN_ON_ENGINES(argc, argv, tests);
}
