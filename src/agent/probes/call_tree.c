#include "agent/probes/call_tree.h"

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

static __attribute__((noinline)) uint32_t find_node(struct call_tree *tree, uint32_t name)
{
    uint32_t parent = LOAD(tree->current);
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

static inline uint64_t enter(uint64_t cookie, uintptr_t caller_sp)
{
    uint32_t now = (uint32_t)(cookie >> 32);
    struct slot *slot = slot_of(now);
    if (now != LOAD(slot->generation))
        return 0;
    struct call_tree *tree = pthread_getspecific(slot->key);
    if ((!tree || LOAD(tree->generation) != now) && !(tree = prepare_tree(tree, now)))
        return 0;
    if (caller_sp != PROBED)
        leave_frames_up_to(tree, caller_sp);

    uint32_t name = (uint32_t)cookie >> CALL_KIND_BITS;
    enum call_kind kind = cookie % (1 << CALL_KIND_BITS);
    uint32_t current = LOAD(tree->current);
    uint32_t depth = tree->depth;
    bool continues = kind != CALL_WHOLE && current && depth && tree->nodes[current].name == name &&
                     (kind == CALL_STEP || tree->open[depth - 1].is_whole);
    uint32_t node = tree->nodes[current].first_child;
    if (continues)
        node = current;
    else if (!node || tree->nodes[node].name != name)
        node = find_node(tree, name);
    if (!node || depth == MAX_TRACED_DEPTH) {
        slot->lost++;
        return 0;
    }
    tree->open[depth].caller_sp = caller_sp;
    tree->open[depth].node_before = current;
    tree->open[depth].is_whole = kind == CALL_WHOLE;
    tree->depth = depth + 1;
    ADD(tree->nodes[node].calls, kind != CALL_STEP && !continues);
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
    return enter(cookie, PROBED);
}

uint64_t call_probe_leave(uint64_t ticket)
{
    struct call_tree *tree = tree_of((uint32_t)(ticket >> 32));
    if (tree)
        leave_to_depth(tree, (uint32_t)ticket);
    return 0;
}

void call_hook_enter(uint64_t cookie, uintptr_t caller_sp)
{
    enter(cookie, caller_sp);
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
    pages_discard(tree->nodes, sizeof(tree->nodes) + sizeof(tree->open));
}

void call_tree_recycle(uint32_t generation, struct call_tree *tree)
{
    if (tree->generation == generation)
        slot_of(generation)->nodes_in_all -= tree->node_count - 1;
    give_pages_back(tree);
    tree->state = TREE_FREE;
}

void call_trees_stop(uint32_t generation)
{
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
