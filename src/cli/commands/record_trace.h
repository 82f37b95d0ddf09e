/*
 * The EventPipe traces in a recording. They carry the events of --providers, and replace the agent
 * where that cannot be loaded.
 */
#ifndef CORSCOPE_CLI_COMMANDS_RECORD_TRACE_H
#define CORSCOPE_CLI_COMMANDS_RECORD_TRACE_H

#include "cli/commands/trace_options.h"
#include "cli/target/writer.h"

/*
 * The caller sets the first three members, and zeros the rest. The plan points to this struct, so
 * it must not be copied or moved.
 */
struct record_trace {
    const struct trace_choice *choice;
    const char *collectors; /* the agent's settings */
    struct writer *writer;

    struct trace_plan plan;
    unsigned views;
    char *why_no_agent;
    char *note;
};

/* Returns the plan for a trace that runs beside the agent, or NULL if the user chose no events. */
const struct trace_plan *record_trace_beside_agent(struct record_trace *trace);

/* Whether a trace can replace the agent for these settings. If not, the second says why. */
bool record_trace_can_stand_in(const char *collectors);
void record_trace_explain_refusal(const char *collectors);

/*
 * Returns the plan for a trace that replaces the agent. It has the signature of a target plan's
 * `fall_back`. `why` may be NULL.
 */
const struct trace_plan *record_trace_instead_of_agent(void *context, const char *why);

void record_trace_free(struct record_trace *trace);

#endif
