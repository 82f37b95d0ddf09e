/* A value in the application's memory. It can be read only while no collection can happen. */
#ifndef CORSCOPE_SHARED_VALUES_VALUE_H
#define CORSCOPE_SHARED_VALUES_VALUE_H

#include "shared/values/spelled.h"
#include "shared/values/type_layout.h"

struct value {
    struct value_type type;
    const uint8_t *at;
    /*
     * The source must be asked before it is read. It lies behind a `ref` or in a span, which unsafe
     * code may have pointed anywhere; or it has not been copied yet.
     */
    bool suspect;
};

enum reach { REACHED, REACHED_NULL, NOT_READABLE, NOT_LEARNT };

/* The agent reads its own process in place, and the debugger reads copies. */
struct value_source {
    /* The object's element is CLASS, and it has a layout. */
    enum reach (*find_object)(void *context, uintptr_t address, bool suspect, struct value *object);
    /* Where these bytes of the process are to be read, once they are known to be readable. */
    const uint8_t *(*locate)(void *context, uintptr_t address, size_t size);
    bool (*is_readable)(void *context, const uint8_t *at, size_t size);
    void *context;
};

/* Goes through a reference and a box. An object's element is then CLASS, and `at` the object. */
enum reach value_follow(struct value *value, const struct value_source *source);

/* Goes through nullables and F#'s options too. */
enum reach value_settle(struct value *value, const struct value_source *source);

/* Another thread may be writing it, so it is read once and whole. */
static inline uintptr_t pointer_at(const uint8_t *at)
{
    return *(const volatile uintptr_t *)(const void *)at;
}

static inline struct value value_field(struct value owner, const struct field *field)
{
    return (struct value){field->type, owner.at + field->offset, owner.suspect};
}

/* The rest takes settled values. */
static inline enum type_form value_form(struct value value)
{
    return value.type.layout ? value.type.layout->form : FORM_FIELDS;
}

static inline bool value_is_wrapper(struct value value)
{
    return value_form(value) == FORM_NULLABLE || value_form(value) == FORM_CELL;
}

static inline bool element_is_signed(CorElementType element)
{
    return element == ELEMENT_TYPE_I1 || element == ELEMENT_TYPE_I2 || element == ELEMENT_TYPE_I4 ||
           element == ELEMENT_TYPE_I8 || element == ELEMENT_TYPE_I;
}

/* With its sign extended. A probe does this in every call, so the arguments fit in registers. */
uint64_t primitive_bits(struct value_type type, const uint8_t *at);

static inline uint64_t value_bits(struct value value)
{
    return primitive_bits(value.type, value.at);
}

/* Of the form's part that has this number. */
uint64_t value_part(struct value value, size_t part);

/* False if it is not one of the forms that values/spelled.h has. */
bool value_spell(struct value value, struct spelled *out);

/* False, adding nothing, if the enum has no name for it. */
bool value_add_enum_name(struct value value, struct buffer *out);

/* The elements of a string, an array, a span or an inline array. */
struct items {
    struct value first;
    uint32_t stride;
    uint32_t count;
};

static inline bool value_has_items(struct value value)
{
    enum type_form form = value_form(value);
    return form == FORM_STRING || form == FORM_ARRAY || form == FORM_SPAN || form == FORM_INLINE;
}

enum reach value_items(struct value value, struct items *items, const struct value_source *source);

static inline struct value items_at(const struct items *items, uint32_t index)
{
    struct value item = items->first;
    item.at += (size_t)index * items->stride;
    return item;
}

/* Whether the first so many are there. */
static inline bool items_are_readable(const struct items *items, uint32_t count,
                                      const struct value_source *source)
{
    return !items->first.suspect ||
           source->is_readable(source->context, items->first.at, (size_t)count * items->stride);
}

#endif
