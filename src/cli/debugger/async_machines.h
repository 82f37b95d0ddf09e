/*
 * Finds the state machine of an async call in the stopped process, for C#, Visual Basic and F#.
 *
 * A Debug build of F# generates no state machine. Its task is a chain of closures, one for each
 * stretch between two awaits, and a general machine in FSharp.Core runs them. We use that machine
 * to identify the call.
 */
#ifndef CORSCOPE_CLI_DEBUGGER_ASYNC_MACHINES_H
#define CORSCOPE_CLI_DEBUGGER_ASYNC_MACHINES_H

#include "cli/debugger/frames.h"

/*
 * `identity` is the address of an object that identifies the call. If the machine is a class, that
 * is the machine itself. If it is a struct, that is the task into which the first await copies it.
 * Before that await there is no task yet, so we note where on the stack its reference will be
 * stored.
 */
struct machine {
    uint64_t identity;
    uint64_t task;
    uint64_t task_field; /* the address of the task field, in a struct that has no identity yet */
    bool is_suspended;   /* F# does not record resuming, so there: has ever suspended */
};

/* Returns the machine of the call that the frame at `index` belongs to, or all zeros. */
struct machine machine_of(const struct frame *frames, size_t index);

/* Returns `is_suspended` for the machine with this identity. */
bool machine_is_suspended(uint64_t identity);

/*
 * For the general machine of a Debug build of F#: the user's closure that it will run next. For any
 * other machine, the result is all zeros.
 */
struct value machine_next_closure(struct value machine);

/* Returns the token of a closure's Invoke method, or zero. */
uint32_t closure_body(const struct metadata *metadata, uint32_t type);

/* These take the type that declares a frame's method. */
bool type_is_fsharp_machine(const struct metadata *metadata, uint32_t type);
bool type_is_task_closure(const struct metadata *metadata, uint32_t type);

/*
 * Returns an stb_ds array of the Invoke methods of a module's task closures that are named after
 * `stem`.
 */
uint32_t *task_closures_named(const struct metadata *metadata, struct span stem);

#endif
