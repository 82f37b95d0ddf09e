/* The records that describe the process as a whole. */
#ifndef CORSCOPE_AGENT_CORE_PROCESS_H
#define CORSCOPE_AGENT_CORE_PROCESS_H

#include "agent/core/client.h"

#include <stdint.h>

struct process_clocks process_read_clocks(void);
void process_write_identity(struct client *client, struct process_clocks clocks);

/* Returns 8 for .NET 8, for example. */
unsigned process_runtime_major(void);

/* Writes the time and the CPU used so far, against which a report checks its own total. */
void process_write_progress(struct client *client, struct process_clocks clocks);

void process_write_end(struct client *client, enum end_reason reason);

#endif
