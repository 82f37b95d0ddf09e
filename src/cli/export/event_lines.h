/* Events as lines of text or JSON. The JSON's members are a contract: see docs/tracing.md. */
#ifndef CORSCOPE_CLI_EXPORT_EVENT_LINES_H
#define CORSCOPE_CLI_EXPORT_EVENT_LINES_H

#include "cli/eventpipe/code_names.h"
#include "cli/eventpipe/nettrace.h"

#include <stdio.h>

/* The caller sets the first four members, and zeros the rest. */
struct event_lines {
    FILE *out;
    bool json;
    bool colour;
    const struct code_names *names; /* NULL to leave stacks out */

    uint32_t first_pid;
    bool has_many_processes;
    struct idmap labels; /* the cached text for each event type */
    struct payload payload;
    struct buffer text;
    int error; /* the errno of the first write that failed */
};

/*
 * `clock` is any header of the trace. `duration` is UINT64_MAX unless the event stops an activity.
 */
void event_lines_add(struct event_lines *lines, const struct nettrace_header *clock,
                     const struct trace_event *event, uint64_t duration);
void event_lines_flush(struct event_lines *lines);
void event_lines_free(struct event_lines *lines);

#endif
