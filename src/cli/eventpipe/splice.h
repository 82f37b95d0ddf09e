/*
 * Rewrites a version 4 nettrace stream block by block, so that the caller can add events and leave
 * out blocks.
 */
#ifndef CORSCOPE_CLI_EVENTPIPE_SPLICE_H
#define CORSCOPE_CLI_EVENTPIPE_SPLICE_H

#include "cli/eventpipe/nettrace.h"

/* Start with all zeros. */
struct splicer {
    struct buffer out; /* the caller takes the output from here, and empties it */
    uint64_t offset;   /* the position in the stream of the end of `out` */
    struct buffer rows;
    uint32_t count;
    uint64_t ticks; /* set by the caller: the timestamp for added events */
    struct idmap defined;
};

/* Writes any pending added events, and then this block of the original stream. */
void splice_block(struct splicer *splicer, struct block_frame frame);

/* Adds an event of the runtime's rundown provider, which belongs to no thread. */
void splice_rundown_event(struct splicer *splicer, uint32_t id, struct span payload);

/* Adds the event that gives the runtime's version. `version` is like "10.0.12". */
void splice_version(struct splicer *splicer, const char *version);

/* Adds the event that says that the runtime may have dropped events without counting them. */
void splice_buffer_full(struct splicer *splicer);

/*
 * Adds a sequence point with each thread's last sequence number in the original. A reader then
 * counts the events that we left out as lost, even if their thread sent no more. No events may
 * follow it.
 */
void splice_last_numbers(struct splicer *splicer, const struct nettrace *original);

void splicer_free(struct splicer *splicer);

#endif
