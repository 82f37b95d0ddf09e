#include "shared/rotation/definition_table.h"

#include <stdlib.h>

struct definition {
    uint32_t id;
    uint32_t id_in_part; /* zero until it has been written there */
    uint32_t parent;     /* a node's caller, or a method's module */
    bool is_held;
    bool is_loaded;
    union {
        struct buffer *records; /* their bodies lack the id */
        struct {
            uint32_t code;
            uint32_t offset;
        };
    };
};

static size_t count_of(const struct definition_list *list)
{
    return list->entries.size / sizeof(struct definition);
}

static struct definition *entries_of(const struct definition_list *list)
{
    return (struct definition *)(void *)list->entries.data;
}

static struct definition *find(const struct definition_table *definitions,
                               enum definition_kind kind, uint64_t id)
{
    struct definition *entries = entries_of(&definitions->lists[kind]);
    for (size_t low = 0, high = count_of(&definitions->lists[kind]); low < high;) {
        size_t middle = low + (high - low) / 2;
        if (entries[middle].id == id)
            return &entries[middle];
        if (entries[middle].id < id)
            low = middle + 1;
        else
            high = middle;
    }
    return NULL;
}

static struct definition *add(struct definition_table *definitions, enum definition_kind kind,
                              struct definition definition)
{
    struct definition_list *list = &definitions->lists[kind];
    definition.id = ++list->last_id;
    definition.is_held = true;
    buffer_add(&list->entries, &definition, sizeof(definition));
    definitions->added++;
    definitions->failed |= list->entries.failed;
    return list->entries.failed ? NULL : &entries_of(list)[count_of(list) - 1];
}

static void add_record(struct definition_table *definitions, struct definition *definition,
                       struct record record)
{
    if (definition && !definition->records)
        definition->records = calloc(1, sizeof(*definition->records));
    if (definition && definition->records)
        record_write(definition->records, record.kind, cursor_rest(&record.body));
    definitions->failed |= definition && (!definition->records || definition->records->failed);
}

/* Leaves the cursor at the module's id. */
static struct span read_up_to_module(struct cursor *code)
{
    const uint8_t *start = code->at;
    for (int number = 0; number < 4; number++)
        cursor_uleb(code);
    cursor_block(code);
    return (struct span){start, (size_t)(code->at - start)};
}

static void write_records(const struct definition *definition, uint32_t module, struct buffer *out)
{
    struct cursor records =
        cursor_over(definition->records ? buffer_span(definition->records) : (struct span){0});
    for (struct record record; record_read(&records, &record);) {
        size_t body = record_begin(out, (enum record_kind)record.kind);
        buffer_add_uleb(out, definition->id_in_part);
        if (record.kind == RECORD_CODE) {
            buffer_add_span(out, read_up_to_module(&record.body));
            cursor_uleb(&record.body);
            buffer_add_uleb(out, module);
        }
        buffer_add_span(out, cursor_rest(&record.body));
        record_end(out, body);
    }
}

static void define(struct definition_table *definitions, enum definition_kind kind,
                   struct record record, struct buffer *out)
{
    uint64_t id = cursor_uleb(&record.body);
    struct definition *definition =
        id > definitions->lists[kind].last_id
            ? add(definitions, kind, (struct definition){.is_loaded = kind == DEFINITION_CODE})
            : find(definitions, kind, id);
    if (!definition)
        return;
    if (kind == DEFINITION_CODE) {
        struct cursor code = record.body;
        read_up_to_module(&code);
        definition->parent = (uint32_t)cursor_uleb(&code);
    }
    /* A repeated id is a rename. */
    if (definition->records)
        buffer_truncate(definition->records, 0);
    add_record(definitions, definition, record);
    if (definition->id_in_part)
        write_records(definition, 0, out);
}

static void define_nodes(struct definition_table *definitions, struct cursor body)
{
    while (cursor_more(&body)) {
        uint32_t id = definitions->lists[DEFINITION_NODE].last_id + 1;
        uint64_t distance = cursor_uleb(&body);
        struct definition node = {.parent =
                                      distance && distance < id ? id - (uint32_t)distance : 0};
        node.code = (uint32_t)cursor_uleb(&body);
        node.offset = (uint32_t)cursor_uleb(&body);
        add(definitions, DEFINITION_NODE, node);
    }
}

static void unload(struct definition_table *definitions, struct cursor body, struct buffer *out)
{
    struct definition *code = find(definitions, DEFINITION_CODE, cursor_uleb(&body));
    if (code)
        code->is_loaded = false;
    if (!code || !code->id_in_part)
        return;
    size_t record = record_begin(out, RECORD_CODE_UNLOAD);
    buffer_add_uleb(out, code->id_in_part);
    buffer_add_span(out, cursor_rest(&body));
    record_end(out, record);
}

static void attach(struct definition_table *definitions, enum definition_kind kind,
                   struct record record)
{
    struct definition *definition = find(definitions, kind, cursor_uleb(&record.body));
    add_record(definitions, definition, record);
}

bool definition_table_take(struct definition_table *definitions, struct record record,
                           struct buffer *out)
{
    switch (record.kind) {
    case RECORD_THREAD:
        define(definitions, DEFINITION_THREAD, record, out);
        return true;
    case RECORD_MODULE:
        define(definitions, DEFINITION_MODULE, record, out);
        return true;
    case RECORD_CODE:
        define(definitions, DEFINITION_CODE, record, out);
        return true;
    case RECORD_NAME:
        define(definitions, DEFINITION_NAME, record, out);
        return true;
    case RECORD_STACKS:
        define_nodes(definitions, record.body);
        return true;
    case RECORD_EMBEDDED_PDB:
        attach(definitions, DEFINITION_MODULE, record);
        return true;
    case RECORD_IL_MAP:
        attach(definitions, DEFINITION_CODE, record);
        return true;
    case RECORD_CODE_UNLOAD:
        unload(definitions, record.body, out);
        return true;
    default:
        return false;
    }
}

static uint32_t use_record(struct definition_table *definitions, enum definition_kind kind,
                           struct definition *definition, uint32_t module, struct buffer *out)
{
    if (!definition)
        return 0;
    definition->is_held = true;
    if (!definition->id_in_part) {
        definition->id_in_part = ++definitions->lists[kind].last_id_in_part;
        write_records(definition, module, out);
    }
    return definition->id_in_part;
}

static uint32_t use_code(struct definition_table *definitions, uint64_t id, struct buffer *out)
{
    struct definition *code = find(definitions, DEFINITION_CODE, id);
    struct definition *module = code ? find(definitions, DEFINITION_MODULE, code->parent) : NULL;
    return use_record(definitions, DEFINITION_CODE, code,
                      use_record(definitions, DEFINITION_MODULE, module, 0, out), out);
}

static uint32_t use_node(struct definition_table *definitions, uint64_t id, struct buffer *out)
{
    uint32_t parent = 0;
    buffer_truncate(&definitions->path, 0);
    while (id && !parent) {
        struct definition *node = find(definitions, DEFINITION_NODE, id);
        if (!node)
            return 0;
        node->is_held = true;
        parent = node->id_in_part;
        if (!parent)
            buffer_add(&definitions->path, &(uintptr_t){(uintptr_t)node}, sizeof(uintptr_t));
        id = node->parent;
    }
    definitions->failed |= definitions->path.failed;
    const uintptr_t *path = (const void *)definitions->path.data;
    for (size_t i = definitions->path.size / sizeof(*path); i-- > 0;) {
        struct definition *node = (struct definition *)path[i];
        uint32_t code = use_code(definitions, node->code, out);
        if (!code)
            return 0;
        node->id_in_part = ++definitions->lists[DEFINITION_NODE].last_id_in_part;
        buffer_add_uleb(&definitions->new_nodes, parent ? node->id_in_part - parent : 0);
        buffer_add_uleb(&definitions->new_nodes, code);
        buffer_add_uleb(&definitions->new_nodes, node->offset);
        parent = node->id_in_part;
    }
    return parent;
}

uint32_t definition_table_use(struct definition_table *definitions, enum definition_kind kind,
                              uint64_t id, struct buffer *out)
{
    return kind == DEFINITION_NODE ? use_node(definitions, id, out)
           : kind == DEFINITION_CODE
               ? use_code(definitions, id, out)
               : use_record(definitions, kind, find(definitions, kind, id), 0, out);
}

void definition_table_write_nodes(struct definition_table *definitions, struct buffer *out)
{
    if (definitions->new_nodes.size)
        record_write(out, RECORD_STACKS, buffer_span(&definitions->new_nodes));
    definitions->failed |= definitions->new_nodes.failed;
    buffer_truncate(&definitions->new_nodes, 0);
}

void definition_table_begin_part(struct definition_table *definitions)
{
    for (struct definition_list *list = definitions->lists;
         list < definitions->lists + DEFINITION_KINDS; list++) {
        list->last_id_in_part = 0;
        for (size_t i = 0; i < count_of(list); i++)
            entries_of(list)[i].id_in_part = 0;
    }
}

void definition_table_hold(struct definition_table *definitions, enum definition_kind kind,
                           uint64_t id)
{
    struct definition *definition = find(definitions, kind, id);
    if (definition)
        definition->is_held = true;
}

static void hold_what_is_referred_to(struct definition_table *definitions)
{
    const struct definition_list *nodes = &definitions->lists[DEFINITION_NODE];
    for (size_t i = count_of(nodes); i-- > 0;) {
        if (entries_of(nodes)[i].is_held) {
            definition_table_hold(definitions, DEFINITION_NODE, entries_of(nodes)[i].parent);
            definition_table_hold(definitions, DEFINITION_CODE, entries_of(nodes)[i].code);
        }
    }
    const struct definition_list *code = &definitions->lists[DEFINITION_CODE];
    for (size_t i = 0; i < count_of(code); i++) {
        if (entries_of(code)[i].is_held || entries_of(code)[i].is_loaded)
            definition_table_hold(definitions, DEFINITION_MODULE, entries_of(code)[i].parent);
    }
}

static void drop(enum definition_kind kind, const struct definition *definition)
{
    if (kind != DEFINITION_NODE && definition->records) {
        buffer_free(definition->records);
        free(definition->records);
    }
}

void definition_table_sweep(struct definition_table *definitions)
{
    hold_what_is_referred_to(definitions);
    for (enum definition_kind kind = 0; kind < DEFINITION_KINDS; kind++) {
        struct definition_list *list = &definitions->lists[kind];
        struct definition *entries = entries_of(list);
        size_t kept = 0;
        for (size_t i = 0; i < count_of(list); i++) {
            if (entries[i].is_held || entries[i].is_loaded) {
                entries[kept] = entries[i];
                entries[kept++].is_held = false;
            } else {
                drop(kind, &entries[i]);
            }
        }
        buffer_truncate(&list->entries, kept * sizeof(*entries));
    }
    definitions->added = 0;
}

size_t definition_table_size(const struct definition_table *definitions)
{
    size_t count = 0;
    for (enum definition_kind kind = 0; kind < DEFINITION_KINDS; kind++)
        count += count_of(&definitions->lists[kind]);
    return count;
}

void definition_table_free(struct definition_table *definitions)
{
    for (enum definition_kind kind = 0; kind < DEFINITION_KINDS; kind++) {
        for (size_t i = 0; i < count_of(&definitions->lists[kind]); i++)
            drop(kind, &entries_of(&definitions->lists[kind])[i]);
        buffer_free(&definitions->lists[kind].entries);
    }
    buffer_free(&definitions->new_nodes);
    buffer_free(&definitions->path);
    *definitions = (struct definition_table){0};
}
