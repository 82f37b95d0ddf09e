#include "cli/eventpipe/intern_table.h"

#include "cli/eventpipe/metadata.h"
#include "cli/support/memory.h"
#include "cli/support/text.h"
#include "shared/format/format.h"

enum { RUNTIME_STACK_LIMIT = 100 };

struct entry {
    void *value;
    uint64_t variant;
    size_t size;
    uint8_t key[];
};

/* A new entry's value is NULL. */
static struct entry *find_or_add(struct idmap *map, uint64_t variant, struct span key)
{
    uint64_t hash = hash_bytes(variant, key.data, key.size) | 1;
    struct entry *entry;
    for (; (entry = idmap_get_pointer(map, hash)); hash += 2) {
        if (entry->variant == variant && span_equal(key, (struct span){entry->key, entry->size}))
            return entry;
    }
    entry = xcalloc(1, sizeof(*entry) + key.size);
    entry->variant = variant;
    entry->size = key.size;
    if (key.size)
        memcpy(entry->key, key.data, key.size);
    must(idmap_put_pointer(map, hash, entry));
    return entry;
}

static uint64_t variant_of(struct trace_format format)
{
    return idmap_pair(format.version, format.pointer_size);
}

const char *intern_table_name(struct intern_table *interned, struct span name)
{
    struct entry *entry = find_or_add(&interned->names, 0, name);
    if (!entry->value)
        entry->value = text_from_bytes(name);
    return entry->value;
}

static struct event_provider *find_provider(void *interned, const char *name)
{
    struct entry *entry =
        find_or_add(&((struct intern_table *)interned)->providers, 0, span_of_string(name));
    if (!entry->value) {
        struct event_provider *provider = entry->value = xcalloc(1, sizeof(*provider));
        *provider = (struct event_provider){xstrdup(name), provider_kind_of(name), 0};
    }
    return entry->value;
}

const struct event_type *intern_table_type(struct intern_table *interned,
                                           struct trace_format format, struct span row)
{
    struct entry *entry = find_or_add(&interned->types, variant_of(format), row);
    if (!entry->value)
        entry->value = metadata_parse(format, row, find_provider, interned);
    return entry->value;
}

const struct event_stack *intern_table_stack(struct intern_table *interned,
                                             struct trace_format format, struct span addresses)
{
    size_t whole_depth = addresses.size / format.pointer_size;
    size_t depth = whole_depth < MAX_NODE_DEPTH ? whole_depth : MAX_NODE_DEPTH - 1;
    if (!depth)
        return NULL;
    struct entry *entry = find_or_add(&interned->stacks, variant_of(format), addresses);
    if (!entry->value) {
        struct event_stack *stack = entry->value =
            xcalloc(1, sizeof(*stack) + depth * sizeof(*stack->addresses));
        stack->depth = (uint32_t)depth;
        stack->is_cut = depth < whole_depth || (format.version < 6 && depth == RUNTIME_STACK_LIMIT);
        struct cursor c = cursor_over(addresses);
        for (size_t i = 0; i < depth; i++)
            stack->addresses[i] = cursor_uint(&c, format.pointer_size);
    }
    return entry->value;
}

static void free_provider(void *provider)
{
    free(((struct event_provider *)provider)->name);
    free(provider);
}

static void free_type(void *type)
{
    metadata_free(type);
}

static void free_entries(struct idmap *map, void (*free_value)(void *))
{
    for (size_t i = 0; i < map->capacity; i++) {
        struct entry *entry = (struct entry *)(uintptr_t)map->slots[i].value;
        if (entry && entry->value)
            free_value(entry->value);
        free(entry);
    }
    idmap_free(map);
}

void intern_table_free(struct intern_table *interned)
{
    free_entries(&interned->types, free_type);
    free_entries(&interned->stacks, free);
    free_entries(&interned->names, free);
    free_entries(&interned->providers, free_provider);
}
