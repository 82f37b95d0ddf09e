/* Gives one number to each combination of thread, stack, route and type that allocates objects. */
#ifndef CORSCOPE_AGENT_COLLECTORS_MEMORY_ALLOC_SITES_H
#define CORSCOPE_AGENT_COLLECTORS_MEMORY_ALLOC_SITES_H

#include "agent/events/survivals.h"
#include "shared/rotation/definition_table.h"

/* They count from one. Zero if there is no room. Never waits. */
uint32_t site_of(const struct aggregate_key *key);

/* The rest is for the agent's thread. A site is known to whatever follows it in the event queue. */
struct alloc_site site_place(uint32_t site);

/* The record that gives a snapshot's sites their stacks. */
void sites_write(struct client *client);

void sites_hold(struct definition_table *definitions);

bool sites_start(void);
void sites_stop(void);

#endif
