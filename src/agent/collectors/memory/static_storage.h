/*
 * Finds where the runtime stores a static field that its API will not give an address for: one of a
 * generic type, or a thread's on .NET 8. Other threads may be setting that storage up meanwhile, so
 * the kernel does all the reading. A read that fails gives zero.
 */
#ifndef CORSCOPE_AGENT_COLLECTORS_MEMORY_STATIC_STORAGE_H
#define CORSCOPE_AGENT_COLLECTORS_MEMORY_STATIC_STORAGE_H

#include "agent/core/clr.h"

#include <stdbool.h>

struct stored_field {
    uintptr_t description; /* the runtime's FieldDesc */
    ClassID type;
    uint32_t row; /* in the table of fields */
    uint32_t offset;
    bool is_of_thread;
    bool is_generic;
};

/* The module that the type is unloaded with. */
ModuleID static_storage_module(ClassID type);

/* Whether the API leaves such a field out on this runtime. */
bool static_storage_is_needed(const struct stored_field *field);

/* These return the object in the field, or zero. No object may move meanwhile. */
ObjectID static_storage_read(const struct stored_field *field);
ObjectID static_storage_read_of_thread(const struct stored_field *field, uintptr_t storage);

/* Returns what the previous function needs, or zero if the thread has no statics. */
uintptr_t static_storage_of_thread(ThreadID thread);

#endif
