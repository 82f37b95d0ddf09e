/* An event of a trace, and the description of its type. */
#ifndef CORSCOPE_CLI_EVENTPIPE_EVENT_H
#define CORSCOPE_CLI_EVENTPIPE_EVENT_H

#include "shared/base/cursor.h"

#define RUNTIME_PROVIDER "Microsoft-Windows-DotNETRuntime"
#define SAMPLER_PROVIDER "Microsoft-DotNETCore-SampleProfiler"

/* corscope adds this provider's one event to a trace that may have lost events uncounted. */
#define OWN_PROVIDER "Corscope"
#define BUFFER_FULL_EVENT "BufferFull"

enum provider_kind {
    PROVIDER_APPLICATION, /* any EventSource */
    PROVIDER_RUNTIME,
    PROVIDER_RUNDOWN,
    PROVIDER_SAMPLER,
    PROVIDER_OWN,
    PROVIDER_INTERNAL, /* the runtime's others */
    PROVIDER_SYSTEM,   /* these two are in the machine-wide traces of version 6 */
    PROVIDER_KERNEL_SAMPLES,
};

/* Encodings that share a type code with the usual one, and that no metadata tells apart. */
enum dialect {
    DIALECT_SELF_DESCRIBING = 1, /* a bool takes one byte, and a decimal is a double */
    DIALECT_CALENDAR = 2,        /* a time is eight numbers, from the year down */
};

struct event_provider {
    char *name;
    enum provider_kind kind;
    unsigned dialect; /* that which last had to be used */
};

/* Up to 26 these are the format's own. */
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
    FIELD_HANDLE,        /* 64 bits, read best in hexadecimal */
    FIELD_COUNTED_ARRAY, /* its length is in an earlier field */
};

/* Fields lie in one array. An object's members, or an array's one element, follow it. */
struct field {
    char *name;
    enum field_code code;
    uint32_t end;    /* the index after its last descendant */
    uint32_t length; /* a fixed array's; for a counted one, the index of the field that has it */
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
    bool is_layout_ours; /* then other versions of the event may have fewer fields, or more */
    uint8_t pointer_size;
    unsigned dialect;           /* what is certain */
    unsigned possible_dialects; /* what would make a difference */
};

/* Innermost first. */
struct event_stack {
    uint32_t depth;
    bool is_cut; /* at the runtime's limit or ours, so its outermost frames may be missing */
    uint64_t addresses[];
};

struct activity_id {
    uint8_t bytes[16];
};

/* All that it points to lasts as long as the trace's catalogue, except for the payload. */
struct trace_event {
    const struct event_type *type;
    const struct event_stack *stack; /* NULL if it has none */
    const char *thread_name;         /* NULL unless the trace tells it */
    uint64_t time;                   /* ns on the trace's clock */
    uint32_t stack_size; /* bytes; set in place of `stack` for a reader of whole blocks */
    uint32_t pid;
    uint32_t thread;
    uint64_t writer; /* its own thread, unless one thread reports on another, as the sampler does */
    struct activity_id activity;
    struct activity_id related_activity;
    bool is_sorted;    /* no event after it in its stream is earlier */
    bool follows_loss; /* whoever wrote it had lost events since its previous one */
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
