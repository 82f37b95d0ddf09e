/* A full, blocking collection at our request. Agent's thread only. */
#ifndef CORSCOPE_AGENT_COLLECTORS_MEMORY_FORCED_GC_H
#define CORSCOPE_AGENT_COLLECTORS_MEMORY_FORCED_GC_H

#include <stdbool.h>

enum meanwhile { MEANWHILE_IDLE, MEANWHILE_BUSY, MEANWHILE_GIVE_UP };

/*
 * Returns whether it was carried out. Until then it keeps the CLIs and an exit waiting, and keeps
 * calling `meanwhile`, if there is one, which must not call the runtime.
 */
bool forced_gc_run(enum meanwhile (*meanwhile)(void));

#endif
