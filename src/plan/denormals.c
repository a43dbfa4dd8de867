#include "plan/denormals.h"

#include "plan/operation.h"

static bool is_bounded(gf_pixel_bounds pixel)
{
    return gf_is_bounded(pixel.colour) && gf_is_bounded(pixel.alpha);
}

static gf_pixel_bounds either(gf_pixel_bounds a, gf_pixel_bounds b)
{
    return (gf_pixel_bounds){gf_either(a.colour, b.colour), gf_either(a.alpha, b.alpha)};
}

static gf_pixel_bounds alike(gf_bounds channel)
{
    return (gf_pixel_bounds){channel, channel};
}

gf_pixel_bounds gf_bounds_of_a_choice(const gf_stage *stage, const gf_pixel_bounds *from,
                                      float white)
{
    (void)stage;
    (void)white;
    return from[0];
}

static bool bound_stage(const gf_sequence *sequence, gf_value value, gf_pixel_bounds *values,
                        gf_error *error)
{
    const gf_stage *stage = &sequence->stages[value];
    const float white = gf_sample_white(sequence->stages[GF_SOURCE].layout.sample);
    const gf_pixel_bounds nothing = alike(gf_exactly(0));
    gf_pixel_bounds from[GF_MAX_INPUTS];
    for (int i = 0; i < GF_MAX_INPUTS; i++) {
        from[i] = stage->inputs[i] ? values[stage->inputs[i]] : nothing;
        if (!stage->has_alpha)
            from[i] = alike(gf_either(from[i].colour, from[i].alpha));
    }
    /* A border may be zero. */
    if (stage->reach.left || stage->reach.right || stage->reach.up || stage->reach.down)
        from[0] = either(from[0], nothing);

    const gf_operation *operation = stage->operation;
    gf_pixel_bounds result =
        operation->bounds ? operation->bounds(stage, from, white) : (gf_pixel_bounds){0};
    if (!stage->has_alpha)
        result = alike(result.colour);
    if (!is_bounded(result))
        return gf_fail(error, GF_ERROR_UNSUITED, "these filters may make some (in their step '%s')",
                       operation->name);
    if (stage->kept)
        result = either(result, values[stage->kept]);
    if (stage->restores_alpha)
        result.alpha = gf_either(result.alpha, gf_exactly(white));
    values[value] =
        stage->layout.sample == GF_F32 ? result : alike(gf_any_sample(stage->layout.sample));
    return true;
}

static bool bound_repeat(const gf_sequence *sequence, gf_value value, gf_pixel_bounds *values,
                         gf_error *error)
{
    const gf_stage *head = &sequence->stages[value];
    gf_pixel_bounds carried = values[head->inputs[0]];
    for (int round = 0; round < head->rounds; round++) {
        if (round == GF_MOST_BOUNDED_ROUNDS)
            return gf_fail(error, GF_ERROR_UNSUITED, "so many iterations may make some");
        values[value] = carried;
        for (gf_value next = value + 1; next <= head->last; next++)
            if (!bound_stage(sequence, next, values, error))
                return false;
        carried = values[head->last];
        if (gf_same_bounds(carried.colour, values[value].colour) &&
            gf_same_bounds(carried.alpha, values[value].alpha))
            break;
    }
    return true;
}

bool gf_bound_values(const gf_sequence *sequence, gf_pixel_bounds *values, gf_error *error)
{
    values[GF_SOURCE] = alike(gf_any_sample(sequence->stages[GF_SOURCE].layout.sample));
    if (!is_bounded(values[GF_SOURCE]))
        return gf_fail(error, GF_ERROR_UNSUITED, "a picture of floats may hold some");
    for (gf_value value = GF_SOURCE + 1; value < sequence->end; value++) {
        const gf_stage *stage = &sequence->stages[value];
        if (stage->rounds > 0 ? !bound_repeat(sequence, value, values, error)
                              : !stage->head && !bound_stage(sequence, value, values, error))
            return false;
    }
    const bool may_be_ranked = sequence->result != sequence->output;
    return !may_be_ranked || gf_is_bounded(gf_brightness_of(values[sequence->result].colour)) ||
           gf_fail(error, GF_ERROR_UNSUITED, "the result's brightness may be one");
}

bool gf_prove_no_denormals(const gf_plan *plan, gf_error *error)
{
    gf_pixel_bounds values[GF_MAX_STAGES];
    return gf_bound_values(&plan->general, values, error) &&
           (!plan->opaque.stages || gf_bound_values(&plan->opaque, values, error));
}
