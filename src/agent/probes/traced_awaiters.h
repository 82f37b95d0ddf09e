/*
 * Finds the traced methods that await resumed work. Probes and hooks call these functions, so no
 * garbage collection can happen meanwhile. All but the inline ones need a session.
 */
#ifndef CORSCOPE_AGENT_PROBES_TRACED_AWAITERS_H
#define CORSCOPE_AGENT_PROBES_TRACED_AWAITERS_H

#include "agent/async/resumptions.h"
#include "agent/core/heap_gate.h"
#include "agent/unwind/walk.h"
#include "shared/base/idmap.h"

struct traced_methods;

enum work_kind {
    WORK_UNSEEN,
    WORK_OTHER, /* such as a cancellation callback, which its thread's frames really have called */
    WORK_BOX,
    WORK_CONTINUATION, /* of ContinueWith */
    WORK_TASK,
    WORK_DISPATCH, /* a list of runtime-async methods */
};

struct resumed_work {
    enum work_kind kind;
    struct resumption frame; /* its `this_slot` refers to the box or the task */
    /* The work has the awaiters that we found until this word changes, or its object moves. */
    struct logged_read link;
    uint64_t gate_state;
};

enum { CACHED_IDS = 512 };

struct cached_id {
    uintptr_t id;
    uint32_t value;
};

/* Each thread has its own, which starts as all zeros. */
struct awaiter_finder {
    struct heap_reader reader;
    struct cached_id kinds[CACHED_IDS]; /* by type */
    struct cached_id names_by_id[CACHED_IDS];
    uint32_t count;
    uint32_t names[MAX_ASYNC_CALLERS]; /* the result, innermost first */
    struct frame callers[MAX_ASYNC_CALLERS];
    struct read_log log;
};

static inline size_t cached_id_index(uintptr_t id)
{
    return hash_u64(id) % CACHED_IDS;
}

static inline enum work_kind work_kind_if_seen(const struct awaiter_finder *finder, ObjectID work)
{
    ClassID type = work ? *(const ClassID *)work : 0;
    const struct cached_id *cached = &finder->kinds[cached_id_index(type)];
    return !work ? WORK_OTHER : cached->id == type ? cached->value : WORK_UNSEEN;
}

enum work_kind work_kind_of(struct awaiter_finder *finder, ObjectID work);

static inline bool work_has_same_awaiters(const struct resumed_work *work)
{
    struct logged_read link = work->link;
    return work->gate_state == atomic_load_explicit(&heap_gate.state, memory_order_relaxed) &&
           (!link.address || *(const volatile uintptr_t *)link.address == link.value);
}

/* These two fill in the finder's result. */
void awaiters_of_work(struct awaiter_finder *finder, struct traced_methods *traced,
                      struct resumed_work *work);

/* `role` says which kind of machine it is. Returns false if the machine has never awaited. */
bool awaiters_of_machine(struct awaiter_finder *finder, struct traced_methods *traced,
                         uintptr_t machine, enum async_role role);

#endif
