/* Every thread blocks the signals and one waits for them, so that the cleaning up can take locks,
 * and so that the handlers which some OpenCL drivers install never run. */
#include "cli/signals.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#include "base/integers.h"
#include "cli/console.h"

enum {
    WAITER_STACK = 256 << 10,
    WAKE_UP = SIGURG, /* harmless if it comes from elsewhere */
};

gf_temporaries temporary_files = GF_NO_TEMPORARIES;

static sigset_t awaited;
static pthread_t waiter;
static atomic_bool waiting;

void die_of_signal(int number)
{
    gf_temporaries_abandon(&temporary_files);
    console_status("");
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    signal(number, SIG_DFL);
    pthread_sigmask(SIG_UNBLOCK, &only, NULL);
    raise(number);
    _exit(128 + number); /* a container's first process is deaf to its own signals */
}

static void *await_signal(void *signals)
{
    int number = 0;
    while (waiting && sigwait(signals, &number) == 0)
        if (number != WAKE_UP)
            die_of_signal(number);
    return NULL;
}

bool signals_start(gf_error *error)
{
    static const int fatal[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGTERM,
                                SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU};
    sigemptyset(&awaited);
    sigaddset(&awaited, WAKE_UP);
    for (size_t i = 0; i < GF_COUNT_OF(fatal); i++) {
        struct sigaction action; /* nohup's choice stands */
        if (sigaction(fatal[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&awaited, fatal[i]);
    }
    sigset_t blocked = awaited;
    sigaddset(&blocked, SIGPIPE);
    sigaddset(&blocked, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &blocked, NULL);

    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, WAITER_STACK);
    waiting = true;
    const int failure = pthread_create(&waiter, &attributes, await_signal, &awaited);
    pthread_attr_destroy(&attributes);
    if (failure == 0)
        return true;
    waiting = false;
    return gf_fail(error, GF_ERROR_MEMORY, "cannot start a thread: %s", strerror(failure));
}

void signals_stop(void)
{
    if (!atomic_exchange(&waiting, false))
        return;
    pthread_kill(waiter, WAKE_UP);
    pthread_join(waiter, NULL);
}
