/* A type's layout and meaning. Whoever can ask the runtime finds the first; metadata tells the
 * rest. */
#ifndef CORSCOPE_VALUES_SHAPE_H
#define CORSCOPE_VALUES_SHAPE_H

#include "base/buffer.h"
#include "image/generated.h"
#include "image/signature.h"

#include <stdatomic.h>

/* How to read a variable, a field or an element. */
struct value_type {
    /* A primitive; OBJECT for any reference; PTR for any address; VALUETYPE; or END if unknown. */
    CorElementType element;
    const struct shape *shape; /* of a struct or an enum */
};

struct field {
    char *name; /* as the programmer wrote it */
    const struct metadata *metadata;
    uint32_t token;
    uint32_t offset;
    struct value_type type;
    enum generated_role role;
    uint32_t slot;    /* of a hoisted one */
    bool approximate; /* its struct has the right layout, but maybe other generic arguments */
};

/* The others are the compiler's own. */
static inline bool field_is_written(const struct field *field)
{
    return field->role == GENERATED_PLAIN || field->role == GENERATED_THIS ||
           field->role == GENERATED_HOISTED;
}

/* The comments name each form's `parts`. */
enum shape_form {
    FORM_FIELDS,
    FORM_UNKNOWN,
    FORM_STRING,
    FORM_ARRAY,
    FORM_ENUM,
    FORM_NULLABLE,         /* whether it has a value, and that */
    FORM_LIST,             /* items, count */
    FORM_SPAN,             /* start, length */
    FORM_DICTIONARY,       /* entries, how many are used, how many of those are free again */
    FORM_SET,              /* the same */
    FORM_TASK,             /* flags */
    FORM_DECIMAL,          /* flags, high, low */
    FORM_DATE_TIME,        /* data */
    FORM_DATE_TIME_OFFSET, /* time, minutes */
    FORM_DATE,             /* day */
    FORM_TIME,             /* ticks */
    FORM_GUID,             /* first part */
};

struct constant {
    char *name;
    uint64_t value;
};

struct shape {
    uintptr_t id; /* its method table */
    char *name;
    enum shape_form form;
    bool mortal;
    atomic_bool dead;
    struct value_type type; /* of a variable of this type */
    uint32_t size;          /* of such a variable */
    uint32_t field_count;
    struct field *fields; /* the base types' last */
    const struct field *parts[3];

    struct value_type element; /* of an array or a span */
    uint32_t stride;
    uint32_t rank;
    uint32_t data_offset; /* of an array or a string */
    uint32_t length_offset;
    uint32_t
        task_offset; /* in an async state machine, of the object that it moves into; plus one */

    bool has_flags;
    uint32_t constant_count;
    struct constant *constants;
    struct shape *next;
};

const struct field *shape_field(const struct shape *shape, struct span name);
const struct field *shape_field_for(const struct shape *shape, enum generated_role role);
uint32_t value_type_size(struct value_type type);

/* As in a value_type, but VALUETYPE for a generic parameter too. */
CorElementType type_element(struct type_reading reading);

/* For a type of the core library. END unless it is a number, a bool or a char. */
CorElementType core_type_primitive(struct metadata_type type);
bool core_type_is_task(struct metadata_type type);

/* Gives the field its name and role. False if it has no name, or memory ran out. */
bool shape_add_field(struct shape *shape, const struct metadata *metadata, uint32_t token,
                     struct field field);

/* These go by the fields, so they come after the last. */
void shape_make_enum(struct shape *shape, const struct metadata *metadata, uint32_t token);
void shape_make_task(struct shape *shape);
void shape_take_known_form(struct shape *shape, struct metadata_type core_type);
void shape_find_task(struct shape *shape);

void shape_free(struct shape *shape);

#endif
