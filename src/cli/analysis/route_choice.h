/* Finds the routes and traces that the user asked for in the recordings, or says what they have. */
#ifndef CORSCOPE_CLI_ANALYSIS_ROUTE_CHOICE_H
#define CORSCOPE_CLI_ANALYSIS_ROUTE_CHOICE_H

#include "cli/analysis/selection.h"

/*
 * Sets the selection's `routes` from its `route_patterns`. It is enough that one of the recordings
 * has a route or a trace. Returns NULL, or an error about the first one that none has, which the
 * caller frees. Recordings without labels give no error here, since each view explains that.
 */
char *route_choice_settle(struct selection *selection, const struct recording *const *recordings,
                          size_t count);

#endif
