/* Finds the times at which chosen activities were under way. */
#ifndef CORSCOPE_CLI_EVENTPIPE_DURING_H
#define CORSCOPE_CLI_EVENTPIPE_DURING_H

#include "cli/eventpipe/source.h"

/*
 * Each pattern is `[PROVIDER/]NAME [FIELD=VALUE]...`, with wildcards; the values are its Start's.
 * Sets the filter's spans, or says that there are none and which activities there are.
 */
bool during_find(struct source *source, const char *const *patterns, struct time_filter *filter);

#endif
