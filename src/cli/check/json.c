/* The value of "check" in --json. */
#include <inttypes.h>
#include <math.h>

#include "base/escape.h"
#include "cli/check/results.h"

/* JSON has no infinity. */
static void print_number(FILE *stream, const char *key, double value)
{
    if (isfinite(value))
        fprintf(stream, ", \"%s\": %.9g", key, value);
    else
        fprintf(stream, ", \"%s\": null", key);
}

static void print_count_if_any(FILE *stream, const char *key, uint64_t count)
{
    if (count > 0)
        fprintf(stream, ", \"%s\": %" PRIu64, key, count);
}

static void print_regions(FILE *stream, const gf_regions *regions)
{
    fputs(", \"regions\": [", stream);
    for (size_t i = 0; i < regions->listed; i++) {
        const gf_rectangle *bounds = &regions->largest[i].bounds;
        fprintf(stream,
                "%s{\"x\": %d, \"y\": %d, \"width\": %d, \"height\": %d, \"differing\": %" PRIu64
                "}",
                i ? ", " : "", bounds->x, bounds->y, bounds->width, bounds->height,
                regions->largest[i].differing);
    }
    fputc(']', stream);
    print_count_if_any(stream, "more_regions", regions->count - regions->listed);
}

void check_print_json(FILE *stream, const check_result *check)
{
    const gf_judgement *judgement = &check->finding.judgement;
    const gf_difference *difference = &judgement->difference;
    fputs("{\"golden\": ", stream);
    gf_print_json_string(stream, check->finding.golden);
    fprintf(stream, ", \"verdict\": \"%s\"", gf_verdict_name(&check->finding));
    if (judgement->verdict == GF_VERDICT_OTHER_SIZE)
        fprintf(stream, ", \"golden_width\": %d, \"golden_height\": %d", judgement->expected.width,
                judgement->expected.height);
    if (difference->comparable) {
        fprintf(stream, ", \"differing\": %" PRIu64, difference->differing);
        print_number(stream, "max_difference", difference->max_difference);
        fprintf(stream, ", \"worst\": {\"x\": %d, \"y\": %d}", difference->worst_x,
                difference->worst_y);
        print_number(stream, "psnr", difference->psnr);
        print_count_if_any(stream, "ignored", difference->ignored);
        print_count_if_any(stream, "excused", difference->excused);
    }
    if (judgement->regions.count > 0)
        print_regions(stream, &judgement->regions);
    fputc('}', stream);
}
