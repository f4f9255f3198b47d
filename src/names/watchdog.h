/*
 * Stops a computation that has no way of its own to be stopped. The demangler needs this: a name of
 * 200 bytes can keep it busy for years before it first calls us back.
 */
#ifndef SRC_NAMES_WATCHDOG_H
#define SRC_NAMES_WATCHDOG_H

#include <stdbool.h>

/*
 * Returns what `work` returns, or false once it has used `milliseconds` of processor time. It is
 * left at any point, so it must neither allocate nor lock. Takes over SIGVTALRM.
 */
bool run_watched(bool (*work)(void *context), void *context, long milliseconds);

#endif
