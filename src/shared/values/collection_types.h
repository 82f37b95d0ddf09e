/* Where each of the framework's collections keeps its entries. */
#ifndef CORSCOPE_SHARED_VALUES_COLLECTION_TYPES_H
#define CORSCOPE_SHARED_VALUES_COLLECTION_TYPES_H

enum collection_kind {
    KIND_LIST,
    KIND_MAP,
    KIND_TEXT,
    KIND_MEMORY, /* text if it is of chars, and otherwise a list */
    KIND_NODE,   /* part of a collection, and an ordinary object when met alone */
    KIND_OPAQUE, /* derived from a collection, but its entries cannot be told without its code */
};

struct collection_type {
    const char *pattern; /* of the name as reflection spells it; `*` stops at a nested type */
    enum collection_kind kind;
    const char *steps; /* see collection_layout.h */
};

/* NULL if there is none. */
const struct collection_type *collection_type_named(const char *name);

#endif
