/* Dying cleanly: no temporary file stays behind, and the shell still sees the signal. */
#ifndef CLI_SIGNALS_H
#define CLI_SIGNALS_H

#include "base/error.h"
#include "io/temporary.h"

/* What a signal removes. */
extern gf_temporaries temporary_files;

/* Call before any other thread starts. From then on, a closed pipe or the limit on a file's size
 * is an error from write(). */
bool signals_start(gf_error *error);

/* When only the exit is left. Signals stay blocked. */
void signals_stop(void);

_Noreturn void die_of_signal(int number);

#endif
