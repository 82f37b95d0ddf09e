#include "shared/values/walk.h"

/* Limits our use of the stack. No balanced tree is this deep, even with its wrappers. */
enum { MAX_NESTING = 64 };

bool walk_step(struct walk *walk)
{
    if (walk_goes_on(walk) && walk->reader->steps_left == 0)
        walk_fail(walk, WALK_TOO_LONG);
    walk->reader->steps_left -= walk_goes_on(walk);
    return walk_goes_on(walk);
}

static bool has_reached(struct walk *walk, enum reach reach)
{
    if (reach == NOT_READABLE || reach == LAYOUT_PENDING)
        walk_fail(walk, reach == LAYOUT_PENDING ? WALK_LAYOUT_PENDING : WALK_NOT_READABLE);
    return reach == REACHED;
}

bool walk_settle(struct walk *walk, struct value *value)
{
    return walk->end == WALK_DONE && has_reached(walk, value_resolve(value, walk->reader->source));
}

uint64_t walk_pass(struct walk *walk, uint64_t count)
{
    if (walk->is_counting) {
        walk->taken += walk->end == WALK_DONE ? count : 0;
        return count;
    }
    uint64_t passed = walk->to_skip < count ? walk->to_skip : count;
    walk->to_skip -= passed;
    return passed;
}

static void visit(struct walk *walk, const struct entry *entry)
{
    if (!walk_goes_on(walk))
        return;
    walk->is_declined = !walk->reader->visit(walk->reader, entry);
    walk->taken++;
}

/* A map may keep its entries in a list or a set, of KeyValuePair or the like. */
void walk_take_item(struct walk *walk, struct value item)
{
    if (walk_pass(walk, 1))
        return;
    if (walk->wanted == WANT_ITEMS)
        visit(walk, &(struct entry){.value = item});
    else
        walk_take_all(walk, item, 0);
}

void walk_take_pair(struct walk *walk, const struct entry *pair)
{
    if (walk_pass(walk, 1))
        return;
    if (walk->wanted == WANT_ITEMS)
        walk_fail(walk, WALK_NO_ENTRIES);
    else if (walk->wanted == WANT_PAIRS)
        visit(walk, pair);
    else
        visit(walk, &(struct entry){.value = walk->wanted == WANT_KEYS ? pair->key : pair->value});
}

struct items walk_items(struct walk *walk, struct value array)
{
    struct items items = {0};
    if (!value_has_items(array))
        walk_fail(walk, WALK_NO_ENTRIES);
    else
        value_items(array, &items, walk->reader->source);
    return items;
}

bool walk_item_at(struct walk *walk, const struct items *items, uint32_t index, struct value *item)
{
    *item = items_at(items, index);
    if (!items_are_readable(&(struct items){*item, items->stride, 1}, 1, walk->reader->source))
        walk_fail(walk, WALK_NOT_READABLE);
    return walk->end == WALK_DONE;
}

void walk_take_run(struct walk *walk, const struct items *items, uint32_t start, uint32_t count,
                   unsigned modifiers)
{
    /* Another thread may just have grown the collection, so the count can exceed this array. */
    count = count < items->count ? count : items->count;
    for (uint64_t i = modifiers & STEP_WITHIN ? 0 : walk_pass(walk, count);
         i < count && walk_step(walk); i++) {
        uint64_t place = start + (modifiers & STEP_REVERSED ? count - 1 - i : i);
        struct value item;
        if (!walk_item_at(walk, items, (uint32_t)(place % items->count), &item))
            return;
        if (modifiers & (STEP_WITHIN | STEP_WRAPPED))
            walk_take_all(walk, item, 0);
        else
            walk_take_item(walk, item);
    }
}

/* Limits the walk to `count` entries from `start`. Returns false if none of them needs a visit. */
static bool narrow(struct walk *walk, uint64_t start, uint64_t count)
{
    uint64_t passed = walk_pass(walk, count);
    if (passed == count || !walk_goes_on(walk))
        return false;
    walk->to_skip = start + passed;
    if (count - passed < walk->limit - walk->taken)
        walk->limit = walk->taken + count - passed;
    return true;
}

void walk_take_slice(struct walk *walk, struct value value, uint64_t start, uint64_t count)
{
    uint64_t limit = walk->limit;
    if (narrow(walk, start, count)) {
        walk_take_all(walk, value, 0);
        walk->to_skip = 0;
    }
    walk->limit = limit;
}

static const struct collection_layout *layout_of(struct walk *walk, struct value node)
{
    const struct collection_layout *collection =
        node.type.layout ? node.type.layout->collection : NULL;
    if (!collection)
        walk_fail(walk, WALK_NO_ENTRIES);
    return collection;
}

static const struct step *link_of(const struct collection_layout *collection)
{
    const struct step *last =
        collection->step_count ? &collection->steps[collection->step_count - 1] : NULL;
    return last && last->verb == STEP_NEXT ? last : NULL;
}

/* Returns false if this node ends the chain. */
static bool take_node(struct walk *walk, struct value node)
{
    const struct collection_layout *collection = node.type.layout->collection;
    bool goes_on = true;
    for (uint32_t i = 0; goes_on && i < collection->step_count; i++)
        goes_on = walk_goes_on(walk) && walk_follow_step(walk, node, &collection->steps[i]);
    return goes_on;
}

static bool move_to_next(struct walk *walk, struct value *node)
{
    const struct step *link = link_of(node->type.layout->collection);
    if (!link || !walk_step(walk))
        return false;
    *node = walk_field(walk, *node, link, 0);
    return walk_settle(walk, node) && layout_of(walk, *node);
}

static void take_chain_backwards(struct walk *walk, struct value node)
{
    struct buffer nodes = {0};
    do
        buffer_add(&nodes, &node, sizeof(node));
    while (move_to_next(walk, &node));
    if (nodes.failed)
        walk_fail(walk, WALK_NOT_READABLE);
    for (size_t i = nodes.size / sizeof(node); walk_goes_on(walk) && i-- > 0;)
        take_node(walk, ((const struct value *)(const void *)nodes.data)[i]);
    buffer_free(&nodes);
}

static void take_chain(struct walk *walk, struct value node, unsigned modifiers)
{
    const struct collection_layout *collection = node.type.layout->collection;
    const struct step *link = link_of(collection);
    bool is_counted = collection->step_count && collection->steps->verb <= STEP_COUNT_LESS;
    uint64_t limit = walk->limit;
    if (is_counted && !narrow(walk, 0, walk_stated_count(walk, node, collection->steps)))
        return;
    if (link && (link->modifiers | modifiers) & STEP_REVERSED && !walk->is_counting) {
        take_chain_backwards(walk, node);
    } else {
        while (take_node(walk, node) && move_to_next(walk, &node))
            continue;
    }
    walk->limit = limit;
}

void walk_take_all(struct walk *walk, struct value value, unsigned modifiers)
{
    if (!walk_goes_on(walk) || !walk_settle(walk, &value))
        return;
    if (++walk->nesting > MAX_NESTING) {
        walk_fail(walk, WALK_TOO_LONG);
    } else if (value_has_items(value)) {
        struct items items = walk_items(walk, value);
        walk_take_run(walk, &items, 0, items.count, modifiers);
    } else if (layout_of(walk, value) && (walk->nesting == 1 || walk_step(walk))) {
        take_chain(walk, value, modifiers);
    }
    walk->nesting--;
}
