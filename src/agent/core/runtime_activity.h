/* Remembers from the runtime's callbacks which threads are compiling, and which is collecting. */
#ifndef CORSCOPE_AGENT_CORE_RUNTIME_ACTIVITY_H
#define CORSCOPE_AGENT_CORE_RUNTIME_ACTIVITY_H

#include <stdbool.h>
#include <stdint.h>

enum runtime_activity {
    /* The runtime does not report a compilation that fails, so this may linger until the next. */
    ACTIVITY_COMPILING = 1,
    ACTIVITY_COLLECTING = 2, /* this thread has stopped the others for a collection */
    ACTIVITY_SUSPENDED = 4,  /* another thread has stopped the others, or is stopping them */
    ACTIVITY_BLOCKED = 8,    /* no callback sets this: the thread was found waiting in the kernel */
};

/* These are signal-safe, and are about the calling thread. */
void runtime_activity_set_compiling(bool is_compiling);
void runtime_activity_suspension_started(bool is_for_gc);
void runtime_activity_suspension_ending(void);

/* Returns bits of enum runtime_activity. */
uint8_t runtime_activity_read(void);

/* Whether any thread has finished a compilation since the agent was loaded. */
bool runtime_activity_has_compiled(void);

/* Forgets what began while the callbacks were on, and ended while they were off. */
void runtime_activity_reset(void);

#endif
