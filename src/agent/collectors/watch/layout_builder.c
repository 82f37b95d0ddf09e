#include "agent/collectors/watch/layout_builder.h"

#include "agent/collectors/watch/type_finder.h"
#include "agent/naming/method.h"
#include "agent/naming/names.h"
#include "shared/image/members.h"

#include <stdlib.h>

enum { MAX_FIELDS = 1024 };

static bool add_field(struct type_layout *layout, const struct instance *owner,
                      COR_FIELD_OFFSET place)
{
    const struct metadata *metadata = &owner->module->metadata;
    struct field field = {.offset = place.offset};
    field.type = type_in_signature(owner, span_from(metadata_signature(metadata, place.field), 1),
                                   layout->collectible);
    if (layout->type.element == ELEMENT_TYPE_VALUETYPE &&
        field.offset + value_type_size(field.type) > layout->size)
        field.type = (struct value_type){0};
    return layout_add_field(layout, metadata, place.field, field);
}

static int compare_places(const void *a, const void *b)
{
    mdFieldDef left = ((const COR_FIELD_OFFSET *)a)->field;
    mdFieldDef right = ((const COR_FIELD_OFFSET *)b)->field;
    return (left > right) - (left < right);
}

static bool add_own_fields(struct type_layout *layout, ClassID id, const struct instance *instance)
{
    COR_FIELD_OFFSET places[MAX_FIELDS];
    uint32_t count = 0;
    uint32_t size = 0;
    if (FAILED(CLR(GetClassLayout, id, places, MAX_FIELDS, &count, &size)) || count > MAX_FIELDS)
        return false;
    if (id == layout->id && layout->type.element == ELEMENT_TYPE_VALUETYPE)
        layout->size = size;
    qsort(places, count, sizeof(*places), compare_places);
    bool sound = true;
    for (uint32_t i = 0; sound && i < count; i++)
        sound = add_field(layout, instance, places[i]);
    return sound;
}

static void set_name(struct type_layout *layout, ClassID id)
{
    struct buffer name = {0};
    name_type(id, &name);
    free(layout->name);
    layout->name = strdup(buffer_text(&name));
    buffer_free(&name);
}

static struct value_type argument_type(const void *context, uint32_t number)
{
    const struct instance *type = context;
    return type_of_class(number < type->argument_count ? type->arguments[number] : 0);
}

static void add_type(struct type_layout *layout, const struct instance *type)
{
    struct buffer names = {0};
    for (uint32_t i = 0; i < type->argument_count; i++) {
        name_type(type->arguments[i], &names);
        buffer_add_byte(&names, 0);
    }
    layout_add_type(layout, &(struct hierarchy_type){&type->module->metadata, type->token,
                                                     type->module == modules_core_library(),
                                                     buffer_span(&names), argument_type, type});
    buffer_free(&names);
}

static bool add_all_fields(struct type_layout *layout)
{
    bool is_task = false;
    struct instance instance;
    for (ClassID id = layout->id; id; id = type_parent(id)) {
        if (!instance_of_type(id, &instance) || !add_own_fields(layout, id, &instance))
            return false;
        add_type(layout, &instance);
        /* A task is shown as Task or Task<T>, not as the runtime's internal subclass. */
        if (!is_task && instance.module == modules_core_library() &&
            core_type_is_task(metadata_type(&instance.module->metadata, instance.token))) {
            is_task = true;
            set_name(layout, id);
        }
    }
    if (is_task)
        layout_make_task(layout);
    return true;
}

static void make_composite(struct type_layout *layout, const struct instance *instance)
{
    struct instance parent;
    if (!add_all_fields(layout))
        layout->form = FORM_UNKNOWN;
    else if (layout->field_count == 1 && instance_of_type(type_parent(layout->id), &parent) &&
             type_is_core(&parent, "System", "Enum"))
        layout_make_enum(layout, &instance->module->metadata, instance->token);
    layout_finish(layout);
    if (layout->form == FORM_SPAN) {
        layout->element = type_of_class(instance->arguments[0]);
        layout->stride = value_type_size(layout->element);
    }
}

/*
 * The API describes an array only during a callback. So this reads the sizes of an element and of
 * an empty array from the start of the method table, and trusts them only if they agree with the
 * type.
 */
static void make_array(struct type_layout *layout, CorElementType kind, ClassID element)
{
    enum { HEADER = 8, PLAIN_DATA = 16, EACH_BOUND = 8 };
    struct cursor table = cursor_over((struct span){(const uint8_t *)layout->id, 8});
    layout->stride = (uint16_t)cursor_u32(&table);
    layout->data_offset = cursor_u32(&table) - HEADER;
    layout->length_offset = sizeof(ClassID);
    layout->element = kind == ELEMENT_TYPE_PTR || kind == ELEMENT_TYPE_FNPTR
                          ? (struct value_type){.element = ELEMENT_TYPE_PTR}
                          : type_of_class(element);
    bool placed = layout->data_offset == PLAIN_DATA + EACH_BOUND * layout->rank ||
                  (layout->data_offset == PLAIN_DATA && layout->rank == 1);
    layout->form =
        placed && layout->stride == value_type_size(layout->element) ? FORM_ARRAY : FORM_UNKNOWN;
}

void layout_make(struct type_layout *layout, ClassID id)
{
    CorElementType kind;
    ClassID element = 0;
    struct instance instance;
    layout->id = id;
    layout->collectible = type_is_collectible(id);
    layout->type.element = ELEMENT_TYPE_OBJECT;
    set_name(layout, id);
    if (CLR(IsArrayClass, id, &kind, &element, &layout->rank) == S_OK) {
        make_array(layout, kind, element);
    } else if (!instance_of_type(id, &instance)) {
        layout->form = FORM_UNKNOWN;
        layout->type.element = ELEMENT_TYPE_END;
    } else if (type_is_core(&instance, "System", "String")) {
        layout->form =
            SUCCEEDED(CLR(GetStringLayout2, &layout->length_offset, &layout->data_offset))
                ? FORM_STRING
                : FORM_UNKNOWN;
    } else if (type_primitive(&instance)) {
        layout->type.element = type_primitive(&instance);
    } else {
        if (type_is_struct(id))
            layout->type = (struct value_type){ELEMENT_TYPE_VALUETYPE, layout};
        make_composite(layout, &instance);
    }
}
