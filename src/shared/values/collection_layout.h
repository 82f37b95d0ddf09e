/*
 * The steps that lead to a collection's entries, tied to the fields of one type.
 *
 * In collection_types.c they are words, with a semicolon between steps: any modifiers, a verb, and
 * its fields. `a|b` is whichever of the two the type has, and `a.b` a field of a field.
 */
#ifndef CORSCOPE_SHARED_VALUES_COLLECTION_LAYOUT_H
#define CORSCOPE_SHARED_VALUES_COLLECTION_LAYOUT_H

#include "shared/values/collection_types.h"
#include "shared/values/type_layout.h"

/* The comments give each verb's fields. Those in brackets may be left out. */
enum step_verb {
    /* How many entries there are, which ends a chain that is a ring. It comes first. */
    STEP_COUNT,      /* NUMBER [MORE]; an array of numbers stands for their sum */
    STEP_COUNT_LESS, /* NUMBER LESS */
    STEP_KEY,        /* KEY, which is shown beside the entries */
    /* The object's entries cannot be told unless the field is set, or unless it is not. */
    STEP_NEEDS,
    STEP_NEEDS_NO,
    /* The node has no entries unless the field is: */
    STEP_IF_SET,
    STEP_IF_LINKED, /* at least -1, since a hash table's free entries have less */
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
    STEP_RING_TO,     /* ARRAY HEAD TAIL, which count on past its end */
    STEP_PAIRS,       /* KEYS VALUES [COUNT] */
    STEP_BITS,        /* ARRAY COUNT */
    STEP_KEYS,        /* MAP [FLAG]; its values instead if the flag is not set */
    STEP_VALUES,      /* MAP */
    STEP_GROUPS,      /* LAST of a Lookup's ring of groupings */
    STEP_SEQUENCE,    /* START INDEX END INDEX of a ReadOnlySequence */
    /* The steps are taken again for another node of the same type. It comes last. */
    STEP_NEXT, /* NODE */
};

enum step_modifier {
    STEP_REVERSED = 1,
    STEP_WITHIN = 2,  /* each element is a node with any number of entries */
    STEP_WRAPPED = 4, /* each element is a node with one */
};

enum { MAX_STEPS = 6, MAX_STEP_FIELDS = 4 };

struct step {
    enum step_verb verb;
    unsigned modifiers;
    uint32_t field_count;
    struct step_field {
        uint32_t index;    /* among the layout's */
        struct span inner; /* the name of a field of that field, or empty */
    } fields[MAX_STEP_FIELDS];
};

struct collection_layout {
    enum collection_kind kind;
    uint32_t step_count;
    struct step steps[MAX_STEPS];
};

/*
 * Looks at the layout's fields from `first_field` on, since a derived type may use the same names.
 * NULL if one is missing. Free it.
 */
struct collection_layout *collection_layout_new(const struct collection_type *type,
                                                const struct type_layout *layout,
                                                uint32_t first_field);

#endif
