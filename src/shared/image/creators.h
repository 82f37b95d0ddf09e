/*
 * Finds the method in which a lambda, a closure or a state machine was written, where neither its
 * name nor an attribute says so. These functions search the IL, so the caller must have opened the
 * metadata with metadata_open_image().
 */
#ifndef CORSCOPE_SHARED_IMAGE_CREATORS_H
#define CORSCOPE_SHARED_IMAGE_CREATORS_H

#include "shared/image/members.h"

/*
 * Each function returns a token, or zero if it finds none. The creator may itself be a generated
 * method, and recursive code has several creators. `skipped` is NULL, or a zero-terminated list of
 * methods that must not be returned.
 */

/* For a closure or a state machine of F# or Visual Basic. */
uint32_t creator_of_type(const struct metadata *metadata, uint32_t type, const uint32_t *skipped);

/* For a Visual Basic lambda, or an inner function that F# compiled to a method of its module. */
uint32_t creator_of_method(const struct metadata *metadata, uint32_t method,
                           const uint32_t *skipped);

/* Returns the type that the method creates, if `is_wanted` accepts exactly one such type. */
uint32_t creation_of(const struct metadata *metadata, uint32_t method,
                     bool (*is_wanted)(const struct metadata *metadata, uint32_t type));

#endif
