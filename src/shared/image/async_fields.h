/* The framework's private fields that lead from a task to the methods that await it. */
#ifndef CORSCOPE_SHARED_IMAGE_ASYNC_FIELDS_H
#define CORSCOPE_SHARED_IMAGE_ASYNC_FIELDS_H

#include <stdint.h>

#define TASKS "System.Threading.Tasks"
#define COMPILER "System.Runtime.CompilerServices"
#define NESTED ""

/*
 * The runtime puts a struct's references first, in the order of their declaration. So in a
 * ManualResetValueTaskSourceCore, the state that goes with the continuation is the second word.
 */
enum { CONTINUATION_STATE = sizeof(uintptr_t) };

/* The start of the runtime's AsyncDispatcherInfo, which the dispatcher has in its frame. */
enum {
    INFO_OUTER = 0,
    INFO_NEXT = sizeof(uintptr_t),
    INFO_TASK = 2 * sizeof(uintptr_t),
    INFO_SIZE = 3 * sizeof(uintptr_t),
};

/*
 * Each row has what the field leads to, the namespace and name of its class, its own name, and an
 * offset within it. A class of NULL stands for any class that declares the field.
 */
#define ASYNC_FIELDS(ROW)                                                             \
    ROW(NEXT, TASKS, "Task", "m_continuationObject", 0),                              \
        ROW(NEXT, NESTED, "StateMachineBox", "_valueTaskSource", CONTINUATION_STATE), \
        ROW(NEXT, NESTED, NULL, "<>v__promiseOfValueOrEnd", CONTINUATION_STATE),      \
        ROW(NEXT, "System", "Delegate", "_target", 0),                                \
        ROW(NEXT, NESTED, "ContinuationWrapper", "_continuation", 0),                 \
        ROW(NEXT, TASKS, "AwaitTaskContinuation", "m_action", 0),                     \
        ROW(NEXT, TASKS, "ContinueWithTaskContinuation", "m_task", 0),                \
        ROW(NEXT, COMPILER, "RuntimeAsyncTaskContinuation", "RuntimeAsyncTask", 0),   \
        ROW(NEXT, COMPILER, "AsyncStateMachineDispatcher", "_inner", 0),              \
        ROW(MACHINE, NESTED, "AsyncStateMachineBox`1", "StateMachine", 0),            \
        ROW(MACHINE, NESTED, "StateMachineBox`1", "StateMachine", 0),                 \
        ROW(TASK_DELEGATE, TASKS, "Task", "m_action", 0),                             \
        ROW(ANTECEDENT, TASKS, NULL, "m_antecedent", 0),                              \
        ROW(LIST_ITEMS, "System.Collections.Generic", "List`1", "_items", 0),         \
        ROW(FIRST_CONTINUATION, NESTED, "RuntimeAsyncTask`1", "m_stateObject", 0)

#endif
