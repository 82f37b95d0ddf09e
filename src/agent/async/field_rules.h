/* The names of the framework's private classes and fields that we read. Signal-safe. */
#ifndef CORSCOPE_AGENT_ASYNC_FIELD_RULES_H
#define CORSCOPE_AGENT_ASYNC_FIELD_RULES_H

#include "agent/async/class_layout.h"

/* Works out a fact without the cache. The type must be genuine. */
uint32_t field_rules_apply(ClassID type, enum type_fact fact);

/* Returns the type of the state machine that a box holds, or zero if the type is not a box. */
ClassID box_machine_type(ClassID box);

/* Describes the state machine that a box holds, or else the type itself. */
struct class machine_class_of(ClassID type);

/*
 * Turns the offset of that machine's field into one in an object of the type. Returns zero for a
 * box that only refers to its machine.
 */
uint32_t machine_offset_in(ClassID type, const struct class *machine, uint32_t offset);

/* Whether the core library has the fields that every chain needs, where we expect them. */
bool field_rules_fit(const struct metadata *core_library);

#endif
