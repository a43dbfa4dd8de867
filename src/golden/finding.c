#include "golden/finding.h"

#include <inttypes.h>
#include <stdlib.h>

void gf_finding_free(gf_finding *finding)
{
    free(finding->name);
    free(finding->golden);
    free(finding->trouble);
    free(finding->judgement.regions.largest);
    gf_report_pictures_free(finding->pictures);
}

gf_standing gf_standing_of(const gf_finding *finding)
{
    switch (finding->judgement.verdict) {
    case GF_VERDICT_ERROR:
        return GF_IN_ERROR;
    case GF_VERDICT_MATCH:
        return GF_PASSED;
    case GF_VERDICT_SKIPPED:
        return GF_PASSED_OVER;
    case GF_VERDICT_EXTRA:
        return finding->accepted ? GF_PASSED_OVER : GF_FAILED;
    default:
        return finding->accepted ? GF_UPDATED : GF_FAILED;
    }
}

const char *gf_verdict_name(const gf_finding *finding)
{
    static const char *const names[][2] = {
        [GF_VERDICT_ERROR] = {"error"},
        [GF_VERDICT_MATCH] = {"match"},
        [GF_VERDICT_DIFFERENT] = {"different", "updated"},
        [GF_VERDICT_OTHER_SIZE] = {"size", "updated"},
        [GF_VERDICT_MISSING] = {"missing", "created"},
        [GF_VERDICT_EXTRA] = {"extra", "stale"},
        [GF_VERDICT_SKIPPED] = {"skipped"},
    };
    return names[finding->judgement.verdict][finding->accepted];
}

static void print_figures(FILE *stream, const gf_judgement *judgement)
{
    const gf_difference *difference = &judgement->difference;
    const gf_layout *actual = &judgement->actual;
    if (!difference->comparable) {
        fprintf(stream, ": the result is %d x %d, the golden %d x %d", actual->width,
                actual->height, judgement->expected.width, judgement->expected.height);
        return;
    }
    const uint64_t pixels = (uint64_t)actual->width * (uint64_t)actual->height;
    const double percent = (double)difference->differing * 100 / (double)pixels;
    fprintf(stream, ": %" PRIu64 " of %" PRIu64 " pixels", difference->differing, pixels);
    if (percent >= 0.001)
        fprintf(stream, " (%.3g%%)", percent);
    fprintf(stream, ", by up to %g", difference->max_difference);
    if (actual->sample != GF_U8)
        fprintf(stream, " (%g in 8-bit levels)",
                difference->max_difference * 255 / gf_sample_white(actual->sample));
    fprintf(stream, " at (%d, %d); PSNR %.1f dB", difference->worst_x, difference->worst_y,
            difference->psnr);
}

void gf_print_finding(FILE *stream, const gf_finding *finding, void (*print)(FILE *, const char *))
{
    const gf_judgement *judgement = &finding->judgement;
    switch (judgement->verdict) {
    case GF_VERDICT_ERROR:
        print(stream, finding->trouble ? finding->trouble : "could not be checked");
        return;
    case GF_VERDICT_SKIPPED:
        fputs("not checked", stream);
        return;
    case GF_VERDICT_EXTRA:
        fputs(finding->accepted ? "stale golden, without an input; delete it if that is as intended"
                                : "extra golden, without an input",
              stream);
        return;
    case GF_VERDICT_MISSING:
        fputs(finding->accepted ? "created " : "missing golden ", stream);
        print(stream, finding->golden);
        if (!finding->accepted)
            fprintf(stream, "; %s", gf_hint(GF_HINT_UPDATE));
        return;
    case GF_VERDICT_MATCH:
        fputs("matches ", stream);
        break;
    default:
        fputs(finding->accepted ? "updated " : "differs from ", stream);
    }
    print(stream, finding->golden);
    if (judgement->verdict != GF_VERDICT_MATCH || judgement->difference.max_difference > 0)
        print_figures(stream, judgement);
    if (judgement->difference.ignored)
        fprintf(stream, "; %" PRIu64 " ignored", judgement->difference.ignored);
    if (judgement->difference.excused)
        fprintf(stream, "; %" PRIu64 " excused as antialiasing", judgement->difference.excused);
}
