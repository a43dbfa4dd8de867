/* A result against its golden file: the verdict, the drawing of the difference, and the update.
 * The golden's header is read first, so that the caller can wait for the memory. Errors name the
 * file at fault. */
#ifndef GF_GOLDEN_FILE_H
#define GF_GOLDEN_FILE_H

#include "golden/verdict.h"
#include "io/picture_file.h"

/* The strings must outlive the check. */
typedef struct {
    const char *golden;
    gf_criteria criteria;
    const char *update; /* where a result that fails becomes the golden, or NULL */
    const char *diff;   /* where a failure's difference is drawn, or NULL */
    bool draw_match;    /* a match is drawn there too, so that an old drawing cannot mislead */
    bool filtered;      /* the result is not its origin's own pixels */

    gf_read_options reading; /* its warnings hear of everything */
    int compression;
    gf_output_options output;
} gf_check_request;

typedef struct gf_check gf_check;

/* Succeeds without a golden, and with a damaged one that is to be updated. */
gf_check *gf_check_open(const gf_check_request *request, gf_error *error);

/* About the most that judging a result of this layout takes, without the result itself. */
size_t gf_check_memory(const gf_check *check, const gf_layout *actual);

/* Once for a check. `origin` is the reader that the result's colours come from, or NULL. After a
 * success, any verdict but a match has led to the update, if one was asked for. */
bool gf_check_judge(gf_check *check, const gf_image *actual, const gf_reader *origin,
                    gf_judgement *judgement, gf_error *error);

/* The golden that was judged against, or NULL if there was none. */
const gf_image *gf_check_golden(const gf_check *check);

/* Accepts NULL. */
void gf_check_close(gf_check *check);

#endif
