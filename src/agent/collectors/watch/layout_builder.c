#include "agent/collectors/watch/layout_builder.h"

#include "agent/collectors/watch/type_finder.h"
#include "agent/naming/method.h"
#include "agent/naming/names.h"
#include "shared/image/members.h"

#include <stdlib.h>

enum { MAX_FIELDS = 1024 };

static bool add_field(struct shape *shape, const struct instance *owner, COR_FIELD_OFFSET place)
{
    const struct metadata *metadata = &owner->module->metadata;
    struct field field = {.offset = place.offset};
    field.type = type_in_signature(owner, span_from(metadata_signature(metadata, place.field), 1),
                                   shape->mortal);
    if (shape->type.element == ELEMENT_TYPE_VALUETYPE &&
        field.offset + value_type_size(field.type) > shape->size)
        field.type = (struct value_type){0};
    return shape_add_field(shape, metadata, place.field, field);
}

static int compare_places(const void *a, const void *b)
{
    mdFieldDef left = ((const COR_FIELD_OFFSET *)a)->field;
    mdFieldDef right = ((const COR_FIELD_OFFSET *)b)->field;
    return (left > right) - (left < right);
}

static bool add_own_fields(struct shape *shape, ClassID id, const struct instance *instance)
{
    COR_FIELD_OFFSET places[MAX_FIELDS];
    uint32_t count = 0;
    uint32_t size = 0;
    if (FAILED(CLR(GetClassLayout, id, places, MAX_FIELDS, &count, &size)) || count > MAX_FIELDS)
        return false;
    if (id == shape->id && shape->type.element == ELEMENT_TYPE_VALUETYPE)
        shape->size = size;
    qsort(places, count, sizeof(*places), compare_places);
    bool sound = true;
    for (uint32_t i = 0; sound && i < count; i++)
        sound = add_field(shape, instance, places[i]);
    return sound;
}

static void set_name(struct shape *shape, ClassID id)
{
    struct buffer name = {0};
    name_type(id, &name);
    free(shape->name);
    shape->name = strdup(buffer_text(&name));
    buffer_free(&name);
}

static struct value_type argument_type(const void *context, uint32_t number)
{
    const struct instance *type = context;
    return type_of_class(number < type->argument_count ? type->arguments[number] : 0);
}

static void add_type(struct shape *shape, const struct instance *type)
{
    struct buffer names = {0};
    for (uint32_t i = 0; i < type->argument_count; i++) {
        name_type(type->arguments[i], &names);
        buffer_add_byte(&names, 0);
    }
    shape_add_type(shape, &(struct lineage_type){&type->module->metadata, type->token,
                                                 type->module == modules_core_library(),
                                                 buffer_span(&names), argument_type, type});
    buffer_free(&names);
}

static bool add_all_fields(struct shape *shape)
{
    bool is_task = false;
    struct instance instance;
    for (ClassID id = shape->id; id; id = type_parent(id)) {
        if (!instance_of_type(id, &instance) || !add_own_fields(shape, id, &instance))
            return false;
        add_type(shape, &instance);
        /* A task's own class is the runtime's business. */
        if (!is_task && instance.module == modules_core_library() &&
            core_type_is_task(metadata_type(&instance.module->metadata, instance.token))) {
            is_task = true;
            set_name(shape, id);
        }
    }
    if (is_task)
        shape_make_task(shape);
    return true;
}

static void make_composite(struct shape *shape, const struct instance *instance)
{
    struct instance parent;
    if (!add_all_fields(shape))
        shape->form = FORM_UNKNOWN;
    else if (shape->field_count == 1 && instance_of_type(type_parent(shape->id), &parent) &&
             type_is_core(&parent, "System", "Enum"))
        shape_make_enum(shape, &instance->module->metadata, instance->token);
    shape_finish(shape);
    if (shape->form == FORM_SPAN) {
        shape->element = type_of_class(instance->arguments[0]);
        shape->stride = value_type_size(shape->element);
    }
}

/*
 * The API describes an array only during a callback. A method table starts with the size of an
 * element and that of an empty array, which are trusted only if they are what the type implies.
 */
static void make_array(struct shape *shape, CorElementType kind, ClassID element)
{
    enum { HEADER = 8, PLAIN_DATA = 16, EACH_BOUND = 8 };
    struct cursor table = cursor_over((struct span){(const uint8_t *)shape->id, 8});
    shape->stride = (uint16_t)cursor_u32(&table);
    shape->data_offset = cursor_u32(&table) - HEADER;
    shape->length_offset = sizeof(ClassID);
    shape->element = kind == ELEMENT_TYPE_PTR || kind == ELEMENT_TYPE_FNPTR
                         ? (struct value_type){.element = ELEMENT_TYPE_PTR}
                         : type_of_class(element);
    bool placed = shape->data_offset == PLAIN_DATA + EACH_BOUND * shape->rank ||
                  (shape->data_offset == PLAIN_DATA && shape->rank == 1);
    shape->form =
        placed && shape->stride == value_type_size(shape->element) ? FORM_ARRAY : FORM_UNKNOWN;
}

void shape_make(struct shape *shape, ClassID id)
{
    CorElementType kind;
    ClassID element = 0;
    struct instance instance;
    shape->id = id;
    shape->mortal = type_is_mortal(id);
    shape->type.element = ELEMENT_TYPE_OBJECT;
    set_name(shape, id);
    if (CLR(IsArrayClass, id, &kind, &element, &shape->rank) == S_OK) {
        make_array(shape, kind, element);
    } else if (!instance_of_type(id, &instance)) {
        shape->form = FORM_UNKNOWN;
        shape->type.element = ELEMENT_TYPE_END;
    } else if (type_is_core(&instance, "System", "String")) {
        shape->form = SUCCEEDED(CLR(GetStringLayout2, &shape->length_offset, &shape->data_offset))
                          ? FORM_STRING
                          : FORM_UNKNOWN;
    } else if (type_primitive(&instance)) {
        shape->type.element = type_primitive(&instance);
    } else {
        if (type_is_struct(id))
            shape->type = (struct value_type){ELEMENT_TYPE_VALUETYPE, shape};
        make_composite(shape, &instance);
    }
}
