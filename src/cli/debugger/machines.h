/*
 * The state machines of async calls, in C#, Visual Basic and F#.
 *
 * A Debug build of F# makes none. Its task is a chain of closures, one for each stretch between two
 * awaits, which a machine of FSharp.Core's runs. Here that machine stands for the call.
 */
#ifndef CORSCOPE_CLI_DEBUGGER_MACHINES_H
#define CORSCOPE_CLI_DEBUGGER_MACHINES_H

#include "cli/debugger/frames.h"

/*
 * A machine that is a class is its own identity. A struct is copied into its task at the first
 * await, so that task is; until then only its place on the stack can tell which task that will be.
 */
struct machine {
    uint64_t identity;
    uint64_t task;
    uint64_t task_field; /* its address, in a struct that has no identity yet */
    bool is_suspended;   /* in F#, which does not note that it has resumed: it has ever been */
};

/* Of the call that the frame at `index` belongs to. All zeros if there is none. */
struct machine machine_of(const struct frame *frames, size_t index);

/* As `is_suspended`, for an identity. */
bool machine_is_suspended(uint64_t identity);

struct awaiter {
    uint64_t identity;
    const struct assembly *assembly; /* NULL if no async method of the user's awaits the task */
    uint32_t type;                   /* its machine, or one of its closures */
};

struct awaiter machine_awaiting(uint64_t task);

/* These take the type that has a frame's method. */
bool type_is_fsharp_machine(const struct metadata *metadata, uint32_t type);
bool type_is_task_closure(const struct metadata *metadata, uint32_t type);

/* The methods of the task closures in a module that are named after `stem`, as an stb_ds array. */
uint32_t *task_closures_named(const struct metadata *metadata, struct span stem);

#endif
