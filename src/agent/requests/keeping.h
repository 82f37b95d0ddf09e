/* Chooses the requests that are kept whole, with their trace ids. Agent's thread only. */
#ifndef CORSCOPE_AGENT_REQUESTS_KEEPING_H
#define CORSCOPE_AGENT_REQUESTS_KEEPING_H

#include <stdbool.h>
#include <stdint.h>

/* Call it once for each request that ends. docs/requests.md has the rules. */
bool keeping_wants(uint32_t route, uint64_t duration, bool has_failed, uint64_t now);

/* The next requests are compared only with each other, as for a new file of a series. */
void keeping_restart(void);

bool keeping_start(void);
void keeping_stop(void);

#endif
