#include "agent/async/async_context.h"

#include "agent/async/chain.h"
#include "agent/async/running_objects.h"

atomic_bool async_is_ready;
struct async_counts async_counts;

/*
 * Running work does not always hold its callers back. It may have been resumed on another thread,
 * or its caller may have stopped waiting. The request can then end as we read its labels, and the
 * connection's next one begin. A chain that has completed never leads there again.
 */
static bool still_leads_to_request(struct chain chain, const struct resumption *from)
{
    struct read_log *log = chain.reader->log;
    struct chain again = {.reader = chain.reader, .callers = chain.callers};
    chain.reader->log = NULL;
    chain_follow(&again, from);
    chain.reader->log = log;
    return again.request == chain.request && again.depth == chain.depth;
}

static void drop_callers(struct async_context *out)
{
    out->callers[0] = (struct frame){&marker_code[CODE_CALLER_UNKNOWN], 0};
    out->depth = 1;
}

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
    struct async_locals locals = async_locals_of(reader, thread, resumptions->count > 0);
    request_labels_read(reader, chain.request, locals, &out->labels);
    const struct resumption *from = out->depth ? &resumptions->all[out->resumption - 1] : NULL;
    if (from && (running_machine_may_be_reused(reader, from) ||
                 (chain.request && !still_leads_to_request(chain, from)))) {
        drop_callers(out);
        request_labels_read(reader, 0, locals, &out->labels);
    } else if (from && chain.request && out->labels.is_detached) {
        /* The callers are those of another request than the one that started the work. */
        drop_callers(out);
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

struct request_identity request_identity_of(const struct async_context *context)
{
    const struct request_labels *labels = &context->labels;
    if (!request_keys_are_wanted)
        return (struct request_identity){0};
    uint64_t key = labels->key ? labels->key : trace_ids_request_span(labels->ids);
    if (!key && context->resumption && !labels->route.length)
        key = KEY_OF_NO_REQUEST;
    /* An activity's name is added when it starts, if there is room for another. */
    uint32_t route = labels->route.length && !labels->lacks_endpoint
                         ? known_routes_position(&labels->route, labels->key)
                         : 0;
    return (struct request_identity){key, labels->request, route, labels->is_detached};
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
