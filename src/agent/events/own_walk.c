#include "agent/events/own_walk.h"

#include "agent/async/chain.h"
#include "agent/core/heap_gate.h"
#include "agent/events/walker_pool.h"

enum { MAX_WALKERS = 256 };

struct walker {
    struct own_walk walk;
    uint32_t sp_count;
    uintptr_t sps[MAX_OWN_WALK_FRAMES];
    struct frame frames[MAX_OWN_WALK_FRAMES + 1];
    struct unwind_cache cache;
};

static struct walker_slot walkers[MAX_WALKERS];

static void note_sp(struct unwinder *unwinder, void *context)
{
    struct walker *walker = context;
    walker->sps[walker->sp_count++] = unwinder->registers[REGISTER_SP];
}

static void find_resumptions(struct walker *walker, uint32_t frames)
{
    struct unwinder start = {0};
    machine_read_own_registers(start.registers);
    walker->sp_count = 0;
    uint32_t depth =
        walk_innermost(&start, &walker->cache, frames, walker->frames, note_sp, walker);
    resumptions_find_for_sure(
        (struct walked_stack){walker->frames, depth, walker->sps, walker->sp_count},
        &walker->walk.resumptions);
}

void own_walk_visit(uint32_t frames, void (*visit)(struct own_walk *walk, void *context),
                    void *context)
{
    struct walker_slot *slot =
        async_is_ready ? walker_pool_hold(walkers, MAX_WALKERS, sizeof(struct walker)) : NULL;
    if (!slot)
        return;
    struct walker *walker = slot->walker;
    if (walker)
        find_resumptions(walker, frames);
    uint64_t gate_state;
    for (bool again = walker; again && heap_gate_enter(&gate_state);) {
        struct own_walk *walk = &walker->walk;
        heap_reader_renew(&walk->reader, gate_state);
        walk->context.depth = 0;
        visit(walk, context);
        heap_gate_leave();
        /* One of the callers may turn out to be the method that serves requests. */
        again = frame_roles_learn(walk->context.callers, walk->context.depth);
    }
    slot->is_held = false;
}

ObjectID own_walk_served_request(struct own_walk *walk)
{
    const struct resumptions *resumptions = &walk->resumptions;
    return resumptions->count && resumptions->all[0].serves_requests
               ? chain_request_of(&walk->reader, &resumptions->all[0])
               : 0;
}

static void identify(struct own_walk *walk, void *identity)
{
    ThreadID thread;
    if (FAILED(CLR(GetCurrentThreadID, &thread)))
        thread = 0;
    async_context_read(&walk->reader, &walk->resumptions, thread, &walk->context);
    *(struct request_identity *)identity = request_identity_of(&walk->context);
}

struct request_identity own_walk_find_request(void)
{
    struct request_identity identity = {0};
    own_walk_visit(MAX_OWN_WALK_FRAMES, identify, &identity);
    return identity;
}

void own_walk_release(void)
{
    walker_pool_free(walkers, MAX_WALKERS, sizeof(struct walker));
}
