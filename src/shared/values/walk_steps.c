/* Implements each verb of collection_layout.h. */
#include "shared/values/walk.h"

/* If the owner has no such field, ends the walk and returns an unreadable value. */
static struct value field_named(struct walk *walk, struct value owner, struct span name)
{
    const struct field *field = walk_settle(walk, &owner) && owner.type.layout
                                    ? layout_field(owner.type.layout, name)
                                    : NULL;
    if (!field)
        walk_fail(walk, WALK_NO_ENTRIES);
    return field ? value_field(owner, field) : (struct value){0};
}

struct value walk_field(struct walk *walk, struct value node, const struct step *step, size_t index)
{
    const struct step_field *wanted = &step->fields[index];
    struct value field = value_field(node, &node.type.layout->fields[wanted->index]);
    return wanted->inner.size ? field_named(walk, field, wanted->inner) : field;
}

/* Reads a number, a flag or a reference. Any other value ends the walk. */
static uint64_t bits_of(struct walk *walk, struct value value)
{
    if (value.type.element == ELEMENT_TYPE_END || value.type.element == ELEMENT_TYPE_VALUETYPE)
        walk_fail(walk, WALK_NO_ENTRIES);
    return walk->end == WALK_DONE ? value_bits(value) : 0;
}

static uint64_t bits_at(struct walk *walk, struct value node, const struct step *step, size_t index)
{
    return bits_of(walk, walk_field(walk, node, step, index));
}

/* Memory and ReadOnlySequence keep flags in the top bit of an index. */
static uint32_t index_at(struct walk *walk, struct value node, const struct step *step,
                         size_t index)
{
    return (uint32_t)bits_at(walk, node, step, index) & INT32_MAX;
}

/* A count may be below zero while another thread changes it. */
static uint32_t count_of(int64_t number)
{
    return number > 0 && number <= INT32_MAX ? (uint32_t)number : 0;
}

static uint32_t count_at(struct walk *walk, struct value node, const struct step *step,
                         size_t index)
{
    return count_of((int64_t)bits_at(walk, node, step, index));
}

static struct items items_of(struct walk *walk, struct value array)
{
    return walk_settle(walk, &array) ? walk_items(walk, array) : (struct items){0};
}

static int64_t sum_of(struct walk *walk, struct value numbers)
{
    if (numbers.type.element != ELEMENT_TYPE_OBJECT)
        return (int32_t)bits_of(walk, numbers);
    struct items items = items_of(walk, numbers);
    int64_t sum = 0;
    struct value item;
    for (uint32_t i = 0; i < items.count && walk_item_at(walk, &items, i, &item); i++)
        sum += (int32_t)bits_of(walk, item);
    return sum;
}

uint64_t walk_stated_count(struct walk *walk, struct value node, const struct step *step)
{
    int64_t first = sum_of(walk, walk_field(walk, node, step, 0));
    int64_t second = step->field_count > 1 ? count_at(walk, node, step, 1) : 0;
    return count_of(step->verb == STEP_COUNT_LESS ? first - second : first + second);
}

static bool is_keyed(struct walk *walk, struct value bucket, struct value key)
{
    if (!walk_settle(walk, &key))
        return false;
    const struct type_layout *element =
        value_form(key) == FORM_ARRAY ? key.type.layout->element.layout : NULL;
    return !element || element->id != bucket.type.layout->id;
}

static void take_ring(struct walk *walk, struct value node, const struct step *step)
{
    struct items items = items_of(walk, walk_field(walk, node, step, 0));
    uint32_t head = (uint32_t)bits_at(walk, node, step, 1);
    uint32_t count = (uint32_t)bits_at(walk, node, step, 2);
    if (!items.count)
        return;
    /* ConcurrentQueue freezes a segment by adding twice its length to its tail. */
    if (step->verb == STEP_RING_TO)
        count = (uint32_t)((count - head) % (2 * (uint64_t)items.count));
    if (count <= items.count)
        walk_take_run(walk, &items, head % items.count, count, step->modifiers);
}

static void take_pairs(struct walk *walk, struct value node, const struct step *step)
{
    struct items keys = items_of(walk, walk_field(walk, node, step, 0));
    struct items values = items_of(walk, walk_field(walk, node, step, 1));
    uint32_t count = step->field_count > 2 ? count_at(walk, node, step, 2) : keys.count;
    count = count < keys.count ? count : keys.count;
    count = count < values.count ? count : values.count;
    for (uint32_t i = (uint32_t)walk_pass(walk, count); i < count && walk_step(walk); i++) {
        struct entry pair = {0};
        if (walk_item_at(walk, &keys, i, &pair.key) && walk_item_at(walk, &values, i, &pair.value))
            walk_take_pair(walk, &pair);
    }
}

static void take_bits(struct walk *walk, struct value node, const struct step *step)
{
    static const uint8_t truths[] = {false, true};
    struct items words = items_of(walk, walk_field(walk, node, step, 0));
    uint64_t width = 8 * (uint64_t)words.stride;
    uint64_t count = count_at(walk, node, step, 1);
    count = count < words.count * width ? count : words.count * width;
    struct value word;
    for (uint64_t i = walk_pass(walk, count);
         i < count && walk_step(walk) && walk_item_at(walk, &words, (uint32_t)(i / width), &word);
         i++) {
        const uint8_t *truth = &truths[word.at[i % width / 8] >> i % 8 & 1];
        walk_take_item(walk, (struct value){{.element = ELEMENT_TYPE_BOOLEAN}, truth, false});
    }
}

static void take_side(struct walk *walk, struct value node, const struct step *step)
{
    bool is_keys =
        step->verb == STEP_KEYS && (step->field_count == 1 || bits_at(walk, node, step, 1));
    if (walk->wanted != WANT_ITEMS) {
        walk_fail(walk, WALK_NO_ENTRIES);
        return;
    }
    walk->wanted = is_keys ? WANT_KEYS : WANT_VALUES;
    walk_take_all(walk, walk_field(walk, node, step, 0), 0);
    walk->wanted = WANT_ITEMS;
}

static void take_groups(struct walk *walk, struct value group)
{
    while (walk_step(walk) && walk_settle(walk, &group)) {
        group = field_named(walk, group, span_of_string("_next"));
        struct value key = field_named(walk, group, span_of_string(GROUP_KEY));
        walk_take_pair(walk, &(struct entry){key, group, true});
    }
}

/*
 * Returns the running index of a ReadOnlySequence's segment. It is zero if the sequence is a single
 * array or string.
 */
static uint64_t start_of(struct walk *walk, struct value part)
{
    return walk_settle(walk, &part) && !value_has_items(part)
               ? bits_of(walk, field_named(walk, part, span_of_string("RunningIndex")))
               : 0;
}

static void take_sequence(struct walk *walk, struct value node, const struct step *step)
{
    struct value first = walk_field(walk, node, step, 0);
    uint32_t index = index_at(walk, node, step, 1);
    uint64_t start = start_of(walk, first) + index;
    uint64_t end = start_of(walk, walk_field(walk, node, step, 2)) + index_at(walk, node, step, 3);
    walk_take_slice(walk, first, index, end > start ? end - start : 0);
}

static void take_item_or_all(struct walk *walk, struct value value)
{
    struct value settled = value;
    if (walk_settle(walk, &settled) && value_form(settled) == FORM_STRING)
        walk_take_item(walk, value);
    else
        walk_take_all(walk, value, 0);
}

/*
 * These verbs are kept out of walk_follow_step(), which recurses into trees, so that each level of
 * a tree uses little stack.
 */
__attribute__((noinline)) static void take_many(struct walk *walk, struct value node,
                                                const struct step *step)
{
    struct value first = walk_field(walk, node, step, 0);
    if (step->verb == STEP_FIRST) {
        struct items items = items_of(walk, first);
        walk_take_run(walk, &items, 0, count_at(walk, node, step, 1), step->modifiers);
    } else if (step->verb == STEP_SLICE) {
        walk_take_slice(walk, first, index_at(walk, node, step, 1), count_at(walk, node, step, 2));
    } else if (step->verb == STEP_RING || step->verb == STEP_RING_TO) {
        take_ring(walk, node, step);
    } else if (step->verb == STEP_PAIRS) {
        take_pairs(walk, node, step);
    } else if (step->verb == STEP_BITS) {
        take_bits(walk, node, step);
    } else if (step->verb == STEP_KEYS || step->verb == STEP_VALUES) {
        take_side(walk, node, step);
    } else if (step->verb == STEP_GROUPS) {
        take_groups(walk, first);
    } else if (step->verb == STEP_SEQUENCE) {
        take_sequence(walk, node, step);
    } else if (step->verb == STEP_ITEM_OR_ALL) {
        take_item_or_all(walk, first);
    } else if (step->verb == STEP_PAIR) {
        walk_take_pair(walk, &(struct entry){first, walk_field(walk, node, step, 1), false});
    }
}

bool walk_follow_step(struct walk *walk, struct value node, const struct step *step)
{
    switch (step->verb) {
    case STEP_COUNT:
    case STEP_COUNT_LESS:
    case STEP_KEY:
    case STEP_NEXT:
        break;
    case STEP_NEEDS:
    case STEP_NEEDS_NO:
        if ((bits_at(walk, node, step, 0) != 0) != (step->verb == STEP_NEEDS))
            walk_fail(walk, WALK_NO_ENTRIES);
        break;
    case STEP_IF_SET:
        return bits_at(walk, node, step, 0);
    case STEP_IF_LINKED:
        return (int64_t)bits_at(walk, node, step, 0) >= -1;
    case STEP_IF_KEYED:
        return is_keyed(walk, node, walk_field(walk, node, step, 0));
    case STEP_ITEM:
        walk_take_item(walk, walk_field(walk, node, step, 0));
        break;
    case STEP_ALL:
        walk_take_all(walk, walk_field(walk, node, step, 0), step->modifiers);
        break;
    default:
        take_many(walk, node, step);
    }
    return true;
}
