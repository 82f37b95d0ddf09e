/*
 * Learns what a process had before the agent was watching. The callbacks must be on already, so
 * that nothing falls between. Agent's thread only.
 */
#ifndef CORSCOPE_AGENT_SYMBOLS_CATCH_UP_H
#define CORSCOPE_AGENT_SYMBOLS_CATCH_UP_H

#include "agent/unwind/code_map.h"

/* Modules, ReadyToRun images and compiled methods. It gives up once `go_on` returns false. */
void catch_up_on_code(bool (*go_on)(void));

/* Which thread has which id, so that later renames apply. Earlier names are the kernel's. */
void catch_up_on_threads(void);

/*
 * The runtime lists no dynamic methods, so they are found from an address that was on a stack at
 * `time` and in no known code. Returns the entry that holds it, or NULL.
 */
struct managed_code *catch_up_on_address(uintptr_t address, uint64_t time);

/* How often that has found one. A stack walked before the find may have had to guess. */
uint64_t catch_up_finds(void);

void catch_up_clear(void);

#endif
