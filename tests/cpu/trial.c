#include "cpu/trial.h"

#include <math.h>
#include <stdlib.h>

#include "base/integers.h"

int create_lanes(void **state)
{
    static gf_lane *lanes[GF_ISA_AVX512 + 1];
    static trial shared = {.lanes = lanes};
    *state = &shared;
    for (gf_isa isa = GF_ISA_PORTABLE; isa <= gf_best_isa(); isa++) {
        lanes[isa] = gf_cpu_lane_create(isa, &shared.error);
        assert_non_null(lanes[isa]);
    }
    return 0;
}

int destroy_lanes(void **state)
{
    const trial *self = *state;
    for (gf_isa isa = GF_ISA_PORTABLE; isa <= gf_best_isa(); isa++)
        self->lanes[isa]->operations->destroy(self->lanes[isa]);
    return 0;
}

void trial_begin(trial *self, int number)
{
    *self = (trial){
        .lanes = self->lanes, .number = number, .seed = (uint64_t)number * 0x9E3779B97F4A7C15U};
    gf_pass *pass = &self->pass;
    pass->channels = pick(self, 1, 4);
    pass->has_alpha = pass->channels == 2 || (pass->channels == 4 && !one_in(self, 3));
    pass->border = (gf_border)pick(self, GF_BORDER_CLAMP, GF_BORDER_KEEP);
    pass->error = &self->error;
    self->output = (gf_sample)pick(self, GF_U8, GF_F32);
}

/* Extremes come in stretches, so that sums reach their limits too. */
guarded random_rows(trial *self, gf_sample sample, int rows)
{
    static const float oddities[] = {NAN, INFINITY, -INFINITY, 1e-40F, -0.0F, 3e38F, 0.5F, 254.5F};
    const guarded made = guarded_create(&self->seed, &self->pass, sample, rows);
    const int style = pick(self, 0, 5);
    for (int y = 0; y < rows; y++) {
        uint8_t *row = gf_surface_at(&made.surface, 0, y);
        for (int i = 0; i < self->pass.width * self->pass.channels; i++) {
            int level = pick(self, 0, 65535);
            if (style <= 1)
                level = one_in(self, style ? 2 : 50) ? 0 : 65535;
            if (sample == GF_U8)
                row[i] = (uint8_t)level;
            else if (sample == GF_U16)
                ((uint16_t *)row)[i] = (uint16_t)level;
            else if (style == 2 && one_in(self, 200))
                ((float *)row)[i] = oddities[pick(self, 0, COUNT_OF(oddities) - 1)];
            else
                ((float *)row)[i] = level ? (float)level / 219 - 20 : 0;
        }
    }
    return made;
}

void make_source(trial *self, gf_sample sample, int width, int rows)
{
    self->pass.width = width;
    self->pass.white = gf_sample_white(sample);
    self->from = random_rows(self, sample, rows);
    self->area = (gf_rectangle){0, 0, width, rows};
}

void make_random_source(trial *self, gf_sample sample, int samples)
{
    static const int widest[] = {4, 40, 300, 4000};
    const int row = gf_min(widest[pick(self, 0, COUNT_OF(widest) - 1)], samples);
    const int width = pick(self, 1, gf_max(row / self->pass.channels, 2));
    const int rows = gf_min(samples / (width * self->pass.channels), one_in(self, 4) ? 3 : 80);
    make_source(self, sample, width, pick(self, 1, gf_max(rows, 1)));
}

void trial_compare(const trial *self, gf_isa isa, const gf_surface *to, const float *expected)
{
    const int channels = self->pass.channels;
    const int row_length = self->pass.width * channels;
    const int end = (self->area.x + self->area.width) * channels;
    for (int y = 0; y < to->rows; y++)
        for (int i = self->area.x * channels; i < end; i++) {
            const float got = gf_sample_at(gf_surface_at(to, 0, y), to->sample, (size_t)i);
            const float wanted =
                model_written(expected[(self->area.y + y) * row_length + i], to->sample);
            const bool stray_sign = self->conversion.canonical && got == 0 && signbit(got);
            if ((got != wanted && !(isnan(got) && isnan(wanted))) || stray_sign)
                fail_msg("trial %d, %s, %d x %d x %d, border %d: sample %d of row %d is %a, not %a",
                         self->number, gf_isa_name(isa), self->pass.width, self->from.surface.rows,
                         channels, self->pass.border, i, self->area.y + y, got, wanted);
        }
}

void trial_check(trial *self, float *expected)
{
    for (gf_isa isa = GF_ISA_PORTABLE; isa <= gf_best_isa(); isa++) {
        guarded to = guarded_create(&self->seed, &self->pass, self->output, self->area.height);
        to.surface.top = self->area.y;
        gf_cpu_lane_set_threads(self->lanes[isa], 1 + self->number % 3);
        assert_succeeds(self->operate(self, self->lanes[isa], &to.surface), &self->error);
        trial_compare(self, isa, &to.surface, expected);
        guarded_free(&to);
    }
    guarded_free(&self->from);
    free(expected);
}
