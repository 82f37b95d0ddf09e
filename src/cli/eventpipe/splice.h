/* Writes a stream of version 4 anew, block by block, so that some can be added or left out. */
#ifndef CORSCOPE_CLI_EVENTPIPE_SPLICE_H
#define CORSCOPE_CLI_EVENTPIPE_SPLICE_H

#include "cli/eventpipe/nettrace.h"

/* All zeros is a stream's start. */
struct splicer {
    struct buffer out; /* for the caller to take and empty */
    uint64_t offset;   /* of its end, in the stream */
    struct buffer rows;
    uint32_t count;
    uint64_t ticks; /* the caller's: the time of the events that it adds */
    struct idmap defined;
};

/* Passes on a block of the original, after any events that were added. */
void splice_block(struct splicer *splicer, struct block_frame frame);

/* Adds an event of the runtime's rundown provider, from no thread. */
void splice_rundown_event(struct splicer *splicer, uint32_t id, struct span payload);

/* Adds the event that tells the runtime's version, which is given as 10.0.12. */
void splice_version(struct splicer *splicer, const char *version);

/* Adds the event that says that the runtime may have dropped events without counting them. */
void splice_buffer_full(struct splicer *splicer);

/*
 * Adds a sequence point with the last number that each thread of the original has used, so that
 * events that were left out count as lost even if their thread sent no more. No events may follow.
 */
void splice_last_numbers(struct splicer *splicer, const struct nettrace *original);

void splicer_free(struct splicer *splicer);

#endif
