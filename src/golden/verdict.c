#include "golden/verdict.h"

static bool too_many_differ(const gf_judgement *judgement, const gf_criteria *criteria)
{
    const double differing = (double)judgement->difference.differing;
    const double pixels = (double)judgement->actual.width * judgement->actual.height;
    /* One division, so that 7 pixels of 1000 are the very double that "0.7%" was read as. */
    const double amount = criteria->max_differing_is_percent ? differing * 100 / pixels : differing;
    return amount > criteria->max_differing;
}

gf_judgement gf_judge(const gf_image *golden, const gf_image *actual, const gf_criteria *criteria)
{
    gf_judgement judgement = {.verdict = GF_VERDICT_MISSING, .actual = actual->layout};
    if (!golden)
        return judgement;
    judgement.expected = golden->layout;
    judgement.difference = gf_compare(golden, actual, criteria->tolerance);
    judgement.verdict = !judgement.difference.comparable        ? GF_VERDICT_OTHER_SIZE
                        : too_many_differ(&judgement, criteria) ? GF_VERDICT_DIFFERENT
                                                                : GF_VERDICT_MATCH;
    return judgement;
}
