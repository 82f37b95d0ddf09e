/*
 * Names the methods on a live trace's stacks that its events do not: those that were compiled
 * before it began, and ReadyToRun ones. Each gets the event that the runtime's rundown would give
 * it, just before its first stack, so a trace has its names even if the process is killed.
 */
#ifndef CORSCOPE_CLI_TARGET_TRACE_NAMES_H
#define CORSCOPE_CLI_TARGET_TRACE_NAMES_H

#include "cli/eventpipe/splice.h"
#include "cli/target/jitted_methods.h"

/* It must not move. */
struct trace_names {
    struct splicer *splicer;
    struct process_memory memory;
    struct process_images images;
    struct jitted_method *jitted;
    struct idmap looked_up;  /* addresses */
    struct idmap told;       /* the starts of methods, and the ids of modules */
    struct buffer all_told;  /* the methods' payloads */
    bool has_refreshed;      /* for the block in hand */
    bool has_unnamed_method; /* on some stack, or none could be listed */
};

/*
 * After the session has begun, so that no method falls between the list and the events. `version`
 * is that of a process that was already running, and otherwise NULL.
 */
void trace_names_open(struct trace_names *names, struct splicer *splicer, pid_t pid,
                      const char *version);

void trace_names_take_event(struct trace_names *names, const struct trace_event *event);

/* Before the block is passed on. */
void trace_names_take_block(struct trace_names *names, struct block_frame frame);

void trace_names_close(struct trace_names *names);

#endif
