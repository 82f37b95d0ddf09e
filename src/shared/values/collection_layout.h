/*
 * Describes how to find a collection's entries, as a list of steps bound to the fields of one type.
 *
 * collection_types.c writes the steps as text, separated by semicolons. A step has any modifiers, a
 * verb, and the verb's fields. `a|b` means whichever of the two fields the type has, and `a.b`
 * means a field of a field.
 */
#ifndef CORSCOPE_SHARED_VALUES_COLLECTION_LAYOUT_H
#define CORSCOPE_SHARED_VALUES_COLLECTION_LAYOUT_H

#include "shared/values/collection_types.h"
#include "shared/values/type_layout.h"

/* The comments list each verb's fields. Those in brackets are optional. */
enum step_verb {
    /* The number of entries, which ends a walk of a circular list. It must come first. */
    STEP_COUNT,      /* NUMBER [MORE]; an array of numbers stands for their sum */
    STEP_COUNT_LESS, /* NUMBER LESS */
    STEP_KEY,        /* KEY, which is shown beside the entries */
    /* We cannot list the entries unless the field is set (NEEDS) or is zero (NEEDS_NO). */
    STEP_NEEDS,
    STEP_NEEDS_NO,
    /* The node has no entries unless the field is: */
    STEP_IF_SET,
    STEP_IF_LINKED, /* at least -1, since a hash table marks free entries with lower values */
    STEP_IF_KEYED,  /* neither null nor the array of buckets, which marks a removed key */
    /* One entry. */
    STEP_ITEM, /* ITEM */
    STEP_PAIR, /* KEY VALUE */
    /* The entries of an array or another collection. Null has none. */
    STEP_ALL,         /* COLLECTION */
    STEP_ITEM_OR_ALL, /* STRING or ARRAY */
    STEP_FIRST,       /* ARRAY COUNT */
    STEP_SLICE,       /* COLLECTION START COUNT */
    STEP_RING,        /* ARRAY START COUNT */
    STEP_RING_TO,     /* ARRAY HEAD TAIL; both indexes keep growing past the array's end */
    STEP_PAIRS,       /* KEYS VALUES [COUNT] */
    STEP_BITS,        /* ARRAY COUNT */
    STEP_KEYS,        /* MAP [FLAG]; its values instead if the flag is not set */
    STEP_VALUES,      /* MAP */
    STEP_GROUPS,      /* LAST of a Lookup's ring of groupings */
    STEP_SEQUENCE,    /* START INDEX END INDEX of a ReadOnlySequence */
    /* Repeats the steps for another node of the same type. It must be the last step. */
    STEP_NEXT, /* NODE */
};

enum step_modifier {
    STEP_REVERSED = 1,
    STEP_WITHIN = 2,  /* each element is a node with any number of entries */
    STEP_WRAPPED = 4, /* each element is a node with exactly one entry */
};

enum { MAX_STEPS = 6, MAX_STEP_FIELDS = 4 };

struct step {
    enum step_verb verb;
    unsigned modifiers;
    uint32_t field_count;
    struct step_field {
        uint32_t index;    /* into the type layout's fields */
        struct span inner; /* the name of a field of that field, or empty */
    } fields[MAX_STEP_FIELDS];
};

struct collection_layout {
    enum collection_kind kind;
    uint32_t step_count;
    struct step steps[MAX_STEPS];
};

/*
 * Binds the steps to the layout's fields from `first_field` on, since a derived type may reuse the
 * same names. Returns NULL if a field is missing. The caller frees the result.
 */
struct collection_layout *collection_layout_new(const struct collection_type *type,
                                                const struct type_layout *layout,
                                                uint32_t first_field);

#endif
