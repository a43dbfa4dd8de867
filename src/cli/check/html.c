/* --report: fills in check_page/page.html. Pictures go into attributes, which cost a browser
 * nothing until the page's script asks for them. */
#include <string.h>

#include "base/embedded.h"
#include "base/integers.h"
#include "cli/check/results.h"
#include "cli/escape.h"

extern const gf_embedded_file check_page_files[];

static void print_base64(FILE *stream, const gf_bytes *bytes)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (size_t at = 0; at < bytes->size; at += 3) {
        const size_t count = gf_min_size(bytes->size - at, 3);
        uint32_t bits = 0;
        for (size_t i = 0; i < count; i++)
            bits |= (uint32_t)bytes->data[at + i] << (16 - 8 * i);
        for (size_t i = 0; i < 4; i++)
            putc_unlocked(i <= count ? digits[bits >> (18 - 6 * i) & 63] : '=', stream);
    }
}

static void print_set(FILE *stream, const gf_picture_set *set)
{
    static const char *const layer_names[GF_LAYER_COUNT] = {"golden", "result", "difference"};
    const gf_view *view = &set->view;
    if (view->width == 0)
        return;
    fprintf(stream, "<i data-view=\"%d %d %d %d %d\"", view->x, view->y, view->width, view->height,
            view->step);
    for (gf_picture_layer layer = 0; layer < GF_LAYER_COUNT; layer++) {
        const gf_encoded_picture *picture = &set->layers[layer];
        if (picture->file.size == 0)
            continue;
        fprintf(stream, " data-%s=\"data:image/%s;base64,", layer_names[layer],
                picture->format == GF_FORMAT_JPEG ? "jpeg" : "png");
        print_base64(stream, &picture->file);
        fputc('"', stream);
    }
    fputs("></i>", stream);
}

typedef enum {
    GROUP_FAILED,
    GROUP_CHANGED,
    GROUP_PASSED,
    GROUP_COUNT,
} result_group;

static result_group group_of(const check_result *result)
{
    if (result->verdict == VERDICT_ERROR || is_failure(result))
        return GROUP_FAILED;
    return result->verdict == VERDICT_MATCH ? GROUP_PASSED : GROUP_CHANGED;
}

static void print_item(FILE *stream, const check_result *result)
{
    static const char *const group_names[GROUP_COUNT] = {"failed", "changed", "passed"};
    const gf_difference *difference = &result->judgement.difference;
    fprintf(stream, "<li class=\"%s\"", group_names[group_of(result)]);
    if (difference->max_difference > 0)
        fprintf(stream, " data-worst=\"%d %d\"", difference->worst_x, difference->worst_y);
    fprintf(stream, "><em>%s</em><b>", verdict_name(result));
    print_markup(stream, result_name(result));
    fputs("</b><span>", stream);
    print_finding(stream, result, print_markup);
    fputs("</span>", stream);
    if (result->pictures) {
        print_set(stream, &result->pictures->whole);
        print_set(stream, &result->pictures->close_up);
    }
    fputs("</li>\n", stream);
}

static void print_items(FILE *stream, const check_run *run)
{
    for (result_group group = 0; group < GROUP_COUNT; group++)
        for (size_t i = 0; i < run->count; i++)
            if (group_of(&run->results[i]) == group)
                print_item(stream, &run->results[i]);
}

static void print_summary(FILE *stream, const check_run *run)
{
    const check_totals totals = count_verdicts(run);
    fprintf(stream, "%zu failed, %zu passed", totals.failed + totals.errors, totals.passed);
    if (totals.updated)
        fprintf(stream, ", %zu updated", totals.updated);
    if (totals.skipped)
        fprintf(stream, ", %zu not checked", totals.skipped);
}

static void print_settings(FILE *stream, const check_run *run)
{
    const cli_options *options = run->options;
    fputs("Goldens: ", stream);
    print_markup(stream, options->check.golden);
    for (int i = 0; i < options->filter_count; i++) {
        fputs(i == 0 ? " &middot; filters: " : ", ", stream);
        print_markup(stream, options->filters[i].spec);
    }
    fprintf(stream, " &middot; tolerance: %g &middot; pixels that may differ: %g%s",
            options->check.tolerance, options->check.max_differing,
            options->check.max_differing_is_percent ? "%" : "");
}

static void print_part(FILE *stream, const check_run *run, const char *name)
{
    if (strcmp(name, "items") == 0)
        print_items(stream, run);
    else if (strcmp(name, "summary") == 0)
        print_summary(stream, run);
    else if (strcmp(name, "settings") == 0)
        print_settings(stream, run);
    else
        fputs(gf_embedded_find(check_page_files, name)->text, stream);
}

void print_html(FILE *stream, const check_run *run)
{
    const char *text = gf_embedded_find(check_page_files, "page.html")->text;
    for (const char *field; (field = strstr(text, "{{"));) {
        const size_t length = strcspn(field + 2, "}");
        char name[16];
        snprintf(name, sizeof name, "%.*s", (int)length, field + 2);
        fwrite(text, 1, (size_t)(field - text), stream);
        print_part(stream, run, name);
        text = field + length + strlen("{{}}");
    }
    fputs(text, stream);
}
