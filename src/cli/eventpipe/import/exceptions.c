/*
 * Imports exceptions. A handler's event does not say which exception it handles, so we keep a stack
 * of the exceptions in flight on each thread.
 */
#include "cli/eventpipe/import/imported.h"

#include "cli/support/memory.h"

enum { MESSAGES_A_SITE = 5 };

static void add_message(const struct import_context *context, struct recorded_aggregate thrown)
{
    struct imported *into = context->into;
    uint64_t site = idmap_pair(thrown.subject + 1, thrown.node);
    uint64_t count = idmap_get(&into->message_counts, site);
    if (count == MESSAGES_A_SITE)
        return;
    size_t before = arrlenu(into->process.events.aggregates);
    thrown.kind = AGGREGATE_MESSAGE;
    thrown.detail = 0;
    thrown.other = imported_name(into, payload_text(context->payload, "ExceptionMessage"));
    if (thrown.other)
        imported_add(into, thrown);
    if (arrlenu(into->process.events.aggregates) > before)
        must(idmap_put(&into->message_counts, site, count + 1));
}

static void put_in_flight(struct imported_thread *thread, struct exception_in_flight thrown)
{
    /*
     * We get no event when another exception replaces one or the runtime catches it. Such entries
     * sink to the bottom, so we drop from there.
     */
    if (arrlenu(thread->thrown) == MAX_NESTED_EXCEPTIONS)
        arrdel(thread->thrown, 0);
    arrput(thread->thrown, thrown);
}

static void take_throw(const struct import_context *context)
{
    enum { IS_RETHROWN = 4 };
    struct imported_thread *thread = context->thread;
    struct recorded_aggregate aggregate = aggregate_of(context, AGGREGATE_THROW);
    aggregate.node = imported_node(context);
    aggregate.subject = imported_type_name(context, "ExceptionType");
    aggregate.detail = (payload_integer(context->payload, "ExceptionFlags") & IS_RETHROWN) != 0;
    imported_add(context->into, aggregate);
    add_message(context, aggregate);
    put_in_flight(thread, (struct exception_in_flight){aggregate, context->event->stack});
}

/*
 * From .NET 9, `throw;` raises no event. We infer it when a handler starts although the running
 * catch block has thrown nothing. The rethrow gets that block's start time, and the original
 * throw's stack.
 */
static void notice_rethrow(const struct import_context *context)
{
    struct imported_thread *thread = context->thread;
    if (!arrlenu(thread->blocks))
        return;
    struct running_block block = arrlast(thread->blocks);
    if (block.aggregate.kind != AGGREGATE_CATCH_BLOCK ||
        (arrlenu(thread->thrown) && arrlast(thread->thrown).aggregate.time >= block.aggregate.time))
        return;
    (void)arrpop(thread->blocks);
    struct recorded_aggregate aggregate = aggregate_of(context, AGGREGATE_THROW);
    aggregate.time = block.aggregate.time;
    aggregate.node = block.aggregate.node;
    aggregate.subject = block.aggregate.subject;
    aggregate.detail = 1;
    imported_add(context->into, aggregate);
    put_in_flight(thread, (struct exception_in_flight){aggregate, NULL});
}

/* Whether the handler's callers are also the throw's outer frames, as far as both stacks reach. */
static bool is_on_the_way_from(const struct event_stack *handler, const struct event_stack *thrown)
{
    size_t callers = handler->depth - 1;
    for (size_t skipped = 1; skipped <= thrown->depth; skipped++) {
        size_t left = thrown->depth - skipped;
        size_t common = left < callers ? left : callers;
        if ((left == callers || (common && thrown->is_cut)) &&
            memcmp(handler->addresses + 1, thrown->addresses + skipped,
                   common * sizeof(uint64_t)) == 0)
            return true;
    }
    return false;
}

/*
 * .NET 8 raises no event for the end of a filter that throws. We infer it when a handler starts
 * with no filter among its callers. That handler is for the exception that was being filtered.
 */
static void notice_failed_filters(const struct import_context *context)
{
    struct imported_thread *thread = context->thread;
    const struct event_stack *handler = context->event->stack;
    for (size_t i = 0; i < arrlenu(thread->blocks); i++) {
        struct running_block *block = &thread->blocks[i];
        size_t filtered = block->thrown_before;
        if (block->aggregate.kind != AGGREGATE_FILTER || filtered >= arrlenu(thread->thrown))
            continue;
        const struct event_stack *thrown = thread->thrown[filtered - 1].stack;
        bool has_stacks = handler && handler->depth && thrown;
        if (has_stacks && is_on_the_way_from(handler, thrown)) {
            block->aggregate.amount = context->event->time - block->aggregate.time;
            imported_add(context->into, block->aggregate);
            arrsetlen(thread->thrown, filtered);
            arrsetlen(thread->blocks, i);
        } else if ((!has_stacks || thrown->is_cut) && !block->is_in_doubt) {
            block->is_in_doubt = true;
            context->into->filters_in_doubt++;
        }
    }
}

static void begin_block(const struct import_context *context, enum aggregate_kind kind)
{
    struct imported_thread *thread = context->thread;
    notice_failed_filters(context);
    notice_rethrow(context);
    if (!arrlenu(thread->thrown))
        return;
    struct recorded_aggregate thrown = arrlast(thread->thrown).aggregate;
    struct recorded_aggregate aggregate = aggregate_of(context, kind);
    aggregate.node = thrown.node;
    aggregate.subject = thrown.subject;
    aggregate.other = imported_own_name(
        context->into, method_in_signature(payload_text(context->payload, "MethodName")));
    if (kind == AGGREGATE_CATCH_BLOCK) {
        struct recorded_aggregate caught = aggregate;
        caught.kind = AGGREGATE_CATCH;
        caught.amount = aggregate.time - thrown.time;
        imported_add(context->into, caught);
        (void)arrpop(thread->thrown);
    } else {
        imported_add(context->into, aggregate);
    }
    /*
     * We have counted the block at its start, since one that throws reports no end. Its end adds
     * only time.
     */
    aggregate.count = 0;
    if (arrlenu(thread->blocks) == MAX_NESTED_EXCEPTIONS)
        arrdel(thread->blocks, 0);
    arrput(thread->blocks, ((struct running_block){aggregate, arrlenu(thread->thrown), false}));
}

static void end_block(const struct import_context *context, enum aggregate_kind kind)
{
    struct imported_thread *thread = context->thread;
    while (arrlenu(thread->blocks)) {
        struct running_block block = arrpop(thread->blocks);
        if (block.aggregate.kind != kind)
            continue;
        block.aggregate.amount = context->event->time - block.aggregate.time;
        imported_add(context->into, block.aggregate);
        context->into->filters_in_doubt -= block.is_in_doubt;
        /* The runtime discards any exception that a filter throws. */
        if (kind == AGGREGATE_FILTER && arrlenu(thread->thrown) > block.thrown_before)
            arrsetlen(thread->thrown, block.thrown_before);
        return;
    }
}

bool import_exceptions(const struct import_context *context)
{
    static const enum aggregate_kind kinds[] = {AGGREGATE_CATCH_BLOCK, AGGREGATE_FINALLY_BLOCK,
                                                AGGREGATE_FILTER};
    uint32_t id = context->event->type->id;
    if (id == EVENT_EXCEPTION_THROWN)
        take_throw(context);
    else if (id >= EVENT_CATCH_START && id <= EVENT_FILTER_STOP)
        (id % 2 == EVENT_CATCH_START % 2 ? begin_block
                                         : end_block)(context, kinds[(id - EVENT_CATCH_START) / 2]);
    return id == EVENT_EXCEPTION_THROWN;
}

/*
 * Removes the runtime's dispatch frames from stacks, and marks the rethrows of awaits. This runs at
 * the end, since the trace may name its methods only then.
 */
void exceptions_finish(struct imported *into)
{
    const struct recorded_process *process = &into->process;
    if (into->filters_in_doubt)
        arrput(into->process.notes,
               xstrdup(
                   "Some exception filters threw, and without whole stacks the trace does not tell "
                   "which exception the next catch took. It is counted for the filter's own."));
    for (size_t i = 0; i < arrlenu(process->events.aggregates); i++) {
        struct recorded_aggregate *aggregate = &process->events.aggregates[i];
        if (aggregate->kind < AGGREGATE_THROW || aggregate->kind > AGGREGATE_CATCH_BLOCK)
            continue;
        while (span_starts_with(imported_frame(into, aggregate->node), "System.Runtime.EH."))
            aggregate->node = process->nodes[aggregate->node - 1].parent;
        if (aggregate->kind == AGGREGATE_THROW &&
            span_is(imported_frame(into, aggregate->node),
                    "System.Runtime.ExceptionServices.ExceptionDispatchInfo.Throw"))
            aggregate->detail = 1;
    }
}
