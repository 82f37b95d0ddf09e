/* The private classes and fields that lead from a task down to what it waits for. Signal-safe. */
#ifndef CORSCOPE_AGENT_ASYNC_AWAIT_RULES_H
#define CORSCOPE_AGENT_ASYNC_AWAIT_RULES_H

#include "agent/async/type_facts.h"

/* A task that completes when others do. */
enum combinator {
    COMBINATOR_ANY = 1,
    COMBINATOR_WITHOUT_LIST, /* Task.WhenAll without results, and Task.Run or Unwrap */
};

/* What a suspended machine is doing if none of its awaiters has a pending task. */
enum idle_machine {
    IDLE_UNKNOWN,
    IDLE_YIELDS,
    IDLE_RUNS, /* F# leaves the state and the awaiters as they were, while the machine runs */
};

/* Bits of Task.m_stateFlags. */
enum {
    TASK_IS_PROMISE = 0x400,
    TASK_STARTED = 0x10000,
    TASK_DELEGATE_INVOKED = 0x20000,
    TASK_COMPLETED = 0x1600000, /* any one of these */
    TASK_WAITS_FOR_ACTIVATION = 0x2000000,
};

/* False for what is no task. */
static inline bool task_has_completed(struct heap_reader *reader, ObjectID task)
{
    return field_int(reader, task, FIELD_TASK_FLAGS) & TASK_COMPLETED;
}

/* Works out a fact without the cache. The type must be genuine. */
uint32_t await_rules_apply(ClassID type, enum type_fact fact);

#endif
