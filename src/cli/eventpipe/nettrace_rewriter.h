/*
 * Rewrites a version 4 nettrace stream block by block, so that the caller can add events and leave
 * out blocks.
 */
#ifndef CORSCOPE_CLI_EVENTPIPE_NETTRACE_REWRITER_H
#define CORSCOPE_CLI_EVENTPIPE_NETTRACE_REWRITER_H

#include "cli/eventpipe/nettrace.h"

/* Start with all zeros. */
struct nettrace_rewriter {
    struct buffer out; /* the caller takes the output from here, and empties it */
    uint64_t offset;   /* the position in the stream of the end of `out` */
    struct buffer rows;
    uint32_t count;
    uint64_t ticks; /* set by the caller: the timestamp for added events */
    struct idmap defined;
};

/* Writes any pending added events, and then this block of the original stream. */
void nettrace_rewriter_copy_block(struct nettrace_rewriter *rewriter, struct block_frame frame);

/* Adds an event of the runtime's rundown provider, which belongs to no thread. */
void nettrace_rewriter_add_rundown_event(struct nettrace_rewriter *rewriter, uint32_t id,
                                         struct span payload);

/* Adds the event that gives the runtime's version. `version` is like "10.0.12". */
void nettrace_rewriter_add_version(struct nettrace_rewriter *rewriter, const char *version);

/* Adds the event that says that the runtime may have dropped events without counting them. */
void nettrace_rewriter_add_buffer_full(struct nettrace_rewriter *rewriter);

/*
 * Adds a sequence point with each thread's last sequence number in the original. A reader then
 * counts the events that we left out as lost, even if their thread sent no more. No events may
 * follow it.
 */
void nettrace_rewriter_add_last_numbers(struct nettrace_rewriter *rewriter,
                                        const struct nettrace *original);

void nettrace_rewriter_free(struct nettrace_rewriter *rewriter);

#endif
