/* Matches what a user types after --route against routes such as `GET /orders/{id:int}`. */
#ifndef CORSCOPE_CLI_ANALYSIS_ROUTE_PATTERN_H
#define CORSCOPE_CLI_ANALYSIS_ROUTE_PATTERN_H

#include "shared/format/format.h"

#include <stdbool.h>
#include <stddef.h>

/* For work without labels. In a process that has none at all, it is ROUTE_UNKNOWN instead. */
#define NO_REQUEST "[no request]"

enum route_match {
    ROUTE_MATCHES_NONE,
    ROUTE_MATCHES,
    ROUTE_IS_AMBIGUOUS, /* the pattern is a path that fits several templates, which are marked */
};

/*
 * Sets `matches[i]` for each of the routes that the pattern means. It tries these readings in turn,
 * and keeps the first that finds any:
 *
 * 1. The route's name, exactly.
 * 2. The same in any letter case, where the method, outer slashes or brackets may be left out.
 * 3. The same with `*` as a wildcard.
 * 4. The same, whatever the parameters' names and constraints are.
 * 5. A path or URL that a request to the route could have, such as /orders/42.
 */
enum route_match route_pattern_match(const char *pattern, const char *const *routes, size_t count,
                                     bool *matches);

/* How unlike the two are, for suggesting routes after a typing error. */
size_t route_pattern_distance(const char *pattern, const char *route);

#endif
