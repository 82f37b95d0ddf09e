/* Reads values in the application's memory, for both the agent's probes and the debugger. */
/* A typed location in the application's memory. It may be read only while no GC can run. */
#ifndef CORSCOPE_SHARED_VALUES_VALUE_H
#define CORSCOPE_SHARED_VALUES_VALUE_H

#include "shared/values/spelled.h"
#include "shared/values/type_layout.h"

struct value {
    struct value_type type;
    const uint8_t *at;
    /*
     * If set, call the source's is_readable() before reading. Either the value is behind a `ref` or
     * in a span, which unsafe code may have pointed anywhere, or the debugger has not copied it
     * yet.
     */
    bool needs_check;
};

enum reach { REACHED, REACHED_NULL, NOT_READABLE, LAYOUT_PENDING };

/* Access to the memory. The agent reads its own process in place, and the debugger reads copies. */
struct value_source {
    /* Sets *object to the object at `address`, with the element CLASS and a layout. */
    enum reach (*find_object)(void *context, uintptr_t address, bool needs_check,
                              struct value *object);
    /* Maps the process's address to a pointer of ours. Check is_readable() before using it. */
    const uint8_t *(*locate)(void *context, uintptr_t address, size_t size);
    bool (*is_readable)(void *context, const uint8_t *at, size_t size);
    void *context;
};

/*
 * Dereferences a reference and unboxes. For an object, the element is then CLASS and `at` points to
 * the object.
 */
enum reach value_follow(struct value *value, const struct value_source *source);

/* As value_follow(), but also unwraps nullables and F#'s options and ref cells. */
enum reach value_resolve(struct value *value, const struct value_source *source);

/* Another thread may be writing the pointer, so we read it with a single load. */
static inline uintptr_t pointer_at(const uint8_t *at)
{
    return *(const volatile uintptr_t *)(const void *)at;
}

static inline struct value value_field(struct value owner, const struct field *field)
{
    return (struct value){field->type, owner.at + field->offset, owner.needs_check};
}

/* The functions below take values that value_resolve() has resolved. */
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

/*
 * Sign-extends signed types. Probes call this on every hit, so its arguments are chosen to fit in
 * registers.
 */
uint64_t primitive_bits(struct value_type type, const uint8_t *at);

static inline uint64_t value_bits(struct value value)
{
    return primitive_bits(value.type, value.at);
}

/* Returns the bits of the field `parts[part]` of the value's layout. */
uint64_t value_part(struct value value, size_t part);

/* Formats the value. Returns false unless values/spelled.h handles its form. */
bool value_spell(struct value value, struct spelled *out);

/* Appends an enum value's name. Returns false, and appends nothing, if the value has none. */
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

/* Whether the first `count` items can be read. */
static inline bool items_are_readable(const struct items *items, uint32_t count,
                                      const struct value_source *source)
{
    return !items->first.needs_check ||
           source->is_readable(source->context, items->first.at, (size_t)count * items->stride);
}

#endif
