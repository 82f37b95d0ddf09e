#include "cli/eventpipe/nettrace.h"

#include "cli/eventpipe/blocks.h"
#include "cli/support/memory.h"

enum { NEWEST_VERSION = 6, MAX_BLOCK_SIZE = 64 << 20, MAX_NAME_SIZE = 64, OLD_TRACE_SIZE = 48 };

/* In the functions that read from the stream, a failed cursor means that we need more bytes. */

static void take_signature(struct nettrace *trace, struct cursor *c)
{
    struct span magic = cursor_bytes(c, strlen(NETTRACE_MAGIC));
    uint32_t size = cursor_u32(c);
    struct span rest =
        cursor_bytes(c, size ? strlen(NETTRACE_OLD_SIGNATURE) : 2 * sizeof(uint32_t));
    if (c->failed)
        return;
    struct cursor numbers = cursor_over(rest);
    trace->version = size ? 4 : cursor_u32(&numbers);
    if (!span_is(magic, NETTRACE_MAGIC) ||
        (size ? !span_is(rest, NETTRACE_OLD_SIGNATURE) : trace->version < NEWEST_VERSION))
        trace->state = NETTRACE_DAMAGED;
    else if (trace->version > NEWEST_VERSION)
        trace->state = NETTRACE_TOO_NEW;
}

static void take_block(struct nettrace *trace, struct block_frame frame)
{
    enum block_kind kind = frame.kind;
    struct cursor c = cursor_over(frame.content);
    if ((kind == BLOCK_TRACE) != (trace->header.format.version == 0))
        cursor_fail(&c);
    else if (kind == BLOCK_END)
        trace->state = NETTRACE_FINISHED;
    else
        block_read(trace, kind, &c);
    if (c.failed)
        trace->state = NETTRACE_DAMAGED;
    else if (trace->take_block)
        trace->take_block(trace->context, frame);
}

const char *block_name(enum block_kind kind)
{
    static const char *const names[] = {[BLOCK_TRACE] = "Trace",
                                        [BLOCK_EVENTS] = "EventBlock",
                                        [BLOCK_METADATA] = "MetadataBlock",
                                        [BLOCK_SEQUENCE_POINT] = "SPBlock",
                                        [BLOCK_STACKS] = "StackBlock"};
    return names[kind];
}

static enum block_kind kind_named(struct span name)
{
    for (enum block_kind kind = BLOCK_TRACE; kind <= BLOCK_STACKS; kind++) {
        if (span_is(name, block_name(kind)))
            return kind;
    }
    return BLOCK_UNKNOWN;
}

static void take_object(struct nettrace *trace, struct cursor *c)
{
    const uint8_t *start = c->at;
    if (*start == TAG_NULL) {
        take_block(trace, (struct block_frame){.kind = BLOCK_END, .head = cursor_bytes(c, 1)});
        return;
    }
    /* Three tags: begin the object, begin its type, and null for the type's own type. */
    bool sound = cursor_uint(c, 3) == (TAG_BEGIN | TAG_BEGIN << 8 | TAG_NULL << 16);
    cursor_skip(c, sizeof(uint32_t));
    uint32_t oldest_reader = cursor_u32(c);
    uint32_t size = cursor_u32(c);
    sound &= size <= MAX_NAME_SIZE;
    enum block_kind kind = kind_named(cursor_bytes(c, sound ? size : 0));
    sound &= cursor_u8(c) == TAG_END;
    size = kind == BLOCK_TRACE ? OLD_TRACE_SIZE : cursor_u32(c);
    sound &= size <= MAX_BLOCK_SIZE;
    struct span head = {start, (size_t)(c->at - start)};
    if (kind != BLOCK_TRACE)
        cursor_skip(c, -(trace->offset + head.size) % 4);
    struct span content = cursor_bytes(c, sound ? size : 0);
    sound &= cursor_u8(c) == TAG_END;
    if (c->failed)
        return;
    if (!sound)
        trace->state = NETTRACE_DAMAGED;
    else if (kind == BLOCK_TRACE && oldest_reader >= NEWEST_VERSION)
        trace->state = NETTRACE_TOO_NEW;
    else
        take_block(trace, (struct block_frame){kind, head, content});
}

static void take_compact_block(struct nettrace *trace, struct cursor *c)
{
    uint64_t size = cursor_uint(c, 3);
    uint8_t kind = cursor_u8(c);
    struct span content = cursor_bytes(c, size);
    if (!c->failed)
        take_block(trace, (struct block_frame){.kind = kind < BLOCK_UNKNOWN ? kind : BLOCK_UNKNOWN,
                                               .content = content});
}

void nettrace_feed(struct nettrace *trace, struct span bytes)
{
    if (trace->state != NETTRACE_OPEN)
        return;
    buffer_add_span(&trace->unread, bytes);
    struct cursor c = cursor_over(buffer_span(&trace->unread));
    size_t left = c.left;
    while (cursor_more(&c) && trace->state == NETTRACE_OPEN) {
        if (!trace->version)
            take_signature(trace, &c);
        else
            (trace->version < NEWEST_VERSION ? take_object : take_compact_block)(trace, &c);
        if (c.failed)
            break;
        trace->offset += left - c.left;
        left = c.left;
    }
    buffer_drop_front(&trace->unread, trace->unread.size - left);
}

void nettrace_free(struct nettrace *trace)
{
    buffer_free(&trace->unread);
    blocks_free(trace);
}
