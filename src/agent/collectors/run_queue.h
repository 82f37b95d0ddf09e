/*
 * How long the process's threads were ready to run but had no processor. It tells a reader how much
 * the machine's load has stretched whatever was timed by the clock. Agent's thread only.
 */
#ifndef CORSCOPE_AGENT_COLLECTORS_RUN_QUEUE_H
#define CORSCOPE_AGENT_COLLECTORS_RUN_QUEUE_H

#include "agent/core/client.h"

void run_queue_start(struct client *client);

/* Writes the time since the last call, or nothing if the kernel does not count it. */
void run_queue_write(struct client *client);

void run_queue_stop(struct client *client);

#endif
