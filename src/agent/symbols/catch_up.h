/*
 * Finds the modules, methods and threads that existed before the session. The callbacks must be on
 * already, so that we miss nothing new. Agent's thread only.
 */
#ifndef CORSCOPE_AGENT_SYMBOLS_CATCH_UP_H
#define CORSCOPE_AGENT_SYMBOLS_CATCH_UP_H

#include "agent/unwind/code_map.h"

/* Finds modules, ReadyToRun images and compiled methods. It stops once `go_on` returns false. */
void catch_up_on_code(bool (*go_on)(void));

/*
 * Maps managed threads to system ids, so that we see later renames. Until then we use the kernel's
 * name.
 */
void catch_up_on_threads(void);

/*
 * The runtime does not list dynamic methods, so we find one from an address that was on a stack at
 * `time` and is in no known code. Returns the entry that contains it, or NULL.
 */
struct managed_code *catch_up_on_address(uintptr_t address, uint64_t time);

/* Counts the methods found that way. A walk from before a find may have had to guess. */
uint64_t catch_up_finds(void);

void catch_up_clear(void);

#endif
