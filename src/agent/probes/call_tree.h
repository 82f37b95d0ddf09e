/*
 * Each thread's tree of traced calls, which both the runtime's hooks and IL probes feed.
 *
 * A call costs no lock and no atomic operation, so nothing can tell when the last one has left.
 * The trees therefore stay mapped for good, and only their pages are given back. Whatever belongs
 * to an earlier session has another generation, and is ignored.
 */
#ifndef CORSCOPE_AGENT_PROBES_CALL_TREE_H
#define CORSCOPE_AGENT_PROBES_CALL_TREE_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

enum {
    MAX_TREE_NODES = 1 << 18,
    MAX_TRACED_DEPTH = 1 << 19,
    /* Calls that are deeper, or come when a tree is nearly full, hang under one marker. */
    MAX_PATH_DEPTH = 4096,
    NAME_TRUNCATED = 0,
};

/* A state machine's steps take time, but are no further calls; see first_step.h for the last. */
enum call_kind { CALL_WHOLE, CALL_STEP, CALL_FIRST_STEP };
enum { CALL_KIND_BITS = 2 };

/* What a hook or a probe is given. */
static inline uint64_t call_cookie(uint32_t generation, uint32_t name, enum call_kind kind)
{
    return (uint64_t)generation << 32 | name << CALL_KIND_BITS | kind;
}

/* For IL probes, which always leave. The second takes what the first returned. */
uint64_t call_probe_enter(uint64_t cookie);
uint64_t call_probe_leave(uint64_t ticket);

/* For the runtime's hooks, which an exception skips. `caller_sp` identifies the frame. */
void call_hook_enter(uint64_t cookie, uintptr_t caller_sp);
void call_hook_leave(uint64_t cookie, uintptr_t caller_sp);

/* Ends the calling thread's hooked calls whose frames lie wholly below this address. */
void call_hooks_unwind_to(uintptr_t sp);

/* The owner adds nodes and raises figures. The agent's thread reads them and keeps `reported`. */
struct call_node {
    uint32_t name;
    uint32_t parent;
    uint32_t first_child;
    uint32_t next_sibling;
    _Atomic uint64_t calls;
    _Atomic uint64_t ticks;
    _Atomic uint64_t switches; /* how often the hooks' own time is in `ticks` */
    struct {
        uint32_t node;
        uint64_t calls;
        uint64_t time;
    } reported;
};

struct call_tree {
    _Atomic enum { TREE_FREE, TREE_IN_USE, TREE_ORPHANED } state;
    struct call_tree *next;
    _Atomic uint32_t generation;
    pid_t tid;
    _Atomic uint32_t node_count;
    _Atomic uint32_t current;
    _Atomic uint64_t last_switch;
    uint32_t depth;
    _Alignas(4096) struct call_node nodes[MAX_TREE_NODES]; /* the first is the root */
    struct {
        uintptr_t caller_sp;
        uint32_t node_before;
        bool is_whole;
    } open[MAX_TRACED_DEPTH];
};

/* The rest is for the agent's thread. Returns the new generation, or zero. */
uint32_t call_trees_start(void);
void call_trees_stop(void);
struct call_tree *call_trees_first(void);

/* For one whose thread has ended, once it has been reported. */
void call_tree_recycle(struct call_tree *tree);

/* Calls that no tree had room for. */
uint64_t call_trees_take_lost(void);

#endif
