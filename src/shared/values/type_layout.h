/* A type's layout and meaning. Whoever can ask the runtime finds the first; metadata tells the
 * rest. */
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
    uint32_t slot;    /* of a hoisted one */
    bool is_internal; /* to a collection, whose entries are shown instead */
};

/* The others are the compiler's own. */
static inline bool field_is_written(const struct field *field)
{
    return field->role == GENERATED_PLAIN || field->role == GENERATED_THIS ||
           field->role == GENERATED_HOISTED;
}

/* The comments name each form's `parts`. */
enum type_form {
    FORM_FIELDS,
    FORM_UNKNOWN,
    FORM_STRING,
    FORM_ARRAY,
    FORM_ENUM,
    FORM_NULLABLE,         /* whether it has a value, and that */
    FORM_CELL,             /* the value that it stands for */
    FORM_INLINE,           /* an inline array, a fixed buffer or a vector */
    FORM_SPAN,             /* start, length */
    FORM_COLLECTION,       /* it has a `layout` */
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

/* What has been seen of a type and its base types while its layout is made. */
struct lineage {
    uint32_t fields_seen;
    uint32_t own_fields; /* those that types derived from a collection add */
    const struct collection_type *collection;
    uint32_t collection_fields; /* the first that it declares or inherits */
    bool is_of_chars;
};

/* The field by which a LINQ grouping shows its key. */
#define GROUP_KEY "Key"

struct type_layout {
    uintptr_t id; /* its method table */
    char *name;
    const struct metadata *metadata; /* NULL for an array, a string and a primitive */
    uint32_t token;
    bool is_core;
    enum type_form form;
    bool mortal;
    atomic_bool dead;
    struct value_type type; /* of a variable of this type */
    uint32_t size;          /* of such a variable */
    bool size_is_rounded;   /* up, to whole words */
    uint32_t field_count;
    struct field *fields; /* the base types' last */
    const struct field *parts[3];
    struct collection_layout *collection; /* of a collection, or of one of its nodes */
    struct lineage lineage;

    struct value_type element; /* of an array, a span or an inline array */
    uint32_t stride;
    uint32_t length; /* of an inline array */
    uint32_t rank;
    uint32_t data_offset; /* of an array or a string */
    uint32_t length_offset;
    uint32_t
        task_offset; /* in an async state machine, of the object that it moves into; plus one */

    bool has_flags;
    uint32_t constant_count;
    struct constant *constants;
    struct type_layout *owned; /* a list of those that are freed with it */
    bool is_copy;
    struct type_layout *next;
};

const struct field *layout_field(const struct type_layout *layout, struct span name);
const struct field *layout_field_for(const struct type_layout *layout, enum generated_role role);

/* Without the `base.` that tells it from a derived type's of the same name. */
struct span field_declared_name(const struct field *field);

uint32_t value_type_size(struct value_type type);

/* As in a value_type, but VALUETYPE for a generic parameter too. */
CorElementType type_element(struct type_reading reading);

/* For a type of the core library. END unless it is a number, a bool or a char. */
CorElementType core_type_primitive(struct metadata_type type);
bool core_type_is_task(struct metadata_type type);

/* Gives the field its name and role. False if it has no name, or memory ran out. */
bool layout_add_field(struct type_layout *layout, const struct metadata *metadata, uint32_t token,
                      struct field field);

/* A layout's own type, or one that it derives from. */
struct lineage_type {
    const struct metadata *metadata;
    uint32_t token;
    bool is_core;
    struct span argument_names; /* a list of spelling.h */
    struct value_type (*argument_type)(const void *context, uint32_t number);
    const void *context;
};

/* After the fields that the type declares, and before those of its base type. */
void layout_add_type(struct type_layout *layout, const struct lineage_type *type);

/* These go by the fields, so they come after the last. Every layout with fields ends in the third.
 */
void layout_make_enum(struct type_layout *layout, const struct metadata *metadata, uint32_t token);
void layout_make_task(struct type_layout *layout);
void layout_finish(struct type_layout *layout);

/* Both last as long as their owner, and are NULL if memory ran out. The second is of a struct. */
struct type_layout *type_layout_new_owned(struct type_layout *owner);
struct type_layout *layout_copy(struct type_layout *owner, const struct type_layout *original,
                                const char *name);

void layout_free(struct type_layout *layout);

#endif
