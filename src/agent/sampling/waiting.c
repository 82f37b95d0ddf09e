#include "agent/sampling/waiting.h"

#include "agent/core/heap_gate.h"
#include "agent/core/runtime_activity.h"
#include "agent/core/sandbox.h"
#include "agent/sampling/deferred_waits.h"
#include "agent/sampling/runtime_work.h"
#include "agent/symbols/catch_up.h"
#include "agent/symbols/labels.h"
#include "agent/symbols/stacks.h"
#include "shared/base/clock.h"
#include "shared/format/agent_protocol.h"
#include "shared/platform/os_process.h"
#include "shared/platform/os_thread.h"
#include "shared/platform/pages.h"

static struct walker {
    struct unwinder start;
    walk_observer *observe;
    void *context;
    uint32_t depth;
    uintptr_t page_address; /* zero if `page` holds nothing */
    uint8_t page[SMALLEST_PAGE_SIZE];
    struct unwind_cache cache;
    struct frame frames[MAX_WALK_FRAMES];
    uint32_t sp_count;
    uintptr_t sps[MAX_WALK_FRAMES];
    struct resumptions resumptions;
    struct async_context async;
} * walker;

static unsigned users;

/* The thread may exit and have its stack unmapped at any moment, so we read a copy. */
static bool copy_page(uintptr_t address)
{
    bool copied = sandbox_read(address, walker->page, sizeof(walker->page));
    walker->page_address = copied ? address : 0;
    return copied;
}

bool waiting_read(uintptr_t address, void *out, size_t size)
{
    for (uint8_t *to = out; size > 0;) {
        uintptr_t offset = address % SMALLEST_PAGE_SIZE;
        size_t part = size < SMALLEST_PAGE_SIZE - offset ? size : SMALLEST_PAGE_SIZE - offset;
        if (address == offset ||
            (address - offset != walker->page_address && !copy_page(address - offset)))
            return false;
        memcpy(to, walker->page + offset, part);
        to += part;
        address += part;
        size -= part;
    }
    return true;
}

const char *waiting_start(void)
{
    users++;
    if (!walker)
        walker = pages_reserve(sizeof(*walker));
    if (!walker)
        return "Waiting threads cannot be sampled: the process is out of memory.";
    return sandbox_check_waiting_threads();
}

void waiting_stop(void)
{
    if (--users)
        return;
    pages_release(walker, sizeof(*walker));
    walker = NULL;
}

static void note_sp(struct unwinder *unwinder, void *unused)
{
    (void)unused;
    walker->sps[walker->sp_count++] = unwinder->registers[REGISTER_SP];
}

static void walk(void)
{
    walker->page_address = 0;
    walker->sp_count = 0;
    walker->depth =
        walker->observe
            ? walk_from(&walker->start, NULL, walker->frames, walker->observe, walker->context)
            : walk_from(&walker->start, &walker->cache, walker->frames, note_sp, NULL);
}

const struct frame *waiting_walk(pid_t tid, uint64_t *cpu_time, walk_observer *observe,
                                 void *context)
{
    walker->observe = observe;
    walker->context = context;
    walker->start = (struct unwinder){
        .interrupted = true, .fp_unknown = true, .stack.read_foreign = waiting_read};
    *cpu_time = os_thread_cpu_ns(tid);
    uintptr_t *registers = walker->start.registers;
    if (!os_thread_read_position(tid, &registers[REGISTER_SP], &registers[REGISTER_PC]))
        return NULL;
    /* The thread may wake up and unload a library whose unwind tables we are reading. */
    libraries_hold_during(walk);
    return os_thread_cpu_ns(tid) == *cpu_time ? walker->frames : NULL;
}

/*
 * Another client's probes run in a second copy of the agent, whose threads are not the
 * application's. Threads inherit names, so ours proves nothing in a process of the same name.
 */
static bool is_agents_name(const char *comm)
{
    char process[THREAD_NAME_SIZE];
    return strcmp(comm, AGENT_THREAD_NAME) == 0 && os_thread_read_name(os_process_id(), process) &&
           strcmp(process, comm) != 0;
}

/* Reading a name costs as much as reading a stack, so we do it less often as the thread ages. */
static bool update_name(struct thread_listing thread, struct thread_observation *observation)
{
    const uint64_t longest_pause = NS_PER_S / 4;
    uint64_t now = now_ns();
    if (now < observation->next_naming)
        return true;
    char comm[THREAD_NAME_SIZE];
    if (!os_thread_read_name(thread.tid, comm))
        return false;
    observation->is_agents = is_agents_name(comm);
    if (!observation->is_agents)
        observation->thread = threads_define(thread.slot, comm);
    observation->has_run_since_naming = false;
    observation->first_time = observation->first_time ? observation->first_time : now;
    uint64_t age = now - observation->first_time;
    observation->next_naming = now + (age < longest_pause ? age : longest_pause);
    return true;
}

/* Returns zero, or the gate's state if a collection is under way. */
static uint64_t read_context(struct thread_listing thread)
{
    struct heap_reader reader = {.read_foreign = sandbox_read};
    struct walked_stack stack = {walker->frames, walker->depth, walker->sps, walker->sp_count};
    walker->resumptions = (struct resumptions){0};
    if (async_is_ready) {
        frame_roles_learn(walker->frames, walker->depth);
        resumptions_find(&reader, stack, &walker->resumptions);
    }
    async_context_unknown(&walker->resumptions, &walker->async);
    uint64_t gate_state;
    while (walker->resumptions.has_managed_frames) {
        if (!heap_gate_enter(&gate_state))
            return gate_state;
        async_context_read(&reader, &walker->resumptions, threads_managed_ids[thread.slot],
                           &walker->async);
        heap_gate_leave();
        if (!frame_roles_learn(walker->async.callers, walker->async.depth))
            break;
    }
    return 0;
}

static void defer_stack(struct thread_listing thread, uint64_t time, uint64_t gate_state)
{
    struct sample sample = {.time = time,
                            .thread_slot = thread.slot,
                            .depth = walker->depth,
                            .deferred_at = gate_state,
                            .roles_version = frame_roles_version,
                            .activity = ACTIVITY_BLOCKED,
                            .resumptions = walker->resumptions};
    if (heap_gate_phase_of(gate_state) == GATE_CLOSED &&
        os_thread_read_name(thread.tid, sample.comm))
        deferred_waits_add(&sample, walker->frames);
}

/* Leaves the node zero if the thread is running. */
static void observe_stack(struct thread_listing thread, struct thread_observation *observation,
                          bool may_defer)
{
    uint64_t time = now_ns();
    observation->node = 0;
    if (!waiting_walk(thread.tid, &observation->cpu_time, NULL, NULL))
        return;
    observation->closed_gate = read_context(thread);
    const struct request_labels *labels = &walker->async.labels;
    bool has_context =
        walker->async.resumption || labels->route.length || trace_ids_are_set(labels->ids);
    if ((has_context || observation->closed_gate) &&
        os_thread_cpu_ns(thread.tid) != observation->cpu_time)
        return;
    if (may_defer && observation->closed_gate)
        defer_stack(thread, time, observation->closed_gate);
    uint32_t depth =
        async_context_splice(&walker->async, &walker->resumptions, walker->frames, walker->depth);
    depth = runtime_work_mark(walker->frames, depth, ACTIVITY_BLOCKED, "");
    observation->node = stacks_intern(walker->frames, depth, time);
    observation->labels = labels_intern_request(labels);
    observation->request = request_identity_of(&walker->async);
}

void waiting_observe(struct thread_listing thread, struct thread_observation *observation,
                     bool may_defer)
{
    enum { MAX_WALKS = 4 };
    uint64_t cpu_time = os_thread_cpu_ns(thread.tid);
    bool stands_still = observation->kind == SEEN_WAITING && cpu_time == observation->cpu_time;
    observation->has_run_since_naming |= !stands_still;
    /* A thread that has ended has no clock. */
    if (!cpu_time)
        observation->next_naming = 0;
    if ((observation->has_run_since_naming && !update_name(thread, observation)) ||
        observation->is_agents) {
        observation->kind = SEEN_GONE;
        return;
    }
    if (stands_still && (!observation->closed_gate || observation->closed_gate == heap_gate.state))
        return;
    /*
     * If a walk passed through code that we only then found, it had to guess. We walk again, since
     * we may reuse this stack for hours.
     */
    uint64_t finds = UINT64_MAX;
    for (int walks = 0; walks < MAX_WALKS && finds != catch_up_finds(); walks++) {
        finds = catch_up_finds();
        observe_stack(thread, observation, may_defer);
    }
    observation->kind = observation->node ? SEEN_WAITING : SEEN_RUNNING;
}
