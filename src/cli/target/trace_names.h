/*
 * Names the methods on a live trace's stacks that the trace's own events do not name: those
 * compiled before the trace began, and ReadyToRun methods. For each, we insert the event that the
 * runtime's rundown would send, just before the first stack that has the method. So a trace has its
 * names even if the process is killed.
 */
#ifndef CORSCOPE_CLI_TARGET_TRACE_NAMES_H
#define CORSCOPE_CLI_TARGET_TRACE_NAMES_H

#include "cli/eventpipe/nettrace_rewriter.h"
#include "cli/target/jitted_methods.h"

/* `images` points to `memory`, so this must not move. */
struct trace_names {
    struct nettrace_rewriter *rewriter;
    struct process_memory memory;
    struct process_images images;
    struct jitted_method *jitted;
    struct idmap looked_up;        /* addresses */
    struct idmap emitted;          /* the starts of methods, and the ids of modules */
    struct buffer emitted_methods; /* the methods' payloads */
    bool has_refreshed;            /* we have reread the memory map for the current block */
    bool has_unnamed_method;       /* a stack has one, or we could list no methods at all */
};

/*
 * Call it after the session has begun, so that every method is either in our list or in the trace's
 * events. `version` is that of a process that was already running, and otherwise NULL.
 */
void trace_names_open(struct trace_names *names, struct nettrace_rewriter *rewriter, pid_t pid,
                      const char *version);

void trace_names_take_event(struct trace_names *names, const struct trace_event *event);

/* Call it before passing the block on. */
void trace_names_take_block(struct trace_names *names, struct block_frame frame);

void trace_names_close(struct trace_names *names);

#endif
