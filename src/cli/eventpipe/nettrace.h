/*
 * Parses a nettrace stream of version 4, 5 or 6 as its bytes arrive (NetTraceFormat.md in
 * microsoft/perfview). It waits for whole blocks, so the stream may be split or truncated anywhere.
 */
#ifndef CORSCOPE_CLI_EVENTPIPE_NETTRACE_H
#define CORSCOPE_CLI_EVENTPIPE_NETTRACE_H

#include "cli/eventpipe/intern_table.h"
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

/* The values are those of version 6. */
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
    /* The caller sets these three, and zeros the rest. `take` gets the events in file order. */
    struct intern_table *interned;
    void (*take)(void *context, const struct trace_event *event);
    void *context;

    /*
     * Optional. If set, it gets each block after we have parsed it, and events have only
     * `stack_size` instead of a stack.
     */
    void (*take_block)(void *context, struct block_frame frame);

    enum nettrace_state state;
    struct nettrace_header header;
    uint64_t lost;
    bool may_have_lost; /* more events than `lost` counts: see buffer_estimate.h */
    uint64_t latest_time;
    uint64_t sorted_until; /* no event that is still to come has an earlier time */

    struct buffer unread;
    uint64_t offset; /* the position of `unread` in the stream */
    unsigned version;
    struct idmap types;
    struct idmap stacks;
    struct idmap stack_sizes;
    struct idmap sequence_numbers; /* key: thread id plus one; the number is in the low 32 bits */
    struct idmap threads;          /* this and `labels` are for version 6 */
    struct idmap labels;
};

void nettrace_feed(struct nettrace *trace, struct span bytes);
void nettrace_free(struct nettrace *trace);

/*
 * If the file is of a known format that we cannot read, returns a message that names the format and
 * says what to do. Otherwise returns NULL.
 */
const char *foreign_format(struct span start, const char *path);

#endif
