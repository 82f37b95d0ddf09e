#ifndef CORSCOPE_AGENT_OWN_THREAD_H
#define CORSCOPE_AGENT_OWN_THREAD_H

#include <stdbool.h>

/* Starts the agent's thread, ready to call the runtime. There is only ever one. */
bool own_thread_start(void (*work)(void));

#endif
