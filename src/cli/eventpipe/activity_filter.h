/* Implements --during: finds the time spans in which the chosen activities were running. */
#ifndef CORSCOPE_CLI_EVENTPIPE_ACTIVITY_FILTER_H
#define CORSCOPE_CLI_EVENTPIPE_ACTIVITY_FILTER_H

#include "cli/eventpipe/source.h"

/*
 * Each pattern is `[PROVIDER/]NAME [FIELD=VALUE]...`, with wildcards, and the fields are those of
 * the Start event. Adds the spans to `filter`. If there are none, it tells the user which
 * activities the trace has, and returns false.
 */
bool activity_filter_find(struct source *source, const char *const *patterns,
                          struct time_filter *filter);

#endif
