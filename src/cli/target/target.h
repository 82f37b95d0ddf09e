/* A recording in progress, of a command that we launch or of a process that we attach to. */
#ifndef CORSCOPE_CLI_TARGET_TARGET_H
#define CORSCOPE_CLI_TARGET_TARGET_H

#include "cli/target/command.h"
#include "cli/target/exit_watch.h"
#include "cli/target/receiver.h"
#include "cli/target/tracer.h"

/* Exactly one is set. */
struct target_choice {
    pid_t pid;
    const char *name;
    char *const *command;
};

/* It needs collectors, or a trace, or both. */
struct target_plan {
    const char *collectors; /* the agent's settings */
    struct writer *writer;
    const struct trace_plan *trace;

    /*
     * If the agent cannot be loaded, we call this with the reason, and use the trace that it
     * returns instead. May be NULL.
     */
    const struct trace_plan *(*fall_back)(void *context, const char *why);
    void *context;
};

struct target {
    pid_t pid;
    bool launched;
    bool has_agent;

    int signals;            /* after attaching: the signals that end the recording */
    struct exit_watch exit; /* after attaching */
    struct receiver receiver;
    struct tracer tracer;
    struct command command;
};

enum target_event { TARGET_DEADLINE, TARGET_INPUT, TARGET_OVER };

/*
 * Resolves a name to a pid, and appends the target's command line to `arguments`, NUL-separated.
 * Returns false if there is no target.
 */
bool target_resolve(struct target_choice *choice, struct buffer *arguments);

/* On failure, it tells the user why and returns false. */
bool target_open(struct target *target, const struct target_choice *choice,
                 struct target_plan plan);

/*
 * Records until the deadline, until `input` is readable, or until there is no more to record. The
 * last happens when the target or its agent ends, when the writer fails, or when the user presses
 * Ctrl+C while we are attached.
 */
enum target_event target_serve(struct target *target, int input, uint64_t deadline);

/* Ends the recording. If an attached process exited or stopped answering, it tells the user. */
void target_close(struct target *target);

void target_explain_no_trace(const struct target *target, const struct target_choice *choice);

/*
 * Returns the signal that ended the process, or zero. Call it after target_close() or
 * target_wait().
 */
int target_fatal_signal(const struct target *target);

/*
 * Waits for a launched command, tells the user if a signal killed it, and returns its status.
 * Returns zero at once for an attached process.
 */
int target_wait(struct target *target);

#endif
