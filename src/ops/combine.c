#include "ops/table.h"

static gf_bounds bound_unsharp(const gf_combination *how, gf_bounds term, gf_bounds centre)
{
    const gf_bounds limit = gf_exactly(how->has_limit ? how->limit : 0);
    const gf_bounds held = gf_either(gf_minus(centre, limit), gf_plus(centre, limit));
    const gf_bounds sharpened = gf_fused(gf_exactly(how->amount), gf_minus(centre, term), centre);
    return gf_given(gf_exactly(how->threshold), gf_either(gf_either(centre, held), sharpened));
}

static gf_bounds bound_colour(const gf_combination *how, const gf_bounds terms[2], gf_bounds centre)
{
    const gf_bounds sizes[] = {gf_absolute(terms[0]), gf_absolute(terms[1])};
    switch (how->combine) {
    case GF_COMBINE_NONE:
        return terms[0];
    case GF_COMBINE_SUM:
        return gf_plus(terms[0], terms[1]);
    case GF_COMBINE_MAGNITUDE:
        return gf_root(gf_fused(sizes[0], sizes[0], gf_times(sizes[1], sizes[1])));
    case GF_COMBINE_UNSHARP:
        return bound_unsharp(how, terms[0], centre);
    }
    return (gf_bounds){0};
}

static gf_pixel_bounds bounds(const gf_stage *stage, const gf_pixel_bounds *from, float white)
{
    const gf_combination *how = stage->parameters;
    const gf_pixel_bounds *centre = &from[2];
    if (stage->has_alpha && how->smoothing) {
        const gf_bounds a = gf_over(from[0].alpha, gf_exactly(how->flat_gain));
        return (gf_pixel_bounds){gf_either(gf_over(from[0].colour, a), centre->colour),
                                 gf_or_zero(gf_times(a, gf_exactly(white)))};
    }
    gf_bounds terms[] = {from[0].colour, from[1].colour};
    for (int i = 0; stage->has_alpha && i < 2; i++)
        terms[i] = gf_either(terms[i], gf_fused(centre->colour, from[i].alpha, terms[i]));
    return (gf_pixel_bounds){bound_colour(how, terms, centre->colour), centre->alpha};
}

static const gf_example examples[] = {
    {"sum of two terms",
     {"dog:1,2"},
     {.iterations = 2},
     .border = GF_BORDER_KEEP,
     .channels = 1,
     .input = GF_F32,
     .output = GF_F32},
    {"unsharp with a limit", {"unsharp:1,2,limit=12"}, .channels = 3},
    {0},
};

const gf_operation gf_combine_operation = {
    .name = "combine",
    .examples = examples,
    .cost = gf_cost_of_a_pass,
    .bounds = bounds,
    .in_place = true,
};
