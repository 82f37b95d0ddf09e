/* Starts and stops what all clients of --requests share. Agent's thread only. */
#ifndef CORSCOPE_AGENT_REQUESTS_REQUEST_TABLES_H
#define CORSCOPE_AGENT_REQUESTS_REQUEST_TABLES_H

#include "shared/rotation/definition_table.h"

/* Returns false if memory has run out. Call request_tables_free() either way. */
bool request_tables_start(void);

/* No callback may be running. */
void request_tables_free(void);

void request_tables_hold(struct definition_table *definitions);

#endif
