/*
 * The async callers of a thread's running work, and the request that the work is for. We read both
 * from the heap when we take a sample, so an await costs the application nothing. Signal-safe.
 */
#ifndef CORSCOPE_AGENT_ASYNC_ASYNC_CONTEXT_H
#define CORSCOPE_AGENT_ASYNC_ASYNC_CONTEXT_H

#include "agent/async/request_labels.h"
#include "agent/async/resumptions.h"
#include "agent/unwind/walk.h"

struct async_context {
    uint32_t resumption; /* the one that the callers belong to, from 1; zero if there is none */
    uint32_t depth;
    struct request_labels labels;
    struct frame callers[MAX_ASYNC_CALLERS]; /* innermost first */
};

static inline size_t async_context_size(const struct async_context *context)
{
    return offsetof(struct async_context, callers) + context->depth * sizeof(struct frame);
}

/* The key of all async work that is for no request. */
enum { KEY_OF_NO_REQUEST = 1 };

/* What --requests needs of a context. It is all zeros unless keys are wanted. */
struct request_identity {
    uint64_t key;     /* for other work than HTTP, the span of its root activity */
    ObjectID request; /* as in struct request_labels; it may have moved since */
    uint32_t route;   /* a position among the known routes, or zero */
    bool is_detached;
};

struct request_identity request_identity_of(const struct async_context *context);

/* True once we have checked the runtime's layout. Until then, nothing else here may be used. */
extern atomic_bool async_is_ready;

/* The contexts that have been read, by `is_detached` in their labels. */
extern struct async_counts {
    atomic_uint detached;
    atomic_uint others;
} async_counts;

/* The caller must be inside the heap gate. `thread` is zero if it is not known. */
void async_context_read(struct heap_reader *reader, const struct resumptions *resumptions,
                        ThreadID thread, struct async_context *out);

/* For when the heap cannot be read. It still cuts off the frames that are no callers. */
void async_context_unknown(const struct resumptions *resumptions, struct async_context *out);

/* Inserts the callers into a stack, as docs/recording-format.md says. Returns the new depth. */
uint32_t async_context_splice(const struct async_context *context,
                              const struct resumptions *resumptions,
                              struct frame frames[MAX_WALK_FRAMES], uint32_t depth);

#endif
