/* A result against its golden file: the verdict, the drawing of the difference, and the update.
 * The golden's header is read first, so that the caller can wait for the memory. Errors name the
 * file at fault. */
#ifndef GF_GOLDEN_FILE_H
#define GF_GOLDEN_FILE_H

#include "golden/report.h"
#include "io/picture_file.h"

/* What it points to must outlive the check. */
typedef struct {
    const char *golden;
    const gf_image *in_memory; /* or NULL; it stands for that file, which is then only a name */
    gf_criteria criteria;
    gf_bytes mask_paths; /* each with its NUL; they take the place of the criteria's masks */
    bool locate;         /* find the regions, as drawing does anyway */
    const char *update;  /* where a result that fails becomes the golden, or NULL */
    const char *diff;    /* where a failure's difference is drawn, or NULL */
    bool draw_match; /* lest an old drawing mislead, a match is drawn too; else it removes that */
    const gf_page_budget *page; /* NULL unless there is to be a report with pictures */
    bool stretch;               /* they show the range of the two images, not 0 to white */
    bool filtered;              /* the result is not its origin's own pixels */

    gf_read_options reading; /* its warnings hear of everything */
    int compression;
    gf_output_options output;
} gf_check_request;

typedef struct gf_check gf_check;

/* Succeeds without a golden, and with a damaged one that is to be updated. */
gf_check *gf_check_open(const gf_check_request *request, gf_error *error);

/* About the most that judging a result of this layout takes, without the result itself. */
size_t gf_check_memory(const gf_check *check, const gf_layout *actual);

/* Once for a check. `origin` is the reader that the result's colours come from, or NULL. Fills in
 * the finding but for its strings. */
bool gf_check_judge(gf_check *check, const gf_image *actual, const gf_reader *origin,
                    gf_finding *finding, gf_error *error);

/* Accepts NULL. */
void gf_check_close(gf_check *check);

/* `print` is one of golden/report.h's. */
bool gf_save_report(const char *path, void (*print)(FILE *, const gf_report *),
                    const gf_report *report, gf_output_options output, gf_error *error);

#endif
