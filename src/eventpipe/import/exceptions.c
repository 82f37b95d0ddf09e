/* A handler's event does not say which exception it is for, so each thread keeps those in flight.
 */
#include "eventpipe/import/imported.h"

#include "support/memory.h"

enum { MESSAGES_A_SITE = 5 };

static void add_message(const struct reading *reading, struct recorded_tally thrown)
{
    struct imported *into = reading->into;
    uint64_t site = idmap_pair(thrown.subject + 1, thrown.node);
    uint64_t count = idmap_get(&into->message_counts, site);
    if (count == MESSAGES_A_SITE)
        return;
    size_t before = arrlenu(into->process.events.tallies);
    thrown.kind = TALLY_MESSAGE;
    thrown.detail = 0;
    thrown.other = imported_name(into, payload_text(reading->payload, "ExceptionMessage"));
    if (thrown.other)
        imported_add(into, thrown);
    if (arrlenu(into->process.events.tallies) > before)
        must(idmap_put(&into->message_counts, site, count + 1));
}

static void put_in_flight(struct imported_thread *thread, struct recorded_tally thrown)
{
    /* Those that another replaced, or that the runtime caught, sink to the bottom. */
    if (arrlenu(thread->thrown) == MAX_NESTED_EXCEPTIONS)
        arrdel(thread->thrown, 0);
    arrput(thread->thrown, thrown);
}

static void take_throw(const struct reading *reading)
{
    enum { IS_RETHROWN = 4 };
    struct imported_thread *thread = reading->thread;
    struct recorded_tally tally = tally_of(reading, TALLY_THROW);
    tally.node = imported_node(reading);
    tally.subject = imported_type_name(reading, "ExceptionType");
    tally.detail = (payload_integer(reading->payload, "ExceptionFlags") & IS_RETHROWN) != 0;
    imported_add(reading->into, tally);
    add_message(reading, tally);
    put_in_flight(thread, tally);
}

/*
 * From .NET 9, `throw;` has no event. It shows as a handler that starts although nothing was thrown
 * in the catch block that is running. It is given that block's start, and the first throw's stack.
 */
static void notice_rethrow(const struct reading *reading)
{
    struct imported_thread *thread = reading->thread;
    if (!arrlenu(thread->blocks))
        return;
    struct running_block block = arrlast(thread->blocks);
    if (block.tally.kind != TALLY_CATCH_BLOCK ||
        (arrlenu(thread->thrown) && arrlast(thread->thrown).time >= block.tally.time))
        return;
    (void)arrpop(thread->blocks);
    struct recorded_tally tally = tally_of(reading, TALLY_THROW);
    tally.time = block.tally.time;
    tally.node = block.tally.node;
    tally.subject = block.tally.subject;
    tally.detail = 1;
    imported_add(reading->into, tally);
    put_in_flight(thread, tally);
}

static void begin_block(const struct reading *reading, enum tally_kind kind)
{
    struct imported_thread *thread = reading->thread;
    notice_rethrow(reading);
    if (!arrlenu(thread->thrown))
        return;
    struct recorded_tally thrown = arrlast(thread->thrown);
    struct recorded_tally tally = tally_of(reading, kind);
    tally.node = thrown.node;
    tally.subject = thrown.subject;
    tally.other = imported_own_name(
        reading->into, method_in_signature(payload_text(reading->payload, "MethodName")));
    if (kind == TALLY_CATCH_BLOCK) {
        struct recorded_tally caught = tally;
        caught.kind = TALLY_CATCH;
        caught.duration = tally.time - thrown.time;
        imported_add(reading->into, caught);
        (void)arrpop(thread->thrown);
    } else {
        imported_add(reading->into, tally);
    }
    /* It has been counted now, since one that throws never tells of its end. */
    tally.count = 0;
    if (arrlenu(thread->blocks) == MAX_NESTED_EXCEPTIONS)
        arrdel(thread->blocks, 0);
    arrput(thread->blocks, ((struct running_block){tally, arrlenu(thread->thrown)}));
}

static void end_block(const struct reading *reading, enum tally_kind kind)
{
    struct imported_thread *thread = reading->thread;
    while (arrlenu(thread->blocks)) {
        struct running_block block = arrpop(thread->blocks);
        if (block.tally.kind != kind)
            continue;
        block.tally.duration = reading->event->time - block.tally.time;
        imported_add(reading->into, block.tally);
        /* What a filter throws is dropped. */
        if (kind == TALLY_FILTER && arrlenu(thread->thrown) > block.thrown_before)
            arrsetlen(thread->thrown, block.thrown_before);
        return;
    }
}

bool import_exceptions(const struct reading *reading)
{
    static const enum tally_kind kinds[] = {TALLY_CATCH_BLOCK, TALLY_FINALLY_BLOCK, TALLY_FILTER};
    uint32_t id = reading->event->type->id;
    if (id == EVENT_EXCEPTION_THROWN)
        take_throw(reading);
    else if (id >= EVENT_CATCH_START && id <= EVENT_FILTER_STOP)
        (id % 2 == EVENT_CATCH_START % 2 ? begin_block
                                         : end_block)(reading, kinds[(id - EVENT_CATCH_START) / 2]);
    return id == EVENT_EXCEPTION_THROWN;
}

static struct span name_of(const struct recorded_process *process, uint32_t node)
{
    const char *name = node ? process->code[process->nodes[node - 1].code - 1].name : NULL;
    return span_of_string(name ? name : "");
}

/* Leaves out the runtime's dispatcher, and finds the rethrows of awaits. Names may come last. */
void exceptions_finish(struct imported *into)
{
    const struct recorded_process *process = &into->process;
    for (size_t i = 0; i < arrlenu(process->events.tallies); i++) {
        struct recorded_tally *tally = &process->events.tallies[i];
        if (tally->kind < TALLY_THROW || tally->kind > TALLY_CATCH_BLOCK)
            continue;
        while (span_starts_with(name_of(process, tally->node), "System.Runtime.EH."))
            tally->node = process->nodes[tally->node - 1].parent;
        if (tally->kind == TALLY_THROW &&
            span_is(name_of(process, tally->node),
                    "System.Runtime.ExceptionServices.ExceptionDispatchInfo.Throw"))
            tally->detail = 1;
    }
}
