/* Turns the reading of async callers on, once we have checked what it assumes about the runtime. */
#ifndef CORSCOPE_AGENT_ASYNC_ASYNC_SUPPORT_H
#define CORSCOPE_AGENT_ASYNC_ASYNC_SUPPORT_H

#include "agent/core/client.h"

/* For the start and the end of a session. Nothing may be reading the heap at the end. */
bool async_support_start(void);
void async_support_stop(void);

/*
 * Makes the check unless it has been made. It needs some of the core library's classes, which the
 * runtime has not loaded yet when it starts the agent at launch. Any thread may call it.
 */
void async_support_check(void);

bool async_support_has_failed(void);

/* Tells each of these clients, once, whether its stacks have async callers. Agent's thread only. */
void async_support_report(client_set set);

/* Call it when a client leaves. */
void async_support_forget(client_set set);

#endif
