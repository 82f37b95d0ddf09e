/* Defines routes and label sets in the recording. Agent's thread only. */
#ifndef CORSCOPE_AGENT_SYMBOLS_LABELS_H
#define CORSCOPE_AGENT_SYMBOLS_LABELS_H

#include "agent/async/request_labels.h"

/* Each returns the id of a label set, or zero if there is no label. `route` is the id of a name. */
uint32_t labels_intern(uint32_t route, struct trace_ids ids);
uint32_t labels_intern_request(const struct request_labels *labels);
uint32_t labels_intern_route(const struct request_labels *labels); /* without the ids */

/* Gives the sets of recent requests the routes that have become known since. */
void labels_update_routes(void);

/* Empties the tables, so that labels that we have seen before get new ids. */
void labels_forget(void);

void labels_clear(void);

#endif
