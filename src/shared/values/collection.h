/*
 * The entries of a string, an array or a collection, in the order in which it would enumerate them.
 *
 * Other threads may be changing it. So each object is read by its own layout and each array within
 * its own bounds, whatever a count says, and every walk has a limit.
 */
#ifndef CORSCOPE_SHARED_VALUES_COLLECTION_H
#define CORSCOPE_SHARED_VALUES_COLLECTION_H

#include "shared/values/collection_types.h"
#include "shared/values/value.h"

/* How many nodes and slots one variable's walks may look at, as no collection can run meanwhile. */
enum { MAX_WALK_STEPS = 100000 };

struct entry {
    struct value key; /* only in a map */
    struct value value;
    bool is_group; /* the value has the key in it too */
};

enum walk_end {
    WALK_DONE,
    WALK_TOO_LONG,
    WALK_NO_ENTRIES, /* it keeps them in a type that is not known, and is best shown by its fields
                      */
    WALK_NOT_READABLE,
    WALK_NOT_LEARNT,
};

struct entry_reader {
    const struct value_source *source;
    uint32_t steps_left;
    /* Returns whether to go on. */
    bool (*visit)(struct entry_reader *reader, const struct entry *entry);
};

/* All of these take a settled value that has entries. */
static inline bool value_has_entries(struct value value)
{
    return value_has_items(value) || value_form(value) == FORM_COLLECTION;
}

/* A list, a map or a text. */
enum collection_kind collection_kind_of(struct value value);

/* Visits up to `most` entries, from the one that has the index `first`. */
enum walk_end collection_visit(struct entry_reader *reader, struct value value, uint64_t first,
                               uint64_t most);

/* After WALK_TOO_LONG the count is a lower bound. */
enum walk_end collection_count(struct entry_reader *reader, struct value value, uint64_t *count);

/* Adds up to `most` UTF-16 units of a text. */
enum walk_end collection_copy_text(struct entry_reader *reader, struct value value, uint64_t most,
                                   struct buffer *units);

#endif
