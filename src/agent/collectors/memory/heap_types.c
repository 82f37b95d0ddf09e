#include "agent/collectors/memory/heap_types.h"

#include "agent/collectors/memory/heap_continuations.h"
#include "agent/collectors/memory/heap_stream.h"
#include "agent/collectors/watch/type_finder.h"
#include "agent/naming/names.h"
#include "shared/image/state_machine.h"
#include "shared/naming/spelling.h"

#include <stdlib.h>

enum {
    MAX_FIELDS = 4096,
    MAX_NESTING = 4,

    ARRAY_DATA = 16,
    EACH_BOUND = 8
};

struct description {
    struct heap_type type;
    struct buffer name;
    uint32_t rank;
    uint32_t stride;
    struct buffer method;
    struct buffer fields;
};

static struct idmap ids;
static struct buffer types;

static bool may_refer(CorElementType element)
{
    return element == ELEMENT_TYPE_OBJECT || element == ELEMENT_TYPE_VALUETYPE;
}

/* F#'s Debug builds, and its tasks that cannot be compiled, share one machine of FSharp.Core's. */
static bool is_shared_fsharp_machine(const struct metadata *metadata, mdTypeDef type)
{
    return metadata_type_is(metadata_type(metadata, type), "Microsoft.FSharp.Core.CompilerServices",
                            "ResumableStateMachine`1");
}

static void note_state_machine(struct description *description, const struct instance *owner,
                               COR_FIELD_OFFSET field)
{
    const struct metadata *metadata = &owner->module->metadata;
    bool is_shared = is_shared_fsharp_machine(metadata, owner->token);
    uint32_t step = state_machine_step(metadata, owner->token);
    if (description->type.form != HEAP_FORM_PLAIN ||
        !(is_shared ||
          (step && state_machine_find(metadata, owner->token, GENERATED_STATE) == field.field &&
           state_machine_find(metadata, owner->token, GENERATED_BUILDER))))
        return;
    description->type.form = HEAP_FORM_ASYNC;
    description->type.state_offset = field.offset;
    if (!is_shared)
        name_definition(owner->module, step, &description->method);
}

/*
 * What is left to do of such a task, or of an `async {}`, is a closure named after its function.
 * FSharp.Core's own closures only lead to one, and are marked as belonging to no function.
 */
static void note_fsharp_closure(struct description *description, const struct instance *type)
{
    const struct metadata *metadata = &type->module->metadata;
    if (description->type.form != HEAP_FORM_PLAIN ||
        !generated_fsharp_stem(metadata_type(metadata, type->token).name).size)
        return;
    if (span_is(metadata_assembly_name(metadata), "FSharp.Core")) {
        buffer_add_text(&description->method, LAMBDA);
        return;
    }
    struct token_range methods = metadata_methods(metadata, type->token);
    for (mdMethodDef method = methods.first; method < methods.end; method++) {
        if (!description->method.size && span_is(metadata_method_name(metadata, method), "Invoke"))
            name_definition(type->module, method, &description->method);
    }
}

static void add_fields(struct description *description, ClassID type, uint32_t base,
                       const char *prefix, unsigned nesting);

/* A struct is opened only if it is a generic argument, as finding any other could load types. */
static void add_field(struct description *description, const struct instance *owner,
                      COR_FIELD_OFFSET field, const char *prefix, unsigned nesting)
{
    const struct metadata *metadata = &owner->module->metadata;
    struct span name = metadata_field_name(metadata, field.field);
    struct type_header type =
        signature_peek_type(span_from(metadata_signature(metadata, field.field), 1));
    if (type.element == ELEMENT_TYPE_I4 && generated_machine_field(name).role == GENERATED_STATE)
        note_state_machine(description, owner, field);
    if (nesting == 0 && !description->stride)
        heap_details_note_field(&description->type.details, owner, name, field.offset);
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
        layout_encode(&heap_field_layout,
                      &(struct heap_field_entry){field.offset, buffer_span(&path)},
                      &description->fields);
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

/* If an element is a struct, its fields are the description's. */
static void describe_array(struct description *description, ClassID element)
{
    if (element && type_is_struct(element) &&
        SUCCEEDED(CLR(GetClassLayout, element, NULL, 0, &(uint32_t){0}, &description->stride)))
        add_fields(description, element, 0, "", 0);
    description->type.form = HEAP_FORM_ARRAY;
}

static void describe_class(struct description *description, ClassID type)
{
    struct instance instance;
    CorElementType kind;
    ClassID element = 0;
    if (continuations_class_of(type)) {
        type = continuations_class_of(type);
        description->type.is_continuation = true;
    }
    name_type(type, &description->name);
    if (CLR(IsArrayClass, type, &kind, &element, &description->rank) == S_OK) {
        describe_array(description, element);
    } else if (instance_of_type(type, &instance)) {
        if (type_is_core(&instance, "System", "String"))
            description->type.form = HEAP_FORM_STRING;
        else
            add_fields(description, type, type_is_struct(type) ? sizeof(ClassID) : 0, "", 0);
        note_fsharp_closure(description, &instance);
    }
}

/* Its class stands only for a layout, so each await is given a type of its own. */
static void describe_await(struct description *description, const struct continuation *continuation)
{
    continuation_name_method(continuation, &description->method);
    if (description->method.size) {
        buffer_add_span(&description->name, buffer_span(&description->method));
        buffer_add_text(&description->name, ".{continuation}");
    } else {
        name_type(continuation->base, &description->name);
    }
    description->type.form = HEAP_FORM_ASYNC;
    description->type.state_offset = continuation->state_offset;
    layout_encode(&heap_field_layout,
                  &(struct heap_field_entry){continuation->next_offset, span_of_string("Next")},
                  &description->fields);
    /* The class itself has no other reference. */
    layout_encode(
        &heap_field_layout,
        &(struct heap_field_entry){(uint32_t)(continuation->next_offset + sizeof(ObjectID)),
                                   span_of_string("{variable}")},
        &description->fields);
}

static struct heap_type define(uint64_t key, struct description *description)
{
    struct buffer record = {0};
    description->type.id = (uint32_t)ids.count + 1;
    const struct heap_type_record type = {
        .id = description->type.id,
        .form = description->type.form,
        .data_offset = ARRAY_DATA + (description->rank > 1 ? EACH_BOUND * description->rank : 0),
        .stride = description->stride,
        .name =
            description->name.size ? buffer_span(&description->name) : span_of_string("[unknown]"),
        .method = buffer_span(&description->method),
        .fields = buffer_span(&description->fields),
    };
    layout_encode(&record_schema_of(RECORD_HEAP_TYPE)->head, &type, &record);
    heap_stream_put_batch(RECORD_HEAP_TYPE, &record, true);
    struct buffer *used[] = {&description->name, &record, &description->method,
                             &description->fields};
    for (size_t i = 0; i < COUNT_OF(used); i++)
        buffer_free(used[i]);
    buffer_add(&types, &description->type, sizeof(description->type));
    if (types.failed || !idmap_put(&ids, key, description->type.id))
        heap_stream_fail(HEAP_OUT_OF_MEMORY);
    return description->type;
}

static const struct heap_type *find_defined(uint64_t key)
{
    uint64_t id = idmap_get(&ids, key);
    return id ? (const struct heap_type *)types.data + id - 1 : NULL;
}

struct heap_type heap_types_find(ClassID type)
{
    if (find_defined(type))
        return *find_defined(type);
    struct description description = {0};
    describe_class(&description, type);
    return define(type, &description);
}

struct heap_type heap_types_of_continuation(ObjectID object, struct heap_type of_class)
{
    struct continuation continuation = continuation_read(object);
    if (!continuation.address)
        return of_class;
    if (find_defined(continuation.address))
        return *find_defined(continuation.address);
    struct description description = {0};
    describe_await(&description, &continuation);
    return define(continuation.address, &description);
}

void heap_types_clear(void)
{
    idmap_free(&ids);
    buffer_free(&types);
}
