/* Cuts a recording that goes on for good into parts, in bounded memory. Agent's thread only. */
#ifndef CORSCOPE_AGENT_SESSION_PARTS_H
#define CORSCOPE_AGENT_SESSION_PARTS_H

#include <stdbool.h>

/* Before anything is written. Without `every` in the settings, the rest does nothing. */
void parts_start(const char *settings);

/* Call these before and after each regular flush. */
void parts_before_flush(void);
void parts_after_flush(void);

#endif
