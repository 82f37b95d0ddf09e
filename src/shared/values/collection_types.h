/* A table that says where each of the framework's collection types keeps its entries. */
#ifndef CORSCOPE_SHARED_VALUES_COLLECTION_TYPES_H
#define CORSCOPE_SHARED_VALUES_COLLECTION_TYPES_H

enum collection_kind {
    KIND_LIST,
    KIND_MAP,
    KIND_TEXT,
    KIND_MEMORY, /* text if its elements are chars, and otherwise a list */
    KIND_NODE,   /* part of a collection; shown as an ordinary object on its own */
    KIND_OPAQUE, /* derives from a collection, but only its own code can list its entries */
};

struct collection_type {
    const char *pattern; /* matches the reflection name; `*` does not cross a `+` or a dot */
    enum collection_kind kind;
    const char *steps; /* see collection_layout.h */
};

/* Returns the first row whose pattern matches, or NULL. */
const struct collection_type *collection_type_named(const char *name);

#endif
