/*
 * Recognises, from metadata alone, the methods that matter to a chain of async callers: those that
 * can be suspended, and the framework's methods that resume them. Signal-safe.
 */
#ifndef CORSCOPE_SHARED_IMAGE_ASYNC_METHODS_H
#define CORSCOPE_SHARED_IMAGE_ASYNC_METHODS_H

#include "shared/image/generated.h"
#include "shared/image/members.h"

enum async_role {
    ASYNC_PLAIN = 1,
    /* A state machine's MoveNext. The machine is a class in a Debug build and in an iterator. */
    ASYNC_STRUCT_MACHINE,
    ASYNC_CLASS_MACHINE,
    ASYNC_RUNTIME_METHOD, /* since .NET 11, an async method that has no state machine */
    ASYNC_RESUMER,        /* it calls MoveNext for every step of a machine but the first */
    ASYNC_DISPATCHER,     /* it resumes a list of the runtime's async methods */
    ASYNC_TASK_RUNNER,    /* it runs a task's delegate, as for Task.Run or ContinueWith */
};

static inline bool async_role_is_machine(enum async_role role)
{
    return role == ASYNC_STRUCT_MACHINE || role == ASYNC_CLASS_MACHINE;
}

enum async_role async_role_of(const struct metadata *metadata, uint32_t method);

/* Whether a state machine calls this method to suspend or complete itself, as its last act. */
bool async_method_ends_step(const struct metadata *metadata, uint32_t method);

/* Whether this is the method of Kestrel that serves a connection's requests, or its machine. */
bool async_method_serves_requests(const struct metadata *metadata, uint32_t method);
bool async_machine_serves_requests(const struct metadata *metadata, uint32_t type);

/* Returns the token of an async state machine's field, or zero if the type is anything else. */
uint32_t async_machine_field(const struct metadata *metadata, uint32_t type,
                             enum generated_role role);

bool metadata_type_is_struct(const struct metadata *metadata, uint32_t type);

#endif
