#include "cli/batch/progress.h"

#include <math.h>
#include <stdio.h>

#include "base/integers.h"
#include "base/trace.h"
#include "cli/console.h"

enum {
    BAR_WIDTH = 24
};
static const double first_delay = 0.4;
static const double interval = 0.1;

static void format_duration(char *text, size_t size, double seconds)
{
    const int whole = (int)fmin(ceil(seconds), 1e8);
    if (whole < 3600)
        snprintf(text, size, "%d:%02d", whole / 60, whole % 60);
    else
        snprintf(text, size, "%d:%02d:%02d", whole / 3600, whole / 60 % 60, whole % 60);
}

void progress_draw(progress_bar *bar)
{
    const double now = gf_now();
    const double elapsed = now - bar->start;
    if (!console_is_watched() || elapsed < first_delay || now - bar->last_drawn < interval)
        return;
    bar->last_drawn = now;

    const double done = bar->work > 0 ? fmin(bar->work_done / bar->work, 1) : 1;
    char cells[BAR_WIDTH + 1] = "";
    for (int i = 0; i < BAR_WIDTH; i++)
        cells[i] = i < (int)(done * BAR_WIDTH) ? '#' : '-';
    char files[80] = "";
    if (bar->files > 1)
        snprintf(files, sizeof files, "  %zu/%zu  %.1f files/s", bar->files_done, bar->files,
                 (double)(bar->files_done - bar->files_skipped) / elapsed);
    char left[32] = "?";
    if (done > 0)
        format_duration(left, sizeof left, elapsed * (1 - done) / done);

    /* A line that wrapped could not be erased. */
    char line[160];
    snprintf(line, sizeof line, "[%s] %3d%%%s  %s left", cells, (int)(done * 100), files, left);
    line[gf_min(console_columns(), sizeof line) - 1] = '\0';
    console_status(line);
}
