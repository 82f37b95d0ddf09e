/* The names of the framework's private classes and fields that we read. Signal-safe. */
#ifndef CORSCOPE_AGENT_ASYNC_FIELD_RULES_H
#define CORSCOPE_AGENT_ASYNC_FIELD_RULES_H

#include "agent/async/type_facts.h"
#include "shared/image/metadata.h"

/* Works out a fact without the cache. The type must be genuine. */
uint32_t field_rules_apply(ClassID type, enum type_fact fact);

/* Returns the type of the state machine that a box holds, or zero if the type is not a box. */
ClassID box_machine_type(ClassID box);

/* Whether the core library has the fields that every chain needs, where we expect them. */
bool field_rules_fit(const struct metadata *core_library);

#endif
