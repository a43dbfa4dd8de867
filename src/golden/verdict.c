#include "golden/verdict.h"

static bool too_many_differ(const gf_judgement *judgement, const gf_criteria *criteria)
{
    const double differing = (double)judgement->difference.differing;
    const double pixels = (double)judgement->actual.width * judgement->actual.height;
    /* One division, so that 7 pixels of 1000 are the very double that "0.7%" was read as. */
    const double amount = criteria->max_differing_is_percent ? differing * 100 / pixels : differing;
    return amount > criteria->max_differing;
}

static bool leaves_something_out(const gf_criteria *criteria)
{
    return criteria->ignore_antialiasing || criteria->ignore_hidden || criteria->ignored_count ||
           criteria->mask_count;
}

/* The marks cost a byte a pixel, so a plain comparison goes without. */
static bool compare(const gf_image *golden, const gf_image *actual, const gf_criteria *criteria,
                    gf_difference *difference, gf_image *marks, gf_error *error)
{
    if (!marks && !leaves_something_out(criteria)) {
        *difference = gf_compare_within(golden, actual, criteria);
        return true;
    }
    gf_image unwanted = {0};
    const bool ok =
        gf_compare_and_mark(golden, actual, criteria, difference, marks ? marks : &unwanted, error);
    gf_image_free(&unwanted);
    return ok;
}

bool gf_judge(const gf_image *golden, const gf_image *actual, const gf_criteria *criteria,
              gf_judgement *judgement, gf_image *marks, gf_error *error)
{
    *judgement = (gf_judgement){.verdict = GF_VERDICT_MISSING, .actual = actual->layout};
    if (!golden)
        return true;
    judgement->expected = golden->layout;
    if (!compare(golden, actual, criteria, &judgement->difference, marks, error))
        return false;
    judgement->verdict = !judgement->difference.comparable      ? GF_VERDICT_OTHER_SIZE
                         : too_many_differ(judgement, criteria) ? GF_VERDICT_DIFFERENT
                                                                : GF_VERDICT_MATCH;
    return !marks || judgement->difference.differing == 0 ||
           gf_find_regions(marks, &judgement->regions, error);
}
