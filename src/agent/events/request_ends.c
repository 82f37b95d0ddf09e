#include "agent/events/request_ends.h"

#include "agent/async/async_context.h"
#include "agent/async/chain.h"
#include "agent/core/heap_gate.h"
#include "agent/events/walker_pool.h"

/* About 25 frames lie between Kestrel's and ours. */
enum { EVENT_REQUEST_STOP = 4, MAX_FRAMES = 40, MAX_WALKERS = 64 };

struct walker {
    struct heap_reader reader;
    uint32_t sp_count;
    uintptr_t sps[MAX_FRAMES];
    struct frame frames[MAX_FRAMES + 1];
    struct unwind_cache cache;
};

atomic_bool request_ends_are_on;
atomic_uint request_ends_seen;

static struct walker_slot walkers[MAX_WALKERS];

static void note_sp(struct unwinder *unwinder, void *context)
{
    struct walker *walker = context;
    walker->sps[walker->sp_count++] = unwinder->registers[REGISTER_SP];
}

static void find_resumptions(struct walker *walker, struct resumptions *out)
{
    struct unwinder start = {0};
    machine_read_own_registers(start.registers);
    walker->sp_count = 0;
    uint32_t depth =
        walk_innermost(&start, &walker->cache, MAX_FRAMES, walker->frames, note_sp, walker);
    resumptions_find_for_sure(
        (struct walked_stack){walker->frames, depth, walker->sps, walker->sp_count}, out);
}

/* Reading a request's labels makes its route known. */
static void note_route(struct walker *walker)
{
    struct resumptions resumptions;
    find_resumptions(walker, &resumptions);
    uint64_t gate_state;
    if (!resumptions.count || !resumptions.all[0].serves_requests || !heap_gate_enter(&gate_state))
        return;
    heap_reader_renew(&walker->reader, gate_state);
    struct request_labels labels;
    request_labels_read(&walker->reader, chain_request_of(&walker->reader, &resumptions.all[0]),
                        (struct async_locals){0}, &labels);
    heap_gate_leave();
}

void request_ends_take_event(uint32_t id)
{
    if (id != EVENT_REQUEST_STOP || !request_ends_are_on)
        return;
    request_ends_seen++;
    struct walker_slot *slot = walker_pool_hold(walkers, MAX_WALKERS, sizeof(struct walker));
    if (!slot)
        return;
    if (slot->walker)
        note_route(slot->walker);
    slot->is_held = false;
}

void request_ends_release(void)
{
    walker_pool_free(walkers, MAX_WALKERS, sizeof(struct walker));
}
