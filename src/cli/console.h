/* Standard error: one-line messages, and a status line below them on a terminal. Thread-safe. */
#ifndef CLI_CONSOLE_H
#define CLI_CONSOLE_H

#include "base/error.h"

typedef enum {
    SAY_ERROR,
    SAY_WARNING, /* unless --quiet */
    SAY_NOTICE,  /* unless --quiet */
    SAY_DETAIL,  /* only with -v */
} message_level;

void console_start(bool quiet, bool verbose);

/* Prints "gfilter: " and the text, escaped so that it stays one line. */
void say(message_level level, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Says what the library reports, at SAY_WARNING and at SAY_DETAIL. */
extern const gf_warnings console_warnings;
extern const gf_warnings console_details;

/* Whether someone is watching: standard error is a terminal, and there is no --quiet. */
bool console_is_watched(void);
int console_columns(void);

/* Replaces the status line. The empty string erases it, as is needed before printing results. */
void console_status(const char *text);

#endif
