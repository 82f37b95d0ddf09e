/*
 * The trees of traced calls, one for each thread and client. Both the runtime's hooks and IL probes
 * write to them.
 *
 * Tracing a call takes no lock and no atomic operation, so the agent cannot tell when the last call
 * has left a tree. The trees therefore stay mapped for the life of the process, and only their
 * pages are given back. Each client's trees have a generation number that is never used again.
 * Hooks and probes carry that number, and do nothing once their client has left.
 *
 * A path of the tree is a stack as docs/recording-format.md has it. Where async work resumes, the
 * path has the traced methods that await the work, between NAME_ASYNC_BEGIN and NAME_ASYNC_END.
 */
#ifndef CORSCOPE_AGENT_PROBES_CALL_TREE_H
#define CORSCOPE_AGENT_PROBES_CALL_TREE_H

#include "agent/probes/traced_awaiters.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

enum {
    MAX_TREE_NODES = 1 << 18,
    MAX_TRACED_DEPTH = 1 << 19,
    /* Deeper calls, and calls in a nearly full tree, become children of a NAME_TRUNCATED node. */
    MAX_PATH_DEPTH = 4096,
    NAME_TRUNCATED = 0,
    NAME_ASYNC_BEGIN = 1 << 30,
    NAME_ASYNC_END,
};

/* A state machine's step adds time, but does not count as a call. See also first_step.h. */
enum call_kind {
    CALL_WHOLE = 0,
    CALL_STEP = 2,
    /* The steps of an async method, whose `this` leads to the methods that await it. */
    CALL_STRUCT_STEP = 4,
    CALL_CLASS_STEP = 6,
};

/* A probe adds this to the kind of an async method's first step. */
enum { CALL_IS_FIRST = 1, CALL_KIND_BITS = 3 };

/* The argument that a hook or a probe passes on entry. */
static inline uint64_t call_cookie(uint32_t generation, uint32_t name, enum call_kind kind)
{
    return (uint64_t)generation << 32 | name << CALL_KIND_BITS | kind;
}

/* IL probes call these. They see every exit, and pass the first function's result to the second. */
uint64_t call_probe_enter(uint64_t cookie);
uint64_t call_probe_leave(uint64_t ticket);

/* This enters a step of an async method. `this_slot` is the address of its `this`. */
uint64_t call_probe_step(uint64_t cookie, uint64_t this_slot);

/* The probes of resumers.h call one of the first two, and pass its result to the third. */
uint64_t call_probe_resume(uint64_t generation, uint64_t work_slot);
uint64_t call_probe_dispatch(uint64_t generation);
uint64_t call_probe_end_work(uint64_t ticket);

/* The hooks call these. An exception skips the leave hook, so `caller_sp` identifies the frame. */
void call_hook_enter(uint64_t cookie, uintptr_t caller_sp, uintptr_t first_argument);
void call_hook_leave(uint64_t cookie, uintptr_t caller_sp);

/* Ends the calling thread's hooked calls whose frames lie wholly below this address. */
void call_hooks_unwind_to(uint32_t generation, uintptr_t sp);

/* The tree's thread adds nodes and counts. The agent's thread reads them, and writes `reported`. */
struct call_node {
    uint32_t name;
    uint32_t parent;
    uint32_t first_child;
    uint32_t next_sibling;
    _Atomic uint64_t calls;
    _Atomic uint64_t ticks;
    _Atomic uint64_t switches; /* how many times `ticks` includes the cost of a hook */
    struct {
        uint32_t node;
        uint64_t calls;
        uint64_t time;
    } reported;
};

/* NOLINTNEXTLINE(*.Padding): the pages from `nodes` on are given back, and the first one stays. */
struct call_tree {
    _Atomic enum { TREE_FREE, TREE_IN_USE, TREE_ORPHANED } state; /* orphaned: its thread ended */
    struct call_tree *next;
    _Atomic uint32_t generation;
    pid_t tid;
    _Atomic uint32_t node_count;
    _Atomic uint32_t current;
    _Atomic uint64_t last_switch;
    uint32_t depth;
    _Alignas(4096) struct call_node nodes[MAX_TREE_NODES]; /* the first is the root */
    struct open_call {
        uintptr_t caller_sp;
        uint32_t node_before;
        bool is_whole;
        bool is_work; /* it is no call, but the entry of `work` that has the same index */
    } open[MAX_TRACED_DEPTH];
    struct open_work {
        struct resumed_work resumed;
        uint32_t parent; /* of the traced calls that it makes */
    } work[MAX_PATH_DEPTH];
    struct awaiter_finder finder;
};

/* The rest is for the agent's thread. This returns a new generation, or zero on failure. */
uint32_t call_trees_start(void);
void call_trees_stop(uint32_t generation);

/*
 * The trees have async callers while they have the methods. Callbacks may use these until they end.
 */
void call_trees_set_methods(uint32_t generation, struct traced_methods *traced);

/* The list also holds unused trees, whose `generation` is another. */
struct call_tree *call_trees_first(uint32_t generation);

/* Frees an orphaned tree for another thread, once the tree has been reported. */
void call_tree_recycle(uint32_t generation, struct call_tree *tree);

/* Returns how many calls no tree had room for, and resets that count. */
uint64_t call_trees_take_lost(uint32_t generation);

#endif
