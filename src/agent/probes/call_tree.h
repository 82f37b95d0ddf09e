/*
 * The trees of traced calls, one for each thread and client. Both the runtime's hooks and IL probes
 * write to them.
 *
 * Tracing a call takes no lock and no atomic operation, so the agent cannot tell when the last call
 * has left a tree. The trees therefore stay mapped for the life of the process, and only their
 * pages are given back. Each client's trees have a generation number that is never used again.
 * Hooks and probes carry that number, and do nothing once their client has left.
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
    /* Deeper calls, and calls in a nearly full tree, become children of a NAME_TRUNCATED node. */
    MAX_PATH_DEPTH = 4096,
    NAME_TRUNCATED = 0,
};

/* A state machine's step adds time, but does not count as a call. See also first_step.h. */
enum call_kind { CALL_WHOLE, CALL_STEP, CALL_FIRST_STEP };
enum { CALL_KIND_BITS = 2 };

/* The argument that a hook or a probe passes on entry. */
static inline uint64_t call_cookie(uint32_t generation, uint32_t name, enum call_kind kind)
{
    return (uint64_t)generation << 32 | name << CALL_KIND_BITS | kind;
}

/* IL probes call these. They see every exit, and pass the first function's result to the second. */
uint64_t call_probe_enter(uint64_t cookie);
uint64_t call_probe_leave(uint64_t ticket);

/* The hooks call these. An exception skips the leave hook, so `caller_sp` identifies the frame. */
void call_hook_enter(uint64_t cookie, uintptr_t caller_sp);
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
    struct {
        uintptr_t caller_sp;
        uint32_t node_before;
        bool is_whole;
    } open[MAX_TRACED_DEPTH];
};

/* The rest is for the agent's thread. This returns a new generation, or zero on failure. */
uint32_t call_trees_start(void);
void call_trees_stop(uint32_t generation);

/* The list also holds unused trees, whose `generation` is another. */
struct call_tree *call_trees_first(uint32_t generation);

/* Frees an orphaned tree for another thread, once the tree has been reported. */
void call_tree_recycle(uint32_t generation, struct call_tree *tree);

/* Returns how many calls no tree had room for, and resets that count. */
uint64_t call_trees_take_lost(uint32_t generation);

#endif
