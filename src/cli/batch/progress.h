/* The progress bar. Calls must not overlap. */
#ifndef CLI_PROGRESS_H
#define CLI_PROGRESS_H

#include <stddef.h>

typedef struct {
    double start;
    double last_drawn;
    size_t files;
    size_t files_done;
    size_t files_skipped; /* among those done */
    double work;          /* in any unit */
    double work_done;
} progress_bar;

/* Redraws it now and then, if someone is watching and the run is not over in a moment. */
void progress_draw(progress_bar *bar);

#endif
