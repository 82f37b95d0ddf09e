#include "agent/events/own_context.h"

#include "agent/core/heap_gate.h"
#include "agent/events/stack_queue.h"
#include "agent/events/symbols.h"

struct cached_context {
    ThreadID thread;
    struct resumptions resumptions;
    struct heap_reader reader;
    struct read_log log;
    struct own_context context;
};

_Static_assert(sizeof(struct cached_context) <= THREAD_PART_SIZE, "it must fit its part");

static bool still_holds(const struct cached_context *cached, const struct resumptions *resumptions)
{
    uint64_t route = cached->context.labels.route;
    return resumptions_are_same(&cached->resumptions, resumptions) &&
           read_log_still_holds(&cached->log) && (!route || id_cache_has(&symbol_table.ids, route));
}

/* Returns false if the last result still holds. */
static bool update(struct cached_context *cached, const struct resumptions *resumptions)
{
    uint64_t gate_state;
    if (!heap_gate_enter(&gate_state)) {
        cached->reader.gate_state = gate_state;
        async_context_unknown(resumptions, &cached->context.read);
        return true;
    }
    bool is_stale =
        heap_reader_renew(&cached->reader, gate_state) || !still_holds(cached, resumptions);
    if (is_stale) {
        cached->reader.log = &cached->log;
        cached->resumptions = *resumptions;
        cached->log.count = 0;
        cached->log.expiry = 0;
        async_context_read(&cached->reader, resumptions, cached->thread, &cached->context.read);
    }
    heap_gate_leave();
    return is_stale;
}

const struct own_context *own_context_read(struct per_thread *thread,
                                           const struct resumptions *resumptions, bool is_native)
{
    struct cached_context *cached =
        thread_part(thread, is_native ? PART_NATIVE_CONTEXT : PART_CONTEXT);
    struct own_context *context = &cached->context;
    const struct async_context *read = &context->read;
    if (!cached->thread && FAILED(CLR(GetCurrentThreadID, &cached->thread)))
        cached->thread = 0;
    if (!update(cached, resumptions))
        return context;
    /* One of the callers may turn out to be the method that serves requests. */
    if (!is_native && frame_roles_learn(read->callers, read->depth)) {
        cached->log.count = MAX_LOGGED_READS + 1;
        update(cached, resumptions);
    }
    context->callers_key =
        read->resumption ? stack_key_of(read->callers, read->depth) + 2 * (uint64_t)read->resumption
                         : 0;
    struct text route = {read->labels.route.units, read->labels.route.length};
    context->labels = (struct event_labels){symbol_of_text(SYMBOL_TEXT, route), read->labels.ids};
    return context;
}
