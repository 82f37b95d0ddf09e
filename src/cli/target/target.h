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

    /* If the agent cannot be loaded, this is told why, and returns a trace to make do with. May be
     * NULL. */
    const struct trace_plan *(*fall_back)(void *context, const char *why);
    void *context;
};

struct target {
    pid_t pid;
    bool launched;
    bool has_agent;

    int signals;            /* on attach: those that end the recording */
    struct exit_watch exit; /* on attach */
    struct receiver receiver;
    struct tracer tracer;
    struct command command;
};

enum target_event { TARGET_DEADLINE, TARGET_INPUT, TARGET_OVER };

/* The command line that a recording of this choice carries, NUL-separated. Resolves the name. */
bool target_resolve(struct target_choice *choice, struct buffer *arguments);

/* Says why if it fails. */
bool target_open(struct target *target, const struct target_choice *choice,
                 struct target_plan plan);

/*
 * Records until the deadline, or until `input` is readable, or until there is no more to record:
 * the target or its agent has ended, the writer has failed, or an attached one's user pressed
 * Ctrl+C.
 */
enum target_event target_serve(struct target *target, int input, uint64_t deadline);

/* Ends the recording, and says so if an attached process exited, and how, or failed to answer. */
void target_close(struct target *target);

void target_explain_no_trace(const struct target *target, const struct target_choice *choice);

/* After target_close() or target_wait(): the signal that ended the process, or zero. */
int target_fatal_signal(const struct target *target);

/*
 * Waits for a launched command, says so if a signal killed it, and returns its status. Zero for an
 * attached process.
 */
int target_wait(struct target *target);

#endif
