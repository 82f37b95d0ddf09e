/* Makes a site of each method or line that `watching.request` names, as its module appears. */
#ifndef CORSCOPE_AGENT_COLLECTORS_WATCH_SITE_TABLE_H
#define CORSCOPE_AGENT_COLLECTORS_WATCH_SITE_TABLE_H

#include "agent/collectors/watch/site.h"
#include "agent/probes/rejit.h"

/* All of it is for the agent's thread. Returns NULL, or why no probe is in. */
const char *site_table_start(void);

/* Sites from zero up to this number are complete. */
uint32_t site_table_count(void);

/* Whether the source file that was named belongs to a loaded module. */
bool site_table_found_file(void);

void site_table_write_notes(void);
void site_table_clear(void);

#endif
