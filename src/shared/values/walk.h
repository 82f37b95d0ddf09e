/* The state of a walk through a collection: which entries it wants, and how far it has come. */
#ifndef CORSCOPE_SHARED_VALUES_WALK_H
#define CORSCOPE_SHARED_VALUES_WALK_H

#include "shared/values/collection.h"
#include "shared/values/collection_layout.h"

struct walk {
    struct entry_reader *reader;
    bool is_counting; /* if so, the walk adds up known counts without visiting the entries */
    enum wanted { WANT_ITEMS, WANT_PAIRS, WANT_KEYS, WANT_VALUES } wanted;
    uint64_t to_skip;
    uint64_t taken;
    uint64_t limit; /* the most that `taken` may reach */
    bool is_declined;
    enum walk_end end;
    unsigned nesting;
};

static inline bool walk_goes_on(const struct walk *walk)
{
    return walk->end == WALK_DONE && !walk->is_declined && walk->taken < walk->limit;
}

static inline void walk_fail(struct walk *walk, enum walk_end end)
{
    walk->end = walk->end == WALK_DONE ? end : walk->end;
}

/* Uses up one step of the budget, for one node or slot. Returns false if the walk is over. */
bool walk_step(struct walk *walk);

/* Resolves the value. Returns false if it is null or unreadable; the latter ends the walk. */
bool walk_settle(struct walk *walk, struct value *value);

/* Skips those of the next `count` entries that need no visit, and returns how many it skipped. */
uint64_t walk_pass(struct walk *walk, uint64_t count);

void walk_take_item(struct walk *walk, struct value item);
void walk_take_pair(struct walk *walk, const struct entry *pair);

/* Takes the entries of an array, a collection or a node. */
void walk_take_all(struct walk *walk, struct value value, unsigned modifiers);
void walk_take_slice(struct walk *walk, struct value value, uint64_t start, uint64_t count);

/* Takes `count` elements from `start` on, and wraps around at the array's end. */
void walk_take_run(struct walk *walk, const struct items *items, uint32_t start, uint32_t count,
                   unsigned modifiers);

/* Returns the items of a resolved value. If it has none, as an array would, the walk ends. */
struct items walk_items(struct walk *walk, struct value array);

/* Returns false, and ends the walk, if the item cannot be read. */
bool walk_item_at(struct walk *walk, const struct items *items, uint32_t index, struct value *item);

/*
 * These are in walk_steps.c. walk_follow_step() returns false if the node has no more entries and
 * no next node.
 */
bool walk_follow_step(struct walk *walk, struct value node, const struct step *step);
struct value walk_field(struct walk *walk, struct value node, const struct step *step,
                        size_t index);
uint64_t walk_stated_count(struct walk *walk, struct value node, const struct step *step);

#endif
