#include <stdlib.h>
#include <strings.h>

#include "api/call.h"
#include "api/files.h"
#include "io/golden_file.h"
#include "io/paths.h"

static bool write_report(const gfilter_entry *entries, size_t count, const char *path,
                         const gf_output_options *output, gf_error *error)
{
    gf_finding *findings = calloc(count ? count : 1, sizeof *findings);
    if (!findings)
        return gf_fail_memory(error);
    gf_page_budget budget = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        ok = gf_finding_unpack(entries[i].data, entries[i].size, &findings[i], error);
        gf_report_pictures_settle(&findings[i].pictures, findings[i].judgement.verdict, &budget);
    }
    const gf_report report = {findings, count, "goldens", ""};
    const char *extension = gf_path_extension(path);
    ok = ok && gf_save_report(path,
                              strcasecmp(extension, "md") == 0    ? gf_print_markdown
                              : strcasecmp(extension, "xml") == 0 ? gf_print_junit
                                                                  : gf_print_html,
                              &report, *output, error);
    for (size_t i = 0; i < count; i++)
        gf_finding_free(&findings[i]);
    free(findings);
    return ok;
}

gfilter_status gfilter_write_report(const gfilter_entry *entries, size_t count, const char *path,
                                    const gfilter_file_options *options, gfilter_error *error)
{
    gf_call call;
    gf_call_begin(&call);
    gf_file_settings settings;
    const bool written = (count == 0 || gf_require(entries, &call.error)) &&
                         gf_require(path, &call.error) &&
                         gf_read_file_options(options, &settings, &call.error) &&
                         write_report(entries, count, path, &settings.output, &call.error);
    return gf_call_end(&call, written, error);
}
