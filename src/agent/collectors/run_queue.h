/*
 * How long the process's threads were ready to run but had no processor. It tells a reader how much
 * the machine's load has stretched whatever was timed by the clock. Agent's thread only.
 */
#ifndef CORSCOPE_AGENT_COLLECTORS_RUN_QUEUE_H
#define CORSCOPE_AGENT_COLLECTORS_RUN_QUEUE_H

void run_queue_start(void);

/* Writes the time since the last call, or nothing if the kernel does not count it. */
void run_queue_write(void);

void run_queue_stop(void);

#endif
