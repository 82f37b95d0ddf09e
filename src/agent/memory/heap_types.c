#include "agent/memory/heap_types.h"

#include "agent/memory/heap_stream.h"
#include "agent/naming/names.h"
#include "agent/watch/type_finder.h"
#include "image/state_machine.h"

#include <stdlib.h>

enum {
    MAX_FIELDS = 4096,
    MAX_NESTING = 4,

    ARRAY_DATA = 16,
    EACH_BOUND = 8,
    FORM_BITS = 2
};

struct description {
    struct heap_type type;
    struct buffer method;
    struct buffer fields;
};

static struct idmap types;

static bool may_refer(CorElementType element)
{
    return element == ELEMENT_TYPE_OBJECT || element == ELEMENT_TYPE_VALUETYPE;
}

static void note_state_machine(struct description *description, const struct instance *owner,
                               uint32_t state_offset)
{
    const struct metadata *metadata = &owner->module->metadata;
    uint32_t step = state_machine_step(metadata, owner->token);
    if (!step || description->type.form != HEAP_FORM_PLAIN ||
        !metadata_find_field(metadata, owner->token, BUILDER_FIELD))
        return;
    description->type.form = HEAP_FORM_ASYNC;
    description->type.state_offset = state_offset;
    name_definition(owner->module, step, &description->method);
}

static void add_fields(struct description *description, ClassID type, uint32_t base,
                       const char *prefix, unsigned nesting);

/* A struct is opened only if it is a generic argument, as finding any other could load types. */
static void add_field(struct description *description, const struct instance *owner,
                      COR_FIELD_OFFSET field, const char *prefix, unsigned nesting)
{
    const struct metadata *metadata = &owner->module->metadata;
    struct span name = metadata_field_name(metadata, field.field);
    struct type_reading type =
        signature_look_at(span_from(metadata_signature(metadata, field.field), 1));
    if (span_is(name, "<>1__state"))
        note_state_machine(description, owner, field.offset);
    if (!may_refer(type_element(type)))
        return;
    struct buffer path = {0};
    buffer_add_text(&path, prefix);
    buffer_add_span(&path, name);
    ClassID argument = type.element == ELEMENT_TYPE_VAR && type.number < owner->argument_count
                           ? owner->arguments[type.number]
                           : 0;
    if (argument && nesting < MAX_NESTING && type_is_struct(argument)) {
        buffer_add_byte(&path, HEAP_FIELD_SEPARATOR);
        add_fields(description, argument, field.offset, buffer_text(&path), nesting + 1);
    } else {
        buffer_add_uleb(&description->fields, field.offset);
        buffer_add_block(&description->fields, buffer_span(&path));
    }
    buffer_free(&path);
}

static void add_fields(struct description *description, ClassID type, uint32_t base,
                       const char *prefix, unsigned nesting)
{
    for (struct instance owner; type && instance_of_type(type, &owner); type = type_parent(type)) {
        uint32_t count = 0;
        if (FAILED(CLR(GetClassLayout, type, NULL, 0, &count, NULL)) || count == 0 ||
            count > MAX_FIELDS)
            continue;
        COR_FIELD_OFFSET *fields = calloc(count, sizeof(*fields));
        uint32_t found = 0;
        if (fields && SUCCEEDED(CLR(GetClassLayout, type, fields, count, &found, NULL))) {
            for (uint32_t i = 0; i < count && i < found; i++)
                add_field(description, &owner,
                          (COR_FIELD_OFFSET){fields[i].field, base + fields[i].offset}, prefix,
                          nesting);
        }
        free(fields);
    }
}

/* Returns the size of an element if it is a struct, whose fields are then the description's. */
static uint32_t describe_array(struct description *description, ClassID element)
{
    uint32_t size = 0;
    if (element && type_is_struct(element) &&
        SUCCEEDED(CLR(GetClassLayout, element, NULL, 0, &(uint32_t){0}, &size)))
        add_fields(description, element, 0, "", 0);
    description->type.form = HEAP_FORM_ARRAY;
    return size;
}

static struct heap_type describe(ClassID type)
{
    struct description description = {.type.id = (uint32_t)types.count + 1};
    struct instance instance;
    CorElementType kind;
    ClassID element = 0;
    uint32_t rank = 0;
    uint32_t stride = 0;
    if (CLR(IsArrayClass, type, &kind, &element, &rank) == S_OK)
        stride = describe_array(&description, element);
    else if (instance_of_type(type, &instance) && type_is_core(&instance, "System", "String"))
        description.type.form = HEAP_FORM_STRING;
    else
        add_fields(&description, type, type_is_struct(type) ? sizeof(ClassID) : 0, "", 0);

    struct buffer name = {0};
    struct buffer record = {0};
    name_type(type, &name);
    buffer_add_uleb(&record, description.type.id);
    buffer_add_block(&record, name.size ? buffer_span(&name) : span_of_string("[unknown]"));
    buffer_add_uleb(&record, description.type.form);
    buffer_add_block(&record, buffer_span(&description.method));
    buffer_add_uleb(&record, rank > 1 ? ARRAY_DATA + EACH_BOUND * rank : ARRAY_DATA);
    buffer_add_uleb(&record, stride);
    buffer_add_block(&record, buffer_span(&description.fields));
    heap_stream_put_batch(RECORD_HEAP_TYPE, &record, true);
    struct buffer *used[] = {&name, &record, &description.method, &description.fields};
    for (size_t i = 0; i < COUNT_OF(used); i++)
        buffer_free(used[i]);
    return description.type;
}

struct heap_type heap_types_find(ClassID type)
{
    uint64_t packed = idmap_get(&types, type);
    if (packed)
        return (struct heap_type){(uint32_t)packed, packed >> 32 & ((1 << FORM_BITS) - 1),
                                  (uint32_t)(packed >> (32 + FORM_BITS))};
    struct heap_type found = describe(type);
    if (!idmap_put(&types, type,
                   idmap_pair(found.state_offset << FORM_BITS | found.form, found.id)))
        heap_stream_fail(HEAP_OUT_OF_MEMORY);
    return found;
}

void heap_types_clear(void)
{
    idmap_free(&types);
}
