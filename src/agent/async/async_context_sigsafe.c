#include "agent/async/async_context.h"

#include "agent/async/chain.h"

atomic_bool async_is_ready;
struct async_counts async_counts;

void async_context_read(struct heap_reader *reader, const struct resumptions *resumptions,
                        ThreadID thread, struct async_context *out)
{
    struct chain chain = {.reader = reader, .callers = out->callers};
    out->resumption = 0;
    for (uint32_t i = 0; i < resumptions->count && !out->resumption; i++) {
        if (chain_follow(&chain, &resumptions->all[i]))
            out->resumption = i + 1;
    }
    out->depth = chain.depth;
    request_labels_read(reader, chain.request,
                        async_locals_of(reader, thread, resumptions->count > 0), &out->labels);
    /* A pooled box may already serve another request while its last method is still returning. */
    if (chain.request && out->labels.is_detached && out->depth) {
        out->callers[0] = (struct frame){&marker_code[CODE_CALLER_UNKNOWN], 0};
        out->depth = 1;
    }
    atomic_fetch_add_explicit(out->labels.is_detached ? &async_counts.detached
                                                      : &async_counts.others,
                              1, memory_order_relaxed);
}

void async_context_unknown(const struct resumptions *resumptions, struct async_context *out)
{
    out->resumption = out->depth = 0;
    request_labels_clear(&out->labels);
    if (!resumptions->count || resumptions->all[resumptions->count - 1].role == ASYNC_TASK_RUNNER)
        return;
    out->resumption = 1;
    if (!resumptions->all[0].serves_requests)
        out->callers[out->depth++] = (struct frame){&marker_code[CODE_CALLER_UNKNOWN], 0};
}

uint32_t async_context_splice(const struct async_context *context,
                              const struct resumptions *resumptions,
                              struct frame frames[MAX_WALK_FRAMES], uint32_t depth)
{
    if (!context->resumption)
        return depth;
    uint32_t own = resumptions->frame_counts[context->resumption - 1];
    uint32_t added = context->depth + 2;
    for (uint32_t i = depth; i > own; i--)
        frames[i - 1 + added] = frames[i - 1];
    frames[own] = (struct frame){&marker_code[CODE_ASYNC_END], 0};
    memcpy(&frames[own + 1], context->callers, context->depth * sizeof(*frames));
    frames[own + added - 1] = (struct frame){&marker_code[CODE_ASYNC_BEGIN], 0};
    return depth + added;
}
