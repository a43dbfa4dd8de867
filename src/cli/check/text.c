/* A check's result in words and in JSON. */
#include <inttypes.h>
#include <math.h>

#include "cli/check/results.h"
#include "cli/escape.h"

check_totals count_verdicts(const check_run *run)
{
    check_totals totals = {0};
    for (size_t i = 0; i < run->count; i++) {
        const check_result *result = &run->results[i];
        if (result->verdict == VERDICT_ERROR)
            totals.errors++;
        else if (is_failure(result))
            totals.failed++;
        else if (is_passed_over(result))
            totals.skipped++;
        else if (result->accepted)
            totals.updated++;
        else
            totals.passed++;
    }
    return totals;
}

const char *verdict_name(const check_result *result)
{
    static const char *const names[VERDICT_COUNT][2] = {
        [VERDICT_ERROR] = {"error"},           [VERDICT_DIFFERENT] = {"different", "updated"},
        [VERDICT_SHAPE] = {"size", "updated"}, [VERDICT_MISSING] = {"missing", "created"},
        [VERDICT_EXTRA] = {"extra", "stale"},  [VERDICT_SKIPPED] = {"skipped"},
        [VERDICT_MATCH] = {"match"},
    };
    return names[result->verdict][result->accepted];
}

static const char *golden_in_force(const check_result *result)
{
    return result->accepted && result->new_golden ? result->new_golden : result->golden;
}

static void print_figures(FILE *stream, const check_result *result)
{
    const gf_difference *difference = &result->judgement.difference;
    const gf_layout *actual = &result->judgement.actual;
    if (!difference->comparable) {
        fprintf(stream, ": the result is %d x %d, the golden %d x %d", actual->width,
                actual->height, result->judgement.expected.width,
                result->judgement.expected.height);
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

void print_finding(FILE *stream, const check_result *result, void (*print)(FILE *, const char *))
{
    switch (result->verdict) {
    case VERDICT_ERROR:
        print(stream, result->trouble ? result->trouble : "could not be checked");
        return;
    case VERDICT_SKIPPED:
        fputs("not checked", stream);
        return;
    case VERDICT_EXTRA:
        fputs(result->accepted ? "stale golden, without an input; delete it if that is as intended"
                               : "extra golden, without an input",
              stream);
        return;
    case VERDICT_MISSING:
        fputs(result->accepted ? "created " : "missing golden ", stream);
        print(stream, golden_in_force(result));
        fputs(result->accepted ? "" : "; --update creates it", stream);
        return;
    case VERDICT_MATCH:
        fputs("matches ", stream);
        break;
    default:
        fputs(result->accepted ? "updated " : "differs from ", stream);
    }
    print(stream, golden_in_force(result));
    if (result->verdict != VERDICT_MATCH || result->judgement.difference.max_difference > 0)
        print_figures(stream, result);
}

/* JSON has no infinity. */
static void print_number(FILE *stream, const char *key, double value)
{
    if (isfinite(value))
        fprintf(stream, ", \"%s\": %.9g", key, value);
    else
        fprintf(stream, ", \"%s\": null", key);
}

void check_print_json(FILE *stream, const check_result *check)
{
    const gf_difference *difference = &check->judgement.difference;
    fputs("{\"golden\": ", stream);
    print_json_string(stream, golden_in_force(check));
    fprintf(stream, ", \"verdict\": \"%s\"", verdict_name(check));
    if (check->verdict == VERDICT_SHAPE)
        fprintf(stream, ", \"golden_width\": %d, \"golden_height\": %d",
                check->judgement.expected.width, check->judgement.expected.height);
    if (difference->comparable) {
        fprintf(stream, ", \"differing\": %" PRIu64, difference->differing);
        print_number(stream, "max_difference", difference->max_difference);
        fprintf(stream, ", \"worst\": {\"x\": %d, \"y\": %d}", difference->worst_x,
                difference->worst_y);
        print_number(stream, "psnr", difference->psnr);
    }
    fputc('}', stream);
}
