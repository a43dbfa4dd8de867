/* One operation on random rows between guard pages, by every instruction set, against the model. */
#ifndef TESTS_CPU_TRIAL_H
#define TESTS_CPU_TRIAL_H

#include "cpu/guarded.h"
#include "cpu/model.h"
#include "cpu/tiles.h"
#include "support/testing.h"

enum {
    MOST_WEIGHTS = 1024
};

typedef struct trial trial;

struct trial {
    /* They serve all trials, as they serve many bands, so their scratch memory is never fresh. */
    gf_lane **lanes;
    int number;
    uint64_t seed;
    gf_error error;
    gf_pass pass;
    guarded from;
    gf_rectangle area; /* of the image, that is computed */
    gf_sample output;
    bool (*operate)(const trial *self, gf_lane *lane, const gf_surface *to);

    gf_term term;
    gf_iteration iteration;
    gf_premultiplication premultiplication;
    gf_combination combination;
    gf_surface terms[2];
    gf_conversion conversion;
    float weights[2][MOST_WEIGHTS];
};

static inline int pick(trial *self, int low, int high)
{
    return random_int(&self->seed, low, high);
}

static inline bool one_in(trial *self, int chances)
{
    return pick(self, 1, chances) == 1;
}

static inline gf_sample any_sample(trial *self)
{
    return (gf_sample)pick(self, GF_U8, GF_F32);
}

static inline bool run_operation(const trial *self, gf_lane *lane, const gf_operation *operation,
                                 const void *parameters, const gf_surface *from,
                                 const gf_surface *to)
{
    return lane->operations->find(lane, operation)(lane, &self->pass, parameters, from, to);
}

/* A cmocka group's set-up and tear-down. Its state is a trial. */
int create_lanes(void **state);
int destroy_lanes(void **state);

/* Picks channels, a border and the output's sample type. */
void trial_begin(trial *self, int number);

guarded random_rows(trial *self, gf_sample sample, int rows);
void make_source(trial *self, gf_sample sample, int width, int rows);

/* Tiny, middling, or several strips wide, within about `samples`. */
void make_random_source(trial *self, gf_sample sample, int samples);

void trial_compare(const trial *self, gf_isa isa, const gf_surface *to, const float *expected);

/* Runs the operation on every lane, and frees the source and `expected`. */
void trial_check(trial *self, float *expected);

int run_example_tests(void);
int run_filter_tests(void);
int run_opaque_tests(void);
int run_pixel_tests(void);

#endif
