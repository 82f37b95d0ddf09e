#include "agent/probes/call_tree.h"

#include "agent/async/async_context.h"
#include "agent/core/callback_guard.h"
#include "agent/core/client.h"
#include "machine.h"
#include "shared/platform/os_thread.h"
#include "shared/platform/pages.h"

#include <errno.h>
#include <pthread.h>

enum { MAX_NODES_IN_ALL = 1 << 20, KEPT_FOR_TRUNCATED = 1 << 15 };

#define LOAD(variable) atomic_load_explicit(&(variable), memory_order_relaxed)
#define STORE(variable, value) atomic_store_explicit(&(variable), value, memory_order_relaxed)
#define ADD(variable, value) STORE(variable, LOAD(variable) + (value))

/* Stands for `caller_sp` in a probed call, which always reports its own exit. */
#define PROBED UINTPTR_MAX

/* The trees of one client. The next client in the same slot reuses the key and the mappings. */
static struct slot {
    _Alignas(64) _Atomic uint32_t generation; /* zero while the slot is free */
    pthread_key_t key;
    bool has_key;
    struct call_tree *_Atomic first;
    struct traced_methods *_Atomic traced;
    _Alignas(64) atomic_uint nodes_in_all;
    _Atomic uint64_t lost;
} slots[MAX_CLIENTS];

static inline struct slot *slot_of(uint32_t generation)
{
    return &slots[generation % MAX_CLIENTS];
}

static void orphan(void *tree)
{
    ((struct call_tree *)tree)->state = TREE_ORPHANED;
}

static struct call_tree *take_tree(struct slot *slot)
{
    for (struct call_tree *tree = slot->first; tree; tree = tree->next) {
        __typeof__(+tree->state) free = TREE_FREE;
        if (atomic_compare_exchange_strong(&tree->state, &free, TREE_IN_USE))
            return tree;
    }
    struct call_tree *tree = pages_reserve(sizeof(*tree));
    if (tree) {
        tree->state = TREE_IN_USE;
        tree->next = slot->first;
        while (!atomic_compare_exchange_weak(&slot->first, &tree->next, tree))
            continue;
    }
    return tree;
}

static __attribute__((noinline)) struct call_tree *prepare_tree(struct call_tree *tree,
                                                                uint32_t now)
{
    int saved_errno = errno;
    struct slot *slot = slot_of(now);
    if (!tree && (tree = take_tree(slot)) && pthread_setspecific(slot->key, tree) != 0) {
        tree->state = TREE_FREE;
        tree = NULL;
    }
    if (tree) {
        tree->tid = os_thread_id();
        tree->nodes[0] = (struct call_node){0};
        tree->node_count = 1;
        tree->current = tree->depth = 0;
        tree->generation = now;
    } else {
        slot->lost++;
    }
    errno = saved_errno;
    return tree;
}

/* The time since the last switch belongs to the node that is being left. */
static inline void switch_to(struct call_tree *tree, uint32_t node)
{
    uint64_t now = machine_ticks();
    uint64_t last = LOAD(tree->last_switch);
    struct call_node *left = &tree->nodes[LOAD(tree->current)];
    STORE(tree->last_switch, now);
    ADD(left->ticks, now > last ? now - last : 0);
    ADD(left->switches, 1);
    STORE(tree->current, node);
}

/* Moves the child to the front, where enter() looks first. Returns zero if there is no room. */
static __attribute__((noinline)) uint32_t find_or_add(struct call_tree *tree, uint32_t parent,
                                                      uint32_t name, uint32_t room)
{
    struct slot *slot = slot_of(LOAD(tree->generation));
    struct call_node *nodes = tree->nodes;
    uint32_t *link = &nodes[parent].first_child;
    while (*link && nodes[*link].name != name)
        link = &nodes[*link].next_sibling;
    uint32_t node = *link;
    if (node) {
        *link = nodes[node].next_sibling;
    } else if ((node = LOAD(tree->node_count)) < room &&
               (slot->nodes_in_all < MAX_NODES_IN_ALL || room == MAX_TREE_NODES)) {
        slot->nodes_in_all++;
        nodes[node] = (struct call_node){.name = name, .parent = parent};
        tree->node_count = node + 1;
    } else {
        return 0;
    }
    nodes[node].next_sibling = nodes[parent].first_child;
    nodes[parent].first_child = node;
    return node;
}

static __attribute__((noinline)) uint32_t find_node(struct call_tree *tree, uint32_t parent,
                                                    uint32_t name)
{
    uint32_t grandparent = tree->nodes[parent].parent;
    bool truncated = tree->depth >= MAX_PATH_DEPTH ||
                     (grandparent && tree->nodes[grandparent].name == NAME_TRUNCATED);
    uint32_t node =
        truncated ? 0 : find_or_add(tree, parent, name, MAX_TREE_NODES - KEPT_FOR_TRUNCATED);
    if (node)
        return node;
    uint32_t marker = find_or_add(tree, 0, NAME_TRUNCATED, MAX_TREE_NODES);
    return marker ? find_or_add(tree, marker, name, MAX_TREE_NODES) : 0;
}

/* Returns the node under which resumed work stands, given the names of its awaiters. */
static uint32_t add_awaiters(struct call_tree *tree, uint32_t node, const uint32_t *names,
                             uint32_t count)
{
    enum { ROOM = MAX_TREE_NODES - KEPT_FOR_TRUNCATED };
    if (!node && !count)
        return 0;
    node = find_or_add(tree, node, NAME_ASYNC_BEGIN, ROOM);
    while (node && count > 0)
        node = find_or_add(tree, node, names[--count], ROOM);
    node = node ? find_or_add(tree, node, NAME_ASYNC_END, ROOM) : 0;
    return node ? node : find_or_add(tree, 0, NAME_TRUNCATED, MAX_TREE_NODES);
}

/* Returns NULL unless we can read async callers for the tree's client. */
static struct traced_methods *methods_of(struct call_tree *tree)
{
    uint32_t generation = LOAD(tree->generation);
    struct slot *slot = slot_of(generation);
    return async_is_ready && slot->generation == generation ? slot->traced : NULL;
}

static inline bool is_in_work(const struct call_tree *tree, uint32_t depth)
{
    return depth && tree->open[depth - 1].is_work;
}

/* `machine` is zero unless the call is a later step of an async method. */
static void find_parent(struct call_tree *tree, uintptr_t machine, enum call_kind kind,
                        uint32_t *parent)
{
    struct awaiter_finder *finder = &tree->finder;
    struct traced_methods *traced = methods_of(tree);
    enum async_role role = kind == CALL_STRUCT_STEP ? ASYNC_STRUCT_MACHINE : ASYNC_CLASS_MACHINE;
    struct open_work *work = is_in_work(tree, tree->depth) ? &tree->work[tree->depth - 1] : NULL;
    uint32_t below = work ? tree->open[tree->depth - 1].node_before : *parent;
    if (traced && machine && awaiters_of_machine(finder, traced, machine, role)) {
        *parent = add_awaiters(tree, below, finder->names, finder->count);
    } else if (traced && work) {
        awaiters_of_work(finder, traced, &work->resumed);
        *parent = work->parent = add_awaiters(tree, below, finder->names, finder->count);
    }
}

static __attribute__((noinline)) uint32_t
parent_after_resuming(struct call_tree *tree, uintptr_t machine, enum call_kind kind)
{
    uint32_t parent = LOAD(tree->current);
    /* No method is to be charged for the search, and the root's time is never reported. */
    if (parent)
        switch_to(tree, 0);
    IN_SESSION(find_parent(tree, machine, kind, &parent));
    return parent;
}

static inline uint32_t parent_of_call(struct call_tree *tree, uintptr_t machine,
                                      enum call_kind kind)
{
    uint32_t depth = tree->depth;
    if (!machine && !is_in_work(tree, depth))
        return LOAD(tree->current);
    if (!machine && work_has_same_awaiters(&tree->work[depth - 1].resumed))
        return tree->work[depth - 1].parent;
    return parent_after_resuming(tree, machine, kind);
}

static inline void leave_to_depth(struct call_tree *tree, uint32_t depth)
{
    if (depth < tree->depth) {
        switch_to(tree, tree->open[depth].node_before);
        tree->depth = depth;
    }
}

static inline void leave_frames_up_to(struct call_tree *tree, uintptr_t sp)
{
    uint32_t depth = tree->depth;
    while (depth > 0 && tree->open[depth - 1].caller_sp <= sp)
        depth--;
    leave_to_depth(tree, depth);
}

static inline struct call_tree *tree_to_enter(uint32_t now)
{
    struct slot *slot = slot_of(now);
    if (now != LOAD(slot->generation))
        return NULL;
    struct call_tree *tree = pthread_getspecific(slot->key);
    return tree && LOAD(tree->generation) == now ? tree : prepare_tree(tree, now);
}

static inline __attribute__((always_inline)) uint64_t enter(uint64_t cookie, uintptr_t caller_sp,
                                                            uintptr_t first_argument)
{
    uint32_t now = (uint32_t)(cookie >> 32);
    struct call_tree *tree = tree_to_enter(now);
    if (!tree)
        return 0;
    if (caller_sp != PROBED)
        leave_frames_up_to(tree, caller_sp);

    uint32_t name = (uint32_t)cookie >> CALL_KIND_BITS;
    enum call_kind kind = cookie % (1 << CALL_KIND_BITS) & ~(unsigned)CALL_IS_FIRST;
    bool is_first = cookie & CALL_IS_FIRST;
    uint32_t current = LOAD(tree->current);
    uint32_t depth = tree->depth;
    bool continues = kind != CALL_WHOLE && current && depth && tree->nodes[current].name == name &&
                     (kind == CALL_STEP || tree->open[depth - 1].is_whole);
    uint32_t node = current;
    if (!continues) {
        bool resumes = kind >= CALL_STRUCT_STEP && !is_first;
        uint32_t parent = parent_of_call(tree, resumes ? first_argument : 0, kind);
        node = tree->nodes[parent].first_child;
        if (!node || tree->nodes[node].name != name)
            node = find_node(tree, parent, name);
    }
    if (!node || depth == MAX_TRACED_DEPTH) {
        switch_to(tree, current);
        slot_of(now)->lost++;
        return 0;
    }
    tree->open[depth] = (struct open_call){caller_sp, current, kind == CALL_WHOLE, false};
    tree->depth = depth + 1;
    ADD(tree->nodes[node].calls, (kind == CALL_WHOLE || is_first) && !continues);
    switch_to(tree, node);
    return (uint64_t)now << 32 | depth;
}

static inline struct call_tree *tree_of(uint32_t wanted)
{
    struct slot *slot = slot_of(wanted);
    struct call_tree *tree =
        wanted && wanted == LOAD(slot->generation) ? pthread_getspecific(slot->key) : NULL;
    return tree && LOAD(tree->generation) == wanted ? tree : NULL;
}

uint64_t call_probe_enter(uint64_t cookie)
{
    return enter(cookie, PROBED, 0);
}

uint64_t call_probe_step(uint64_t cookie, uint64_t this_slot)
{
    return enter(cookie, PROBED, *(const uintptr_t *)(uintptr_t)this_slot);
}

/*
 * We look for the work's awaiters only once it makes a traced call. Its time until then goes to a
 * node that has none, so that a physical stack gives it to the completer and a logical one does
 * not.
 */
static uint64_t begin_work(struct call_tree *tree, uint64_t generation, struct resumed_work resumed)
{
    uint32_t depth = tree->depth;
    uint32_t current = LOAD(tree->current);
    if (depth >= MAX_PATH_DEPTH || !async_is_ready)
        return 0;
    tree->work[depth].resumed = resumed;
    tree->open[depth] = (struct open_call){PROBED, current, false, true};
    tree->depth = depth + 1;
    if (current && tree->nodes[current].name != NAME_ASYNC_END)
        switch_to(tree, add_awaiters(tree, current, NULL, 0));
    return generation << 32 | depth;
}

uint64_t call_probe_resume(uint64_t generation, uint64_t work_slot)
{
    struct call_tree *tree = tree_to_enter((uint32_t)generation);
    if (!tree)
        return 0;
    ObjectID work = *(const ObjectID *)(uintptr_t)work_slot;
    enum work_kind kind = work_kind_if_seen(&tree->finder, work);
    IN_SESSION_IF(kind == WORK_UNSEEN && methods_of(tree),
                  kind = work_kind_of(&tree->finder, work));
    /* A thread also runs a task by itself when it would otherwise wait for it. */
    if (kind <= WORK_OTHER || (kind == WORK_TASK && tree->depth))
        return 0;
    struct resumption frame = {.this_slot = work_slot, .role = ASYNC_TASK_RUNNER};
    return begin_work(tree, generation, (struct resumed_work){.kind = kind, .frame = frame});
}

/* The dispatcher has a catch block, so it has a frame pointer, which our own frame has saved. */
uint64_t call_probe_dispatch(uint64_t generation)
{
    enum { SAVED_SIZE = 2 * sizeof(uintptr_t) };
    const uintptr_t *own = __builtin_frame_address(0);
    struct resumption frame = {.sp = (uintptr_t)own + SAVED_SIZE,
                               .caller_sp = *own + SAVED_SIZE,
                               .address = (uintptr_t)__builtin_return_address(0),
                               .role = ASYNC_DISPATCHER};
    struct call_tree *tree = tree_to_enter((uint32_t)generation);
    return tree ? begin_work(tree, generation,
                             (struct resumed_work){.kind = WORK_DISPATCH, .frame = frame})
                : 0;
}

/* Most work makes no traced call and runs under none, and then we need not read the clock. */
uint64_t call_probe_end_work(uint64_t ticket)
{
    struct call_tree *tree = tree_of((uint32_t)(ticket >> 32));
    uint32_t depth = (uint32_t)ticket;
    if (tree && depth < tree->depth && tree->open[depth].node_before == LOAD(tree->current))
        tree->depth = depth;
    else if (tree)
        leave_to_depth(tree, depth);
    return 0;
}

uint64_t call_probe_leave(uint64_t ticket)
{
    struct call_tree *tree = tree_of((uint32_t)(ticket >> 32));
    if (tree)
        leave_to_depth(tree, (uint32_t)ticket);
    return 0;
}

void call_hook_enter(uint64_t cookie, uintptr_t caller_sp, uintptr_t first_argument)
{
    enter(cookie, caller_sp, first_argument);
}

void call_hook_leave(uint64_t cookie, uintptr_t caller_sp)
{
    struct call_tree *tree = tree_of((uint32_t)(cookie >> 32));
    if (tree)
        leave_frames_up_to(tree, caller_sp);
}

void call_hooks_unwind_to(uint32_t generation, uintptr_t sp)
{
    struct call_tree *tree = tree_of(generation);
    if (tree)
        leave_frames_up_to(tree, sp);
}

uint32_t call_trees_start(void)
{
    static uint32_t starts;
    uint32_t index = 0;
    while (index < MAX_CLIENTS && slots[index].generation)
        index++;
    if (index == MAX_CLIENTS)
        return 0;
    struct slot *slot = &slots[index];
    slot->has_key = slot->has_key || pthread_key_create(&slot->key, orphan) == 0;
    slot->nodes_in_all = 0;
    slot->lost = 0;
    slot->generation = slot->has_key ? ++starts * MAX_CLIENTS + index : 0;
    return slot->generation;
}

/* A call that is still under way then reads zeros, which are a valid empty tree. */
static void give_pages_back(struct call_tree *tree)
{
    tree->generation = 0;
    pages_discard(tree->nodes, sizeof(*tree) - offsetof(struct call_tree, nodes));
}

void call_tree_recycle(uint32_t generation, struct call_tree *tree)
{
    if (tree->generation == generation)
        slot_of(generation)->nodes_in_all -= tree->node_count - 1;
    give_pages_back(tree);
    tree->state = TREE_FREE;
}

void call_trees_set_methods(uint32_t generation, struct traced_methods *traced)
{
    slot_of(generation)->traced = traced;
}

void call_trees_stop(uint32_t generation)
{
    slot_of(generation)->traced = NULL;
    slot_of(generation)->generation = 0;
    for (struct call_tree *tree = call_trees_first(generation); tree; tree = tree->next) {
        if (tree->state == TREE_ORPHANED)
            call_tree_recycle(generation, tree);
        else
            give_pages_back(tree);
    }
}

struct call_tree *call_trees_first(uint32_t generation)
{
    return slot_of(generation)->first;
}

uint64_t call_trees_take_lost(uint32_t generation)
{
    return atomic_exchange(&slot_of(generation)->lost, 0);
}
