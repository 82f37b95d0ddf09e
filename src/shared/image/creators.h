/*
 * Which method a lambda, a closure or a state machine was written in, where neither its name nor an
 * attribute says so. The answer is in the IL, so these need metadata_open_image().
 */
#ifndef CORSCOPE_SHARED_IMAGE_CREATORS_H
#define CORSCOPE_SHARED_IMAGE_CREATORS_H

#include "shared/image/members.h"

/*
 * Each returns a token, or zero. The creator may itself be a method that the compiler made, and
 * recursive code has several. `skipped` is NULL, or those not to return, with a zero at the end.
 */

/* For a closure or a state machine of F# or Visual Basic. */
uint32_t creator_of_type(const struct metadata *metadata, uint32_t type, const uint32_t *skipped);

/* For a lambda of Visual Basic, or an inner function that F# has made a method of its module. */
uint32_t creator_of_method(const struct metadata *metadata, uint32_t method,
                           const uint32_t *skipped);

/* The type that the method creates, if there is just one that `is_wanted`. */
uint32_t creation_of(const struct metadata *metadata, uint32_t method,
                     bool (*is_wanted)(const struct metadata *metadata, uint32_t type));

#endif
