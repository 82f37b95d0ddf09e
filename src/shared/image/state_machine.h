/*
 * Recognises state machines: the types into which compilers move the bodies of async methods and
 * iterators.
 */
#ifndef CORSCOPE_SHARED_IMAGE_STATE_MACHINE_H
#define CORSCOPE_SHARED_IMAGE_STATE_MACHINE_H

#include "shared/image/generated.h"
#include "shared/image/members.h"

/* These work for C#, Visual Basic and F#. No type is both a state machine and a closure. */
bool type_is_state_machine(const struct metadata *metadata, uint32_t type);
bool type_is_closure(const struct metadata *metadata, uint32_t type);

/*
 * Each returns a token, or zero if there is none. For F#, the first two search the IL, so they need
 * metadata from metadata_open_image().
 */
uint32_t state_machine_of(const struct metadata *metadata, uint32_t method);
uint32_t state_machine_owner(const struct metadata *metadata, uint32_t machine);
uint32_t state_machine_step(const struct metadata *metadata, uint32_t machine);
uint32_t state_machine_find(const struct metadata *metadata, uint32_t machine,
                            enum generated_role role);

/* Returns the role and the source name of a field of any type, state machine or not. */
struct generated_field state_machine_field(const struct metadata *metadata, uint32_t field);

/* Whether the machine is that of an async method, and not of an iterator or an async iterator. */
bool state_machine_is_async(const struct metadata *metadata, uint32_t machine);

#endif
