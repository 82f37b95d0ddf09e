/* Finds and changes the ids and times in a decoded record, whatever its kind. */
#include "shared/format/record_schema.h"

static bool is_id(const struct record_field *field)
{
    return field->type >= STORED_ID && field->type <= STORED_LABELS;
}

static bool is_time_step(const struct record_field *field)
{
    return field->type == STORED_TIME_STEP_US || field->type == STORED_TIME_STEP_NS;
}

const struct record_field *record_schema_subject(const struct record_schema *schema)
{
    const struct record_field *first = schema->head.fields;
    return first && first->type >= STORED_NEW_ID && first->type <= STORED_OWNER_ID ? first : NULL;
}

bool layout_depends_on_stream(const struct record_layout *layout)
{
    for (size_t i = 0; i < layout->count; i++) {
        const struct record_field *field = &layout->fields[i];
        if (is_id(field) || is_time_step(field) || field->type == STORED_ARGUMENTS)
            return true;
    }
    return false;
}

enum definition_kind callback_argument_refers_to(uint32_t slot, size_t index)
{
    enum argument_type type = slot < CALLBACK_SLOTS && index < MAX_CALLBACK_ARGUMENTS
                                  ? callback_types[slot].parameters[index].type
                                  : ARGUMENT_NONE;
    return type == ARGUMENT_NAME     ? DEFINITION_NAME
           : type == ARGUMENT_THREAD ? DEFINITION_THREAD
                                     : DEFINITION_KINDS;
}

static void map_arguments(struct recorded_callback *callback, id_mapper *map, void *context)
{
    for (size_t i = 0; i < MAX_CALLBACK_ARGUMENTS; i++) {
        enum definition_kind kind = callback_argument_refers_to(callback->slot, i);
        uint32_t id = (uint32_t)callback->arguments[i];
        if (kind != DEFINITION_KINDS)
            callback->arguments[i] = id ? map(context, kind, id) : 0;
    }
}

bool layout_map_ids(const struct record_layout *layout, void *fields, id_mapper *map, void *context)
{
    bool is_complete = true;
    for (size_t i = 0; i < layout->count; i++) {
        const struct record_field *field = &layout->fields[i];
        if (field->type == STORED_ARGUMENTS)
            map_arguments(fields, map, context);
        if (!is_id(field))
            continue;
        uint32_t id = (uint32_t)record_field_load(field, fields);
        id = id ? map(context, field->refers_to, id) : 0;
        record_field_store(field, fields, id);
        is_complete &= id >= field->lowest;
    }
    return is_complete;
}

void layout_shift_times(const struct record_layout *layout, void *fields, uint64_t shift)
{
    for (size_t i = 0; i < layout->count; i++) {
        const struct record_field *field = &layout->fields[i];
        if (field->type != STORED_TIME && !is_time_step(field))
            continue;
        uint64_t time = record_field_load(field, fields);
        record_field_store(field, fields, time ? time + shift : 0);
    }
}
