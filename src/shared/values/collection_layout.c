#include "shared/values/collection_layout.h"

#include <stdlib.h>

static const char *const verbs[] = {
    [STEP_COUNT] = "count",
    [STEP_COUNT_LESS] = "count-less",
    [STEP_KEY] = "key",
    [STEP_NEEDS] = "needs",
    [STEP_NEEDS_NO] = "needs-no",
    [STEP_IF_SET] = "if-set",
    [STEP_IF_LINKED] = "if-linked",
    [STEP_IF_KEYED] = "if-keyed",
    [STEP_ITEM] = "item",
    [STEP_PAIR] = "pair",
    [STEP_ALL] = "all",
    [STEP_ITEM_OR_ALL] = "item-or-all",
    [STEP_FIRST] = "first",
    [STEP_SLICE] = "slice",
    [STEP_RING] = "ring",
    [STEP_RING_TO] = "ring-to",
    [STEP_PAIRS] = "pairs",
    [STEP_BITS] = "bits",
    [STEP_KEYS] = "keys",
    [STEP_VALUES] = "values",
    [STEP_GROUPS] = "groups",
    [STEP_SEQUENCE] = "sequence",
    [STEP_NEXT] = "next",
};

/* In the order of their bits. */
static const char *const modifiers[] = {"reversed", "within", "wrapped"};

/* Returns the text before the separator, and consumes both. */
static struct span take_until(struct span *text, char separator)
{
    size_t size = 0;
    while (size < text->size && text->data[size] != (uint8_t)separator)
        size++;
    struct span taken = span_slice(*text, 0, size);
    *text = span_from(*text, size + 1);
    return taken;
}

/* Returns `count` if the word is not in the list. */
static unsigned index_of(struct span word, const char *const *words, unsigned count)
{
    unsigned index = 0;
    while (index < count && !span_is(word, words[index]))
        index++;
    return index;
}

/* F# ends the names of some fields in `@` and the number of their line. */
static bool is_named(const struct field *field, struct span wanted)
{
    struct span name = field_declared_name(field);
    return span_equal(take_until(&name, '@'), wanted);
}

static bool find_field(const struct type_layout *layout, uint32_t first_field, struct span word,
                       struct step_field *found)
{
    struct span names = take_until(&word, '.');
    while (names.size) {
        struct span name = take_until(&names, '|');
        for (uint32_t i = first_field; i < layout->field_count; i++) {
            if (is_named(&layout->fields[i], name)) {
                *found = (struct step_field){i, word};
                return true;
            }
        }
    }
    return false;
}

static bool read_step(const struct type_layout *layout, uint32_t first_field, struct span words,
                      struct step *step)
{
    struct span word = take_until(&words, ' ');
    for (unsigned bit; (bit = index_of(word, modifiers, COUNT_OF(modifiers))) < COUNT_OF(modifiers);
         word = take_until(&words, ' '))
        step->modifiers |= 1U << bit;
    step->verb = index_of(word, verbs, COUNT_OF(verbs));
    bool sound = step->verb < COUNT_OF(verbs);
    while (sound && words.size)
        sound = step->field_count < MAX_STEP_FIELDS &&
                find_field(layout, first_field, take_until(&words, ' '),
                           &step->fields[step->field_count++]);
    return sound;
}

struct collection_layout *collection_layout_new(const struct collection_type *type,
                                                const struct type_layout *layout,
                                                uint32_t first_field)
{
    struct collection_layout collection = {.kind = type->kind};
    bool sound = type->kind != KIND_OPAQUE;
    for (struct span text = span_of_string(type->steps); sound && text.size;
         text = span_from(text, strlen(" ")))
        sound = collection.step_count < MAX_STEPS &&
                read_step(layout, first_field, take_until(&text, ';'),
                          &collection.steps[collection.step_count++]);
    struct collection_layout *kept = sound ? malloc(sizeof(*kept)) : NULL;
    if (kept)
        *kept = collection;
    return kept;
}
