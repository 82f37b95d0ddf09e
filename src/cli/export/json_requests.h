/* The parts of the JSON report that say which requests the weights were for. */
#ifndef CORSCOPE_CLI_EXPORT_JSON_REQUESTS_H
#define CORSCOPE_CLI_EXPORT_JSON_REQUESTS_H

#include "cli/analysis/view.h"

#include <jansson.h>

/* The heaviest traces, or null if the view cannot have trace ids. */
json_t *json_traces(const struct view *view);

/* Maps each node that has weight for a route to an object from routes to weights. */
struct idmap json_routes_by_node(const struct profile *profile);

#endif
