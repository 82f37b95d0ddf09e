/*
 * Reads the entries of a string, an array or a collection, in its enumeration order.
 *
 * Other threads may be changing the collection. So we read each object by its own type's layout,
 * stay within each array's own bounds whatever a count field says, and limit the length of every
 * walk.
 */
#ifndef CORSCOPE_SHARED_VALUES_COLLECTION_H
#define CORSCOPE_SHARED_VALUES_COLLECTION_H

#include "shared/values/collection_types.h"
#include "shared/values/value.h"

/* Limits the nodes and slots that we visit for one variable, since no GC can run meanwhile. */
enum { MAX_WALK_STEPS = 100000 };

struct entry {
    struct value key; /* only in a map */
    struct value value;
    bool is_group; /* the value is a LINQ grouping, which also holds the key */
};

enum walk_end {
    WALK_DONE,
    WALK_TOO_LONG,
    WALK_NO_ENTRIES, /* the entries are in a type that we do not know, so show the fields */
    WALK_NOT_READABLE,
    WALK_LAYOUT_PENDING,
};

struct entry_reader {
    const struct value_source *source;
    uint32_t steps_left;
    /* Returns whether to go on. */
    bool (*visit)(struct entry_reader *reader, const struct entry *entry);
};

/* These take a value that value_resolve() has resolved. All but the first need entries in it. */
static inline bool value_has_entries(struct value value)
{
    return value_has_items(value) || value_form(value) == FORM_COLLECTION;
}

/* Returns KIND_LIST, KIND_MAP or KIND_TEXT. */
enum collection_kind collection_kind_of(struct value value);

/* Visits up to `most` entries, starting at index `first`. */
enum walk_end collection_visit(struct entry_reader *reader, struct value value, uint64_t first,
                               uint64_t most);

/* After WALK_TOO_LONG the count is a lower bound. */
enum walk_end collection_count(struct entry_reader *reader, struct value value, uint64_t *count);

/* Adds up to `most` UTF-16 units of a text. */
enum walk_end collection_copy_text(struct entry_reader *reader, struct value value, uint64_t most,
                                   struct buffer *units);

#endif
