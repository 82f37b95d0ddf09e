#include "cli/analysis/waits.h"

#include "cli/support/memory.h"

#define THREADING "System.Threading."

static const char *const primitives[][2] = {
    {THREADING "Monitor.Wait", "Monitor.Wait"},
    {THREADING "Condition.Wait", "Monitor.Wait"},
    {THREADING "Lock.Wait", "Monitor.Wait"},
    {THREADING "Lock.", "Lock"},
    {THREADING "Thread.Join", "Thread.Join"},
    {THREADING "ManualResetEventSlim.", "ManualResetEventSlim"},
    {THREADING "SemaphoreSlim.", "SemaphoreSlim"},
    {THREADING "ReaderWriterLockSlim.", "ReaderWriterLockSlim"},
    {THREADING "CountdownEvent.", "CountdownEvent"},
    {THREADING "Barrier.", "Barrier"},
    {THREADING "Tasks.Task.SpinThenBlockingWait", "Task"},
    {THREADING "Tasks.Task.InternalWait", "Task"},
    {THREADING "Tasks.Task.Wait", "Task"},
    {"System.Collections.Concurrent.BlockingCollection<", "BlockingCollection"},
    /* These frames appear between the others, and do not name a kind of wait. */
    {THREADING "Monitor.", NULL},
    {THREADING "WaitHandle.", NULL},
    {THREADING "ObjectHeader.", NULL},
};

/* Returns COUNT_OF(primitives) if the method belongs to none. */
static size_t primitive_of(const char *method)
{
    size_t i = 0;
    while (i < COUNT_OF(primitives) && !span_starts_with(span_of_string(method), primitives[i][0]))
        i++;
    return i;
}

bool is_task_wait(const char *method)
{
    size_t i = primitive_of(method);
    return i < COUNT_OF(primitives) && primitives[i][1] && strcmp(primitives[i][1], "Task") == 0;
}

static uint32_t caller_of(const struct event_reader *reader, uint32_t node)
{
    return reader->process->nodes[node - 1].parent;
}

/*
 * Walks up past the frames of synchronisation primitives, and returns the first other node. Sets
 * `kind` to the outermost primitive, if there is one.
 */
static uint32_t pass_primitives(const struct event_reader *reader, uint32_t node, const char **kind)
{
    for (; node; node = caller_of(reader, node)) {
        size_t i = primitive_of(event_reader_frame(reader, node));
        if (i == COUNT_OF(primitives))
            break;
        *kind = primitives[i][1] ? primitives[i][1] : *kind;
    }
    return node;
}

/* Since .NET 11 a Monitor waits inside a Lock, and the stack may have no frame of the Monitor's. */
static const char *lock_kind(const struct event_reader *reader,
                             const struct recorded_aggregate *aggregate)
{
    struct span leaf = span_of_string(event_reader_frame(reader, aggregate->node));
    if (!span_starts_with(leaf, THREADING "Lock."))
        return "Monitor";
    if (aggregate->subject)
        return strcmp(events_name(reader->events, aggregate->subject), THREADING "Lock") == 0
                   ? "Lock"
                   : "Monitor";
    return strtoul(reader->process->runtime_version, NULL, 10) < FIRST_WITH_MANAGED_MONITORS
               ? "Lock"
               : "Monitor or Lock";
}

const char *wait_kind(const struct event_reader *reader, const struct recorded_aggregate *aggregate)
{
    const char *kind = "wait handle";
    if (aggregate->kind == AGGREGATE_CONTENTION)
        return lock_kind(reader, aggregate);
    pass_primitives(reader, aggregate->node, &kind);
    return kind;
}

const char *wait_site(const struct event_reader *reader, uint32_t node)
{
    const char *kind = NULL;
    uint32_t caller = pass_primitives(reader, node, &kind);
    return event_reader_site(reader, caller ? caller : node);
}

static bool is_in_pool(const struct event_reader *reader, uint32_t node)
{
    while (node && !span_starts_with(span_of_string(event_reader_frame(reader, node)),
                                     THREADING "PortableThreadPool.WorkerThread."))
        node = caller_of(reader, node);
    return node;
}

struct lifetime {
    uint64_t start;
    uint64_t end;
};

static struct lifetime *find_lifetimes(const struct recorded_process *process)
{
    struct lifetime *lifetimes = xcalloc(arrlenu(process->threads) + 1, sizeof(*lifetimes));
    for (size_t id = 0; id <= arrlenu(process->threads); id++)
        lifetimes[id] = (struct lifetime){process->first.time, process->last.time};
    for (size_t i = 0; i < arrlenu(process->events.aggregates); i++) {
        const struct recorded_aggregate *aggregate = &process->events.aggregates[i];
        if (aggregate->kind == AGGREGATE_THREAD_START)
            lifetimes[aggregate->thread].start = aggregate->time;
        else if (aggregate->kind == AGGREGATE_THREAD_END)
            lifetimes[aggregate->thread].end = aggregate->time;
    }
    return lifetimes;
}

/*
 * Identifies a thread and the method in which it waits. It uses the method's name, because each
 * compiled tier of a method has a different stack node.
 */
static uint64_t place_of(const struct event_reader *reader,
                         const struct recorded_aggregate *aggregate)
{
    const char *site = wait_site(reader, aggregate->node);
    return hash_bytes(aggregate->thread, site, strcspn(site, "(")) | 1;
}

static bool may_be_idle(const struct event_reader *reader,
                        const struct recorded_aggregate *aggregate)
{
    return aggregate->kind == AGGREGATE_WAIT && !is_in_pool(reader, aggregate->node) &&
           strcmp(wait_kind(reader, aggregate), "ReaderWriterLockSlim") != 0;
}

void idle_places_find(struct idle_places *idle, const struct event_reader *reader)
{
    const struct recorded_aggregate *aggregates = reader->events->aggregates;
    struct lifetime *lifetimes = find_lifetimes(reader->process);
    struct idmap time_by_place = {0};
    struct idmap place_by_stack = {0};
    for (size_t i = 0; i < arrlenu(aggregates); i++) {
        if (!may_be_idle(reader, &aggregates[i]))
            continue;
        uint64_t place = place_of(reader, &aggregates[i]);
        /*
         * Many short waits for a semaphore are contention, and only one long wait is idling. So for
         * a semaphore we take the longest wait instead of the sum.
         */
        bool at_semaphore = strcmp(wait_kind(reader, &aggregates[i]), "SemaphoreSlim") == 0;
        uint64_t time = idmap_get(&time_by_place, place);
        time = !at_semaphore                  ? time + aggregates[i].amount
               : aggregates[i].largest > time ? aggregates[i].largest
                                              : time;
        must(!time || idmap_put(&time_by_place, place, time));
        must(idmap_put(&place_by_stack, idmap_pair(aggregates[i].thread + 1, aggregates[i].node),
                       place));
    }
    *idle = (struct idle_places){0};
    for (size_t i = 0; i < arrlenu(aggregates); i++) {
        uint64_t stack = idmap_pair(aggregates[i].thread + 1, aggregates[i].node);
        struct lifetime lifetime = lifetimes[aggregates[i].thread];
        uint64_t time = idmap_get(&time_by_place, idmap_get(&place_by_stack, stack));
        if (time && lifetime.start + 2 * time > lifetime.end)
            must(idmap_put(&idle->places, stack, true));
    }
    idmap_free(&time_by_place);
    idmap_free(&place_by_stack);
    free(lifetimes);
}

bool idle_places_have(const struct idle_places *idle, const struct recorded_aggregate *aggregate)
{
    return aggregate->kind == AGGREGATE_WAIT &&
           idmap_get(&idle->places, idmap_pair(aggregate->thread + 1, aggregate->node));
}

void idle_places_free(struct idle_places *idle)
{
    idmap_free(&idle->places);
}
