/* The types into which the compiler moves the bodies of async methods and iterators. */
#ifndef CORSCOPE_IMAGE_STATE_MACHINE_H
#define CORSCOPE_IMAGE_STATE_MACHINE_H

#include "image/members.h"

#define BUILDER_FIELD "<>t__builder"

/* Each returns a token, or zero if there is none. */
uint32_t state_machine_of(const struct metadata *metadata, uint32_t method);
uint32_t state_machine_owner(const struct metadata *metadata, uint32_t machine);
uint32_t state_machine_step(const struct metadata *metadata, uint32_t machine);

/* Whether it serves one operation with one result, unlike an iterator of either kind. */
bool state_machine_is_async(const struct metadata *metadata, uint32_t machine);

#endif
