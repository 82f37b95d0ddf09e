#include "cli/analysis/deadlocks.h"

#include "cli/support/memory.h"

static struct deadlock list_cycle(const struct recorded_process *process,
                                  const struct recorded_lock_owner *by_waiter, uint32_t member)
{
    uint32_t first = member;
    for (uint32_t id = by_waiter[member].owner; id != member; id = by_waiter[id].owner)
        first = process->threads[id - 1].tid < process->threads[first - 1].tid ? id : first;
    struct deadlock deadlock = {0};
    uint32_t id = first;
    do {
        arrput(deadlock.waits, by_waiter[id]);
        id = by_waiter[id].owner;
    } while (id != first);
    return deadlock;
}

struct deadlock *deadlocks_find(const struct recorded_process *process)
{
    size_t count = arrlenu(process->threads);
    struct recorded_lock_owner *by_waiter = xcalloc(count + 1, sizeof(*by_waiter));
    for (size_t i = 0; i < arrlenu(process->events.lock_owners); i++)
        by_waiter[process->events.lock_owners[i].waiter] = process->events.lock_owners[i];

    /*
     * A thread waits for at most one lock, so a walk that comes back to one of its own threads has
     * found a new cycle.
     */
    uint32_t *reached_from = xcalloc(count + 1, sizeof(*reached_from));
    struct deadlock *deadlocks = NULL;
    for (uint32_t start = 1; start <= count; start++) {
        uint32_t id = start;
        for (; id && !reached_from[id]; id = by_waiter[id].owner)
            reached_from[id] = start;
        if (id && reached_from[id] == start)
            arrput(deadlocks, list_cycle(process, by_waiter, id));
    }
    free(reached_from);
    free(by_waiter);
    return deadlocks;
}

void deadlocks_free(struct deadlock *deadlocks)
{
    for (size_t i = 0; i < arrlenu(deadlocks); i++)
        arrfree(deadlocks[i].waits);
    arrfree(deadlocks);
}
