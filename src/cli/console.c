#include "cli/console.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/escape.h"

static struct {
    pthread_mutex_t lock;
    message_level last_level;
    bool watched;
    bool status_shown;
} console = {.lock = PTHREAD_MUTEX_INITIALIZER, .last_level = SAY_NOTICE};

void console_start(bool quiet, bool verbose)
{
    /* One write a line, so that processes which share a log do not mix theirs. */
    static char buffer[BUFSIZ];
    setvbuf(stderr, buffer, _IOLBF, sizeof buffer);

    const char *terminal = getenv("TERM");
    console.last_level = quiet ? SAY_ERROR : verbose ? SAY_DETAIL : SAY_NOTICE;
    console.watched =
        !quiet && isatty(STDERR_FILENO) && !(terminal && strcmp(terminal, "dumb") == 0);
}

static void show_status(const char *text)
{
    if (console.status_shown || *text) {
        fprintf(stderr, "\r%s\033[K", text);
        fflush(stderr);
    }
    console.status_shown = *text != '\0';
}

void say(message_level level, const char *format, ...)
{
    if (level > console.last_level)
        return;
    char text[BUFSIZ];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);

    pthread_mutex_lock(&console.lock);
    show_status("");
    fputs(level == SAY_WARNING ? "gfilter: warning: " : "gfilter: ", stderr);
    gf_print_plain(stderr, text);
    fputc('\n', stderr);
    pthread_mutex_unlock(&console.lock);
}

static void say_at(void *level, const char *message)
{
    say(*(const message_level *)level, "%s", message);
}

const gf_warnings console_warnings = {say_at, &(message_level){SAY_WARNING}};
const gf_warnings console_details = {say_at, &(message_level){SAY_DETAIL}};

bool console_is_watched(void)
{
    return console.watched;
}

int console_columns(void)
{
    struct winsize size = {0};
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

void console_status(const char *text)
{
    if (!console.watched)
        return;
    pthread_mutex_lock(&console.lock);
    show_status(text);
    pthread_mutex_unlock(&console.lock);
}
