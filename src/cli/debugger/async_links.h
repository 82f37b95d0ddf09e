/* Reads the fields of shared/image/async_fields.h in the stopped process. */
#ifndef CORSCOPE_CLI_DEBUGGER_ASYNC_LINKS_H
#define CORSCOPE_CLI_DEBUGGER_ASYNC_LINKS_H

#include "shared/values/value.h"

enum async_link {
    LINK_TO_NEXT, /* what the object resumes when it completes, or passes the call on to */
    LINK_TO_MACHINE,
    LINK_TO_TASK_DELEGATE,
    LINK_TO_ANTECEDENT,
    LINK_TO_LIST_ITEMS,
    LINK_TO_FIRST_CONTINUATION,
};

/* Returns false if the object is null, or is of no class that has such a field. */
bool async_link_find(uint64_t object, enum async_link link, struct value *field);

/* Returns the reference that the field holds, or zero. */
uint64_t async_link_follow(uint64_t object, enum async_link link);

#endif
