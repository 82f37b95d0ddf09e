/* An event of a trace, and the description of its type. */
#ifndef CORSCOPE_CLI_EVENTPIPE_EVENT_H
#define CORSCOPE_CLI_EVENTPIPE_EVENT_H

#include "shared/base/cursor.h"

#define RUNTIME_PROVIDER "Microsoft-Windows-DotNETRuntime"
#define SAMPLER_PROVIDER "Microsoft-DotNETCore-SampleProfiler"

/*
 * corscope adds this provider's only event to a trace that may have lost events without counting
 * them.
 */
#define OWN_PROVIDER "Corscope"
#define BUFFER_FULL_EVENT "BufferFull"

enum provider_kind {
    PROVIDER_APPLICATION, /* any EventSource */
    PROVIDER_RUNTIME,
    PROVIDER_RUNDOWN,
    PROVIDER_SAMPLER,
    PROVIDER_OWN,
    PROVIDER_INTERNAL, /* the runtime's other providers */
    PROVIDER_SYSTEM,   /* this and the next occur in machine-wide traces of version 6 */
    PROVIDER_KERNEL_SAMPLES,
};

/*
 * Alternative encodings of some field types. They use the usual type codes, and the metadata does
 * not say which encoding an event has.
 */
enum dialect {
    DIALECT_SELF_DESCRIBING = 1, /* a bool takes one byte, and a decimal is a double */
    DIALECT_CALENDAR = 2,        /* a time is eight numbers, from the year down */
};

struct event_provider {
    char *name;
    enum provider_kind kind;
    unsigned dialect; /* the dialect that last decoded one of its events */
};

/* The codes up to 26 come from the nettrace format. The rest are ours. */
enum field_code {
    FIELD_OBJECT = 1,
    FIELD_BOOL = 3,
    FIELD_CHAR = 4,
    FIELD_I8 = 5,
    FIELD_U8 = 6,
    FIELD_I16 = 7,
    FIELD_U16 = 8,
    FIELD_I32 = 9,
    FIELD_U32 = 10,
    FIELD_I64 = 11,
    FIELD_U64 = 12,
    FIELD_SINGLE = 13,
    FIELD_DOUBLE = 14,
    FIELD_DECIMAL = 15,
    FIELD_TIME = 16,
    FIELD_GUID = 17,
    FIELD_STRING = 18,
    FIELD_ARRAY = 19,
    FIELD_VARINT = 20,
    FIELD_VARUINT = 21,
    FIELD_FIXED_ARRAY = 22,
    FIELD_UTF8_UNIT = 23,
    FIELD_RELATIVE_ARRAY = 24,
    FIELD_ABSOLUTE_ARRAY = 25,
    FIELD_BOOL8 = 26,

    FIELD_POINTER,
    FIELD_HANDLE,        /* 64 bits, shown in hexadecimal */
    FIELD_COUNTED_ARRAY, /* its length is in an earlier field */
};

/*
 * An event type's fields are in one flat array. An object's members, or an array's element type,
 * follow it directly.
 */
struct field {
    char *name;
    enum field_code code;
    uint32_t end;        /* the index after its last descendant */
    uint32_t length;     /* of a fixed array; for a counted array, the index of its length field */
    const char *choices; /* for format_choice(), if its values have names */
};

enum opcode { OPCODE_NONE = 0, OPCODE_START = 1, OPCODE_STOP = 2 };

struct event_type {
    struct event_provider *provider;
    char *name;
    char *activity; /* the name without its Start or Stop, if it has such an opcode */
    uint32_t id;
    uint32_t version;
    uint32_t level;
    uint32_t opcode;
    uint64_t keywords;
    struct field *fields;
    bool is_layout_ours; /* the fields come from layouts.h, so a payload may have fewer or more */
    uint8_t pointer_size;
    unsigned dialect;           /* the dialects that it certainly uses */
    unsigned possible_dialects; /* those that it may use, and that would change its decoding */
};

/* Innermost first. */
struct event_stack {
    uint32_t depth;
    bool is_cut; /* it reached the runtime's limit or ours, so outer frames may be missing */
    uint64_t addresses[];
};

struct activity_id {
    uint8_t bytes[16];
};

/* All that an event points to lives as long as the trace's intern table, except the payload. */
struct trace_event {
    const struct event_type *type;
    const struct event_stack *stack; /* NULL if it has none */
    const char *thread_name;         /* NULL unless the trace has it */
    uint64_t time;                   /* ns on the trace's clock */
    uint32_t stack_size; /* in bytes; set instead of `stack` when `take_block` is in use */
    uint32_t pid;
    uint32_t thread;
    uint64_t writer; /* the thread that wrote it; differs from `thread` for a sample */
    struct activity_id activity;
    struct activity_id related_activity;
    bool is_sorted;    /* no later event in its stream has an earlier time */
    bool follows_loss; /* its writer has lost events since that writer's previous one */
    struct span payload;
};

static inline bool activity_is_set(const struct activity_id *id)
{
    return memcmp(id, &(struct activity_id){0}, sizeof(*id)) != 0;
}

static inline bool event_is(const struct trace_event *event, enum provider_kind kind, uint32_t id)
{
    return event->type->provider->kind == kind && event->type->id == id;
}

#endif
