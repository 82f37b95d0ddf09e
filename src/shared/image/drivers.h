/*
 * Recognises the classes of any ADO.NET driver from metadata alone, by the class of
 * System.Data.Common that each derives from. Signal-safe.
 */
#ifndef CORSCOPE_SHARED_IMAGE_DRIVERS_H
#define CORSCOPE_SHARED_IMAGE_DRIVERS_H

#include "shared/image/members.h"

enum driver_role {
    DRIVER_NONE,
    DRIVER_COMMAND,
    DRIVER_READER,
    DRIVER_BATCH, /* or a transaction, which also sends statements but has no text */
    DRIVER_CONNECTION,
};

/* Takes a TypeDef or a TypeRef. It follows base classes only within this assembly. */
enum driver_role driver_role_of_type(const struct metadata *metadata, uint32_t type);

/* A state machine or a closure counts as part of the class that it is nested in. */
enum driver_role driver_role_of_method(const struct metadata *metadata, uint32_t method);

/* Returns the string field that a command's CommandText property reads, or zero. */
uint32_t driver_command_text_field(const struct metadata *metadata, uint32_t type);

/* Whether this is one of the methods with which an application executes a command. */
bool driver_method_executes(const struct metadata *metadata, uint32_t method);

/* Returns the TypeDef or TypeRef of a field's class, or zero if its type is anything else. */
uint32_t metadata_field_class(const struct metadata *metadata, uint32_t field);

#endif
