/* Fills in page/page.html. Pictures go into attributes, which cost a browser
 * nothing until the page's script asks for them. */
#include <string.h>

#include "base/embedded.h"
#include "base/escape.h"
#include "base/integers.h"
#include "golden/report.h"

extern const gf_embedded_file gf_page_files[];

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

static void print_regions(FILE *stream, const gf_regions *regions)
{
    enum {
        MOST_SHOWN = 50
    };
    for (size_t i = 0; i < gf_min_size(regions->listed, MOST_SHOWN); i++) {
        const gf_rectangle *bounds = &regions->largest[i].bounds;
        fprintf(stream, "%s%d,%d,%d,%d", i ? " " : " data-regions=\"", bounds->x, bounds->y,
                bounds->width, bounds->height);
    }
    if (regions->listed > 0)
        fputc('"', stream);
}

static void print_item(FILE *stream, const gf_finding *finding)
{
    static const char *const group_names[GF_GROUP_COUNT] = {"failed", "changed", "passed"};
    const gf_difference *difference = &finding->judgement.difference;
    fprintf(stream, "<li class=\"%s\"", group_names[gf_group_of(finding)]);
    if (difference->max_difference > 0)
        fprintf(stream, " data-worst=\"%d %d\"", difference->worst_x, difference->worst_y);
    print_regions(stream, &finding->judgement.regions);
    fprintf(stream, "><em>%s</em><b>", gf_verdict_name(finding));
    gf_print_markup(stream, finding->name);
    fputs("</b><span>", stream);
    gf_print_finding(stream, finding, gf_print_markup);
    fputs("</span>", stream);
    if (finding->pictures) {
        print_set(stream, &finding->pictures->whole);
        print_set(stream, &finding->pictures->close_up);
    }
    fputs("</li>\n", stream);
}

static void print_items(FILE *stream, const gf_report *report)
{
    for (gf_finding_group group = 0; group < GF_GROUP_COUNT; group++)
        for (size_t i = 0; i < report->count; i++)
            if (gf_group_of(&report->findings[i]) == group)
                print_item(stream, &report->findings[i]);
}

static void print_part(FILE *stream, const gf_report *report, const char *name)
{
    if (strcmp(name, "items") == 0)
        print_items(stream, report);
    else if (strcmp(name, "summary") == 0)
        gf_print_totals(stream, report);
    else if (strcmp(name, "settings") == 0)
        gf_print_markup(stream, report->settings);
    else if (strcmp(name, "hint") == 0)
        gf_print_markup(stream, gf_hint(GF_HINT_DIFF));
    else
        fputs(gf_embedded_find(gf_page_files, name)->text, stream);
}

void gf_print_html(FILE *stream, const gf_report *report)
{
    const char *text = gf_embedded_find(gf_page_files, "page.html")->text;
    for (const char *field; (field = strstr(text, "{{"));) {
        const size_t length = strcspn(field + 2, "}");
        char name[16];
        snprintf(name, sizeof name, "%.*s", (int)length, field + 2);
        fwrite(text, 1, (size_t)(field - text), stream);
        print_part(stream, report, name);
        text = field + length + strlen("{{}}");
    }
    fputs(text, stream);
}
