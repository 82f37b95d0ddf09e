/*
 * Finds the fields of the framework's objects by name, and caches their offsets by type. An object
 * has such a field only if it is of the right class, so a lookup is also a check of its type.
 *
 * On a miss we ask the runtime with GetClassIDInfo2 and GetClassLayout. Its source marks both as
 * callable asynchronously: they take no lock, allocate nothing, and use no state of the thread.
 * Signal-safe.
 */
#ifndef CORSCOPE_AGENT_ASYNC_TYPE_FACTS_H
#define CORSCOPE_AGENT_ASYNC_TYPE_FACTS_H

#include "agent/async/method_table.h"

#include <stdatomic.h>

enum { MAX_AWAITER_FIELDS = 8 };

/* field_rules_sigsafe.c says which class has each field, and under which name. */
enum type_fact {
    FIELD_NEXT, /* what the object resumes when it completes, or passes the call on to */
    FIELD_MACHINE,
    FIELD_STATE, /* of a state machine, or of the one that a box holds as a struct */
    FIELD_BUILDER,
    FIELD_TASK_DELEGATE,
    FIELD_ANTECEDENT,
    FIELD_LIST_ITEMS,
    FIELD_FIRST_CONTINUATION,
    FIELD_NEXT_CONTINUATION,
    FIELD_RESUME_INFO,

    FIELD_ENDPOINT,
    FIELD_HTTP_METHOD,
    FIELD_HOST_CONTEXT,
    FIELD_ACTIVITY_FEATURE,
    FIELD_ACTIVITY,
    FIELD_REQUEST_HEADERS,
    FIELD_TRACE_PARENT,
    FIELD_CONNECTION,
    FIELD_CONNECTION_ID,
    FIELD_QUIC_STREAM,
    FIELD_REQUEST_NUMBER,
    FIELD_STATUS,
    FIELD_EXCEPTION,
    FIELD_HTTP_CONTEXT,
    FIELD_START_TIME,
    FIELD_ITEMS,
    FIELD_ROUTE_PATTERN,
    FIELD_DISPLAY_NAME,
    FIELD_TEMPLATE,
    FIELD_REQUIRED_VALUES,
    FIELD_ROUTE_VALUES,
    FIELD_HELD_CONTEXT,
    FIELD_FEATURES,

    FIELD_NATIVE_THREAD,
    FIELD_EXECUTION_CONTEXT,
    FIELD_LOCAL_VALUES,
    FIELD_FIRST_PAIR,
    FIELD_PAIRS,
    FIELD_ENTRIES,
    FIELD_TRACE_ID,
    FIELD_SPAN_ID,
    FIELD_PARENT,
    FIELD_OPERATION_NAME,
    FIELD_DURATION,

    /* These are 0 or 1. */
    FACT_IS_STRING,
    FACT_SERVES_REQUESTS, /* for a box, as async_machine_serves_requests() */
    FACT_IS_COLLECTIBLE,

    /* The key of this one is an address in a dispatcher's code, rather than a type. */
    FACT_DISPATCHER_DEPTH,

    /* From here on, the rules are in await_rules_sigsafe.c. */
    FIELD_TASK_FLAGS,
    FIELD_TASK_STATE,
    FIELD_AWAITED, /* what the object waits for: the reverse of FIELD_NEXT */
    FIELD_ALSO_AWAITED,
    FIELD_AWAITED_LIST,
    FIELD_REMAINING,
    FIELD_TIMER,
    FIELD_TIMER_START,
    FIELD_TIMER_DUE,
    FIELD_CALL, /* a command or an HTTP request, or a reader or a response that leads to one */
    FIELD_COMMAND_TEXT,
    FIELD_REQUEST_METHOD,
    FIELD_REQUEST_URI,
    FIELD_TEXT, /* of an HttpMethod or a Uri */
    FACT_IS_MYSQL,
    FACT_AWAIT_REASON,   /* an enum await_reason */
    FACT_COMBINATOR,     /* an enum combinator */
    FACT_IDLE_MACHINE,   /* an enum idle_machine */
    FIELD_FIRST_AWAITER, /* of a machine, as for FIELD_STATE; the others follow in order */
    FIELD_LAST_AWAITER = FIELD_FIRST_AWAITER + MAX_AWAITER_FIELDS - 1,
};

/* Returns zero if the type has no such field, or is no type at all. */
uint32_t type_fact(struct heap_reader *reader, ClassID type, enum type_fact fact);

/* Returns the address of the field, or zero if the object is null or has no such field. */
uintptr_t field_address(struct heap_reader *reader, ObjectID object, enum type_fact field);

/* The same, but returns the word that the field holds. */
uintptr_t field_word(struct heap_reader *reader, ObjectID object, enum type_fact field);
int32_t field_int(struct heap_reader *reader, ObjectID object, enum type_fact field);

uint32_t object_fact(struct heap_reader *reader, ObjectID object, enum type_fact fact);

/* Copies at most `capacity` units of a string, and returns their number. */
uint32_t string_read(struct heap_reader *reader, ObjectID string, WCHAR *out, uint32_t capacity);

/* `length` is less than 64. */
bool string_is(struct heap_reader *reader, ObjectID string, const WCHAR *text, uint32_t length);

/* The cache itself. A value has 16 bits, and the first function returns whether it has one. */
bool fact_cache_get(uintptr_t key, enum type_fact fact, uint32_t *value);
void fact_cache_put(uintptr_t key, enum type_fact fact, uint32_t value);

/* Call it when a module begins to unload, since the runtime may then reuse its addresses. */
void fact_cache_clear(void);

enum { FACT_CACHE_SIZE = 16384 };
extern _Atomic uint64_t *fact_cache;

#endif
