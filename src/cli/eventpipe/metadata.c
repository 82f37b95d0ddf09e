#include "cli/eventpipe/metadata.h"

#include "cli/eventpipe/layouts.h"
#include "cli/eventpipe/utf16.h"
#include "cli/support/memory.h"
#include "cli/support/text.h"

enum { MAX_NESTING = 32 };

enum layout {
    NAME_LAST,  /* version 4 */
    NAME_FIRST, /* version 5's tag, for events that have arrays */
    COMPACT,    /* version 6 */
};

enum provider_kind provider_kind_of(const char *name)
{
    static const struct {
        const char *name;
        enum provider_kind kind;
    } known[] = {
        {RUNTIME_PROVIDER, PROVIDER_RUNTIME},
        {RUNTIME_PROVIDER "Rundown", PROVIDER_RUNDOWN},
        {RUNTIME_PROVIDER "Private", PROVIDER_INTERNAL},
        {RUNTIME_PROVIDER "Stress", PROVIDER_INTERNAL},
        {"Microsoft-DotNETCore-EventPipe", PROVIDER_INTERNAL},
        {SAMPLER_PROVIDER, PROVIDER_SAMPLER},
        {OWN_PROVIDER, PROVIDER_OWN},
        {"Universal.System", PROVIDER_SYSTEM},
        {"Universal.Events", PROVIDER_KERNEL_SAMPLES},
    };
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        if (strcmp(name, known[i].name) == 0)
            return known[i].kind;
    }
    return PROVIDER_APPLICATION;
}

static char *take_name(struct cursor *c, enum layout layout)
{
    if (layout == COMPACT)
        return text_from_bytes(cursor_block(c));
    struct buffer name = {0};
    utf16_add_as_utf8(cursor_utf16(c), &name);
    return buffer_take(&name);
}

static void free_fields(struct event_type *type)
{
    for (size_t i = 0; i < arrlenu(type->fields); i++)
        free(type->fields[i].name);
    arrfree(type->fields);
}

static void take_fields(struct event_type *type, struct cursor *c, enum layout layout,
                        unsigned depth);

static void take_type(struct event_type *type, struct cursor *c, enum layout layout, unsigned depth)
{
    size_t index = arrlenu(type->fields);
    uint32_t code = layout == COMPACT ? cursor_u8(c) : cursor_u32(c);
    if (depth > MAX_NESTING || code < FIELD_OBJECT || code == 2 || code > FIELD_BOOL8)
        cursor_fail(c);
    arrput(type->fields, ((struct field){.code = c->failed ? FIELD_U8 : (enum field_code)code}));
    if (c->failed)
        return;
    if (code == FIELD_OBJECT)
        take_fields(type, c, layout, depth + 1);
    else if (code == FIELD_ARRAY || code == FIELD_FIXED_ARRAY || code == FIELD_RELATIVE_ARRAY ||
             code == FIELD_ABSOLUTE_ARRAY)
        take_type(type, c, layout, depth + 1);
    type->fields[index].length = code == FIELD_FIXED_ARRAY ? cursor_u16(c) : 0;
    type->fields[index].end = (uint32_t)arrlenu(type->fields);
}

static void take_field(struct event_type *type, struct cursor *c, enum layout layout,
                       unsigned depth)
{
    size_t index = arrlenu(type->fields);
    char *name;
    if (layout == NAME_LAST) {
        take_type(type, c, layout, depth);
        name = take_name(c, layout);
    } else {
        uint64_t size = layout == COMPACT ? cursor_u16(c) : cursor_u32(c) - sizeof(uint32_t);
        struct cursor field = cursor_over(cursor_bytes(c, size));
        name = take_name(&field, layout);
        take_type(type, &field, layout, depth);
        if (field.failed)
            cursor_fail(c);
    }
    type->fields[index].name = name;
}

static void take_fields(struct event_type *type, struct cursor *c, enum layout layout,
                        unsigned depth)
{
    for (uint32_t left = layout == COMPACT ? cursor_u16(c) : cursor_u32(c); left && !c->failed;
         left--)
        take_field(type, c, layout, depth);
}

static void take_all_fields(struct event_type *type, struct cursor *c, enum layout layout)
{
    free_fields(type);
    take_fields(type, c, layout, 0);
    if (c->failed)
        free_fields(type);
}

static void take_old_details(struct event_type *type, struct cursor *c)
{
    enum { TAG_OPCODE = 1, TAG_FIELDS = 2 };
    type->keywords = cursor_u64(c);
    type->version = cursor_u32(c);
    type->level = cursor_u32(c);
    take_all_fields(type, c, NAME_LAST);
    while (cursor_more(c)) {
        uint32_t size = cursor_u32(c);
        uint8_t tag = cursor_u8(c);
        struct cursor body = cursor_over(cursor_bytes(c, size));
        if (tag == TAG_OPCODE)
            type->opcode = cursor_u8(&body);
        else if (tag == TAG_FIELDS)
            take_all_fields(type, &body, NAME_FIRST);
    }
}

static void take_compact_details(struct event_type *type, struct cursor *c)
{
    enum { OPCODE = 1, KEYWORDS = 3, TEMPLATE, DESCRIPTION, PAIR, GUID, LEVEL, VERSION };
    take_all_fields(type, c, COMPACT);
    for (struct cursor rest = cursor_over(cursor_bytes(c, cursor_u16(c))); cursor_more(&rest);) {
        uint8_t kind = cursor_u8(&rest);
        if (kind == OPCODE)
            type->opcode = cursor_u8(&rest);
        else if (kind == KEYWORDS)
            type->keywords = cursor_u64(&rest);
        else if (kind == LEVEL || kind == VERSION)
            *(kind == LEVEL ? &type->level : &type->version) = cursor_u8(&rest);
        else if (kind == GUID)
            cursor_skip(&rest, 16);
        else if (kind < TEMPLATE || kind > PAIR)
            break;
        for (int texts = kind == PAIR ? 2 : kind == TEMPLATE || kind == DESCRIPTION; texts; texts--)
            cursor_block(&rest);
    }
}

/*
 * Like EventSource, we also infer the opcode from the event's name. We accept End for Stop, since
 * programmers write that too.
 */
static void find_activity(struct event_type *type)
{
    static const struct {
        const char *suffix;
        enum opcode opcode;
    } endings[] = {{"Start", OPCODE_START}, {"Stop", OPCODE_STOP}, {"End", OPCODE_STOP}};
    size_t size = strlen(type->name);
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        size_t suffix_size = strlen(endings[i].suffix);
        if ((type->opcode == OPCODE_NONE || type->opcode == endings[i].opcode) &&
            size >= suffix_size &&
            strcmp(type->name + size - suffix_size, endings[i].suffix) == 0) {
            type->opcode = endings[i].opcode;
            size -= suffix_size;
            break;
        }
    }
    if (type->opcode == OPCODE_START || type->opcode == OPCODE_STOP)
        type->activity = size ? xformat("%.*s", (int)size, type->name) : xstrdup("Activity");
}

static void find_dialects(struct event_type *type, struct trace_format format)
{
    for (size_t i = 0; i < arrlenu(type->fields); i++) {
        enum field_code code = type->fields[i].code;
        if (code == FIELD_BOOL || code == FIELD_DECIMAL)
            type->possible_dialects |= DIALECT_SELF_DESCRIBING;
        if (code == FIELD_TIME && format.version >= 6)
            type->possible_dialects |= DIALECT_CALENDAR;
        /* Only self-describing events can contain objects: a manifest cannot declare one. */
        if (code == FIELD_OBJECT && format.version < 6)
            type->dialect = DIALECT_SELF_DESCRIBING;
    }
    type->possible_dialects &= ~type->dialect;
}

struct event_type *metadata_parse(struct trace_format format, struct span row,
                                  struct event_provider *(*find_provider)(void *, const char *name),
                                  void *context)
{
    enum layout layout = format.version >= 6 ? COMPACT : NAME_LAST;
    struct cursor c = cursor_over(row);
    struct event_type *type = xcalloc(1, sizeof(*type));
    char *provider = take_name(&c, layout);
    type->provider = find_provider(context, provider);
    free(provider);
    type->id = layout == COMPACT ? (uint32_t)cursor_uleb(&c) : cursor_u32(&c);
    type->name = take_name(&c, layout);
    type->pointer_size = format.pointer_size;
    if (c.failed) {
        metadata_free(type);
        return NULL;
    }
    (layout == COMPACT ? take_compact_details : take_old_details)(type, &c);
    find_dialects(type, format);

    const struct event_layout *known = layout_of(type);
    if (known) {
        free_fields(type);
        layout_apply(known, type);
    } else if (!*type->name) {
        free(type->name);
        type->name = xformat("Event%u", type->id);
    }
    if (type->provider->kind == PROVIDER_APPLICATION)
        find_activity(type);
    return type;
}

void metadata_free(struct event_type *type)
{
    free_fields(type);
    free(type->name);
    free(type->activity);
    free(type);
}
