/*
 * From .NET 11 on, an async method may have no state machine. At an await, the runtime saves its
 * variables in a Continuation, whose class has no name, and which tells its method by an address.
 */
#ifndef CORSCOPE_AGENT_COLLECTORS_MEMORY_HEAP_CONTINUATIONS_H
#define CORSCOPE_AGENT_COLLECTORS_MEMORY_HEAP_CONTINUATIONS_H

#include "agent/core/clr.h"
#include "shared/base/buffer.h"

struct continuation {
    uintptr_t address; /* of its await; zero if it is one of the runtime's own */
    ClassID base;
    uint32_t state_offset;
    uint32_t next_offset;
};

/* Before the collection, on the agent's thread. */
void continuations_start(void);

/* The class Continuation, if this is one that the runtime has derived from it. Otherwise zero. */
ClassID continuations_class_of(ClassID type);

struct continuation continuation_read(ObjectID object);

/* Adds nothing for a helper or a thunk, which only passes a result on. */
void continuation_name_method(const struct continuation *continuation, struct buffer *out);

#endif
