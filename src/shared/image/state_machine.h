/* The types into which the compiler moves the bodies of async methods and iterators. */
#ifndef CORSCOPE_SHARED_IMAGE_STATE_MACHINE_H
#define CORSCOPE_SHARED_IMAGE_STATE_MACHINE_H

#include "shared/image/generated.h"
#include "shared/image/members.h"

/* In any of C#, Visual Basic and F#. No type is both. */
bool type_is_state_machine(const struct metadata *metadata, uint32_t type);
bool type_is_closure(const struct metadata *metadata, uint32_t type);

/* Each returns a token, or zero if there is none. For F#, the first two need the IL. */
uint32_t state_machine_of(const struct metadata *metadata, uint32_t method);
uint32_t state_machine_owner(const struct metadata *metadata, uint32_t machine);
uint32_t state_machine_step(const struct metadata *metadata, uint32_t machine);
uint32_t state_machine_find(const struct metadata *metadata, uint32_t machine,
                            enum generated_role role);

/* What a field of any type is for, and its name in the source. */
struct generated_field state_machine_field(const struct metadata *metadata, uint32_t field);

/* Whether it serves one operation with one result, unlike an iterator of either kind. */
bool state_machine_is_async(const struct metadata *metadata, uint32_t machine);

#endif
