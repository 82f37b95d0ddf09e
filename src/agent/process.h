/* The records that describe the process as a whole. */
#ifndef CORSCOPE_AGENT_PROCESS_H
#define CORSCOPE_AGENT_PROCESS_H

#include "recording/format.h"

void process_write_identity(void);

/* The time and the CPU used so far, against which a report checks its own total. */
void process_write_progress(void);

void process_write_end(enum end_reason reason);

#endif
