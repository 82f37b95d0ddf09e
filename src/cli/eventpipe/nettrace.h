/*
 * Reads a nettrace stream of version 4, 5 or 6 as its bytes come (NetTraceFormat.md in
 * microsoft/perfview). Only whole blocks are read, so a stream may be cut anywhere.
 */
#ifndef CORSCOPE_CLI_EVENTPIPE_NETTRACE_H
#define CORSCOPE_CLI_EVENTPIPE_NETTRACE_H

#include "cli/eventpipe/catalogue.h"
#include "shared/base/buffer.h"

#define NETTRACE_MAGIC "Nettrace"
#define NETTRACE_OLD_SIGNATURE "!FastSerialization.1"
#define NETTRACE_EXTENSION ".nettrace"

enum nettrace_state { NETTRACE_OPEN, NETTRACE_FINISHED, NETTRACE_DAMAGED, NETTRACE_TOO_NEW };

struct nettrace_header {
    struct trace_format format; /* its version is zero until the header has been read */
    uint64_t start_time;        /* ns on the trace's clock */
    uint64_t start_unix_time;
    uint64_t ticks_a_second;
    uint32_t pid;
};

static inline uint64_t nettrace_unix_time(const struct nettrace_header *header, uint64_t time)
{
    return header->start_unix_time + time - header->start_time;
}

/* As version 6 numbers them. */
enum block_kind {
    BLOCK_END,
    BLOCK_TRACE,
    BLOCK_EVENTS,
    BLOCK_METADATA,
    BLOCK_SEQUENCE_POINT,
    BLOCK_STACKS,
    BLOCK_THREADS,
    BLOCK_THREADS_GONE,
    BLOCK_LABELS,
    BLOCK_UNKNOWN,
};

/* A block of version 4 or 5, without the padding after its head or the tag after its content. */
struct block_frame {
    enum block_kind kind;
    struct span head;
    struct span content;
};

struct nettrace {
    /* The caller sets these, and zeros the rest. Events come in the order of the file. */
    struct catalogue *catalogue;
    void (*take)(void *context, const struct trace_event *event);
    void *context;

    /* If set, it is given each block once that has been read, and stacks are only measured. */
    void (*take_block)(void *context, struct block_frame frame);

    enum nettrace_state state;
    struct nettrace_header header;
    uint64_t lost;
    bool may_have_lost; /* events that are not in that count: see buffer_estimate.h */
    uint64_t latest_time;
    uint64_t sorted_until; /* no event that is still to come is earlier */

    struct buffer unread;
    uint64_t offset; /* of what is unread */
    unsigned version;
    struct idmap types;
    struct idmap stacks;
    struct idmap stack_sizes;
    struct idmap sequence_numbers; /* by one more than the thread's id, in the low half */
    struct idmap threads;          /* these two are of version 6 */
    struct idmap labels;
};

void nettrace_feed(struct nettrace *trace, struct span bytes);
void nettrace_free(struct nettrace *trace);

/* What a file that begins so is and what to do about it, if it is a known kind that we cannot read.
 */
const char *foreign_format(struct span start, const char *path);

#endif
