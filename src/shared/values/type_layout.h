/*
 * Describes a type: its fields, their offsets, and how to show its values. The caller gets the
 * layout from the runtime; its meaning comes from metadata.
 */
#ifndef CORSCOPE_SHARED_VALUES_TYPE_LAYOUT_H
#define CORSCOPE_SHARED_VALUES_TYPE_LAYOUT_H

#include "shared/base/buffer.h"
#include "shared/image/generated.h"
#include "shared/image/signature.h"

#include <stdatomic.h>

/* How to read a variable, a field or an element. */
struct value_type {
    /* A primitive; OBJECT for any reference; PTR for any address; VALUETYPE; or END if unknown. */
    CorElementType element;
    const struct type_layout *layout; /* of a struct or an enum */
};

struct field {
    char *name; /* as the programmer wrote it */
    const struct metadata *metadata;
    uint32_t token;
    uint32_t offset;
    struct value_type type;
    enum generated_role role;
    uint32_t slot;    /* of a hoisted local: see struct generated_field */
    bool is_internal; /* part of a collection's implementation; we show the entries instead */
};

/* Whether the programmer wrote this field or variable, rather than the compiler adding it. */
static inline bool field_is_written(const struct field *field)
{
    return field->role == GENERATED_PLAIN || field->role == GENERATED_THIS ||
           field->role == GENERATED_HOISTED;
}

/* How to show a type's values. The comments list the fields in each form's `parts`. */
enum type_form {
    FORM_FIELDS,
    FORM_UNKNOWN,
    FORM_STRING,
    FORM_ARRAY,
    FORM_ENUM,
    FORM_NULLABLE,         /* has-value flag, value */
    FORM_CELL,             /* the wrapped value of an F# option or ref cell */
    FORM_INLINE,           /* an inline array, a fixed buffer or a vector */
    FORM_SPAN,             /* start, length */
    FORM_COLLECTION,       /* no parts: see `collection` */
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

/* What we have learnt so far about a type and its base types, while we build its layout. */
struct type_hierarchy {
    uint32_t fields_seen;
    uint32_t own_fields; /* how many fields the types derived from the collection add */
    const struct collection_type *collection;
    uint32_t collection_fields; /* index of the collection's first field, own or inherited */
    bool is_of_chars;
};

/* The field by which a LINQ grouping shows its key. */
#define GROUP_KEY "Key"

struct type_layout {
    uintptr_t id; /* the address of its method table */
    char *name;
    const struct metadata *metadata; /* NULL for an array, a string and a primitive */
    uint32_t token;
    bool is_core;
    enum type_form form;
    bool collectible;
    atomic_bool dead;
    struct value_type type; /* of a variable of this type */
    uint32_t size;          /* of such a variable */
    bool size_is_rounded;   /* `size` was rounded up to whole words */
    uint32_t field_count;
    struct field *fields; /* the type's own first, then those of its base types */
    const struct field *parts[3];
    struct collection_layout *collection; /* set for a collection, and for a collection's node */
    struct type_hierarchy hierarchy;

    struct value_type element; /* of an array, a span or an inline array */
    uint32_t stride;
    uint32_t length; /* of an inline array */
    uint32_t rank;
    uint32_t data_offset; /* of an array or a string */
    uint32_t length_offset;
    /* In an async state machine: one plus the offset of the reference to its heap box. */
    uint32_t task_offset;

    bool has_flags;
    uint32_t constant_count;
    struct constant *constants;
    struct type_layout *owned; /* a list of layouts that are freed with this one */
    bool is_copy;
    struct type_layout *next;
};

const struct field *layout_field(const struct type_layout *layout, struct span name);
const struct field *layout_field_for(const struct type_layout *layout, enum generated_role role);

/* Returns the name without the `base.` prefix that marks a field hidden by a derived type's. */
struct span field_declared_name(const struct field *field);

uint32_t value_type_size(struct value_type type);

/* Returns the element as struct value_type has it. A generic parameter gives VALUETYPE. */
CorElementType type_element(struct type_header reading);

/* Returns the element of a core library type that is a number, a bool or a char. Otherwise END. */
CorElementType core_type_primitive(struct metadata_type type);
bool core_type_is_task(struct metadata_type type);

/* Adds the field, and fills in its name and role. False if it has no name, or memory ran out. */
bool layout_add_field(struct type_layout *layout, const struct metadata *metadata, uint32_t token,
                      struct field field);

/* The type that a layout describes, or one of its base types. */
struct hierarchy_type {
    const struct metadata *metadata;
    uint32_t token;
    bool is_core;
    struct span argument_names; /* a list, as in spelling.h */
    struct value_type (*argument_type)(const void *context, uint32_t number);
    const void *context;
};

/* Call it after adding the fields that the type declares, and before adding its base type's. */
void layout_add_type(struct type_layout *layout, const struct hierarchy_type *type);

/*
 * These inspect the fields, so call them after adding the last field. Every layout that has fields
 * needs layout_finish() at the end.
 */
void layout_make_enum(struct type_layout *layout, const struct metadata *metadata, uint32_t token);
void layout_make_task(struct type_layout *layout);
void layout_finish(struct type_layout *layout);

/*
 * Both return a layout that is freed with `owner`, or NULL if memory ran out. layout_copy() is for
 * structs only.
 */
struct type_layout *type_layout_new_owned(struct type_layout *owner);
struct type_layout *layout_copy(struct type_layout *owner, const struct type_layout *original,
                                const char *name);

void layout_free(struct type_layout *layout);

#endif
