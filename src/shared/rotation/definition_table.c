#include "shared/rotation/definition_table.h"

#include <stdlib.h>

struct definition {
    uint32_t id;
    uint32_t parent; /* a node's caller, or a method's module */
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

static struct definition *find(const struct definition_table *table, enum definition_kind kind,
                               uint64_t id)
{
    struct definition *entries = entries_of(&table->lists[kind]);
    for (size_t low = 0, high = count_of(&table->lists[kind]); low < high;) {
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

static struct definition *add(struct definition_table *table, enum definition_kind kind,
                              struct definition definition)
{
    struct definition_list *list = &table->lists[kind];
    definition.id = ++list->last_id;
    definition.is_held = true;
    buffer_add(&list->entries, &definition, sizeof(definition));
    table->added++;
    table->failed |= list->entries.failed;
    return list->entries.failed ? NULL : &entries_of(list)[count_of(list) - 1];
}

static void add_record(struct definition_table *table, struct definition *definition,
                       struct record record)
{
    if (definition && !definition->records)
        definition->records = calloc(1, sizeof(*definition->records));
    if (definition && definition->records)
        record_write(definition->records, record.kind, cursor_rest(&record.body));
    table->failed |= definition && (!definition->records || definition->records->failed);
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

static size_t index_of(const struct definition_table *table, enum definition_kind kind,
                       const struct definition *definition)
{
    return (size_t)(definition - entries_of(&table->lists[kind]));
}

static uint32_t id_at(const struct buffer *ids, size_t index)
{
    return index < ids->size / sizeof(uint32_t) ? ((const uint32_t *)(void *)ids->data)[index] : 0;
}

/* Gives the output's next id to the entry at `index`. Zero if memory ran out. */
static uint32_t number(struct definition_output *output, enum definition_kind kind, size_t index)
{
    struct buffer *ids = &output->ids[kind];
    size_t needed = (index + 1) * sizeof(uint32_t);
    size_t missing = needed > ids->size ? needed - ids->size : 0;
    uint8_t *added = missing ? buffer_extend(ids, missing) : NULL;
    if (added)
        memset(added, 0, missing);
    output->new_nodes.failed |= ids->failed;
    return ids->failed ? 0 : (((uint32_t *)(void *)ids->data)[index] = ++output->last_ids[kind]);
}

/* Passes a record, whose body lacks the id, to each output that has the definition already. */
static void pass_change_on(struct definition_table *table, enum definition_kind kind,
                           const struct definition *definition, struct record record)
{
    struct span rest = cursor_rest(&record.body);
    for (struct definition_output *output = table->outputs; output; output = output->next) {
        uint32_t id = id_at(&output->ids[kind], index_of(table, kind, definition));
        if (!id)
            continue;
        size_t body = record_begin(&output->changes, (enum record_kind)record.kind);
        buffer_add_uleb(&output->changes, id);
        buffer_add_span(&output->changes, rest);
        record_end(&output->changes, body);
    }
}

static void write_records(const struct definition *definition, uint32_t id, uint32_t module,
                          struct buffer *out)
{
    struct cursor records =
        cursor_over(definition->records ? buffer_span(definition->records) : (struct span){0});
    for (struct record record; record_read(&records, &record);) {
        size_t body = record_begin(out, (enum record_kind)record.kind);
        buffer_add_uleb(out, id);
        if (record.kind == RECORD_CODE) {
            buffer_add_span(out, read_up_to_module(&record.body));
            cursor_uleb(&record.body);
            buffer_add_uleb(out, module);
        }
        buffer_add_span(out, cursor_rest(&record.body));
        record_end(out, body);
    }
}

static void define(struct definition_table *table, enum definition_kind kind, struct record record)
{
    uint64_t id = cursor_uleb(&record.body);
    struct definition *definition =
        id > table->lists[kind].last_id
            ? add(table, kind, (struct definition){.is_loaded = kind == DEFINITION_CODE})
            : find(table, kind, id);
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
    add_record(table, definition, record);
    pass_change_on(table, kind, definition, record);
}

static void define_nodes(struct definition_table *table, struct cursor body)
{
    while (cursor_more(&body)) {
        uint32_t id = table->lists[DEFINITION_NODE].last_id + 1;
        uint64_t distance = cursor_uleb(&body);
        struct definition node = {.parent =
                                      distance && distance < id ? id - (uint32_t)distance : 0};
        node.code = (uint32_t)cursor_uleb(&body);
        node.offset = (uint32_t)cursor_uleb(&body);
        add(table, DEFINITION_NODE, node);
    }
}

static struct definition *attach(struct definition_table *table, enum definition_kind kind,
                                 struct record record)
{
    struct definition *definition = find(table, kind, cursor_uleb(&record.body));
    add_record(table, definition, record);
    if (definition)
        pass_change_on(table, kind, definition, record);
    return definition;
}

static void unload(struct definition_table *table, struct record record)
{
    struct definition *code = attach(table, DEFINITION_CODE, record);
    if (code)
        code->is_loaded = false;
}

bool definition_table_take(struct definition_table *table, struct record record)
{
    switch (record.kind) {
    case RECORD_THREAD:
        define(table, DEFINITION_THREAD, record);
        return true;
    case RECORD_MODULE:
        define(table, DEFINITION_MODULE, record);
        return true;
    case RECORD_CODE:
        define(table, DEFINITION_CODE, record);
        return true;
    case RECORD_NAME:
        define(table, DEFINITION_NAME, record);
        return true;
    case RECORD_STACKS:
        define_nodes(table, record.body);
        return true;
    case RECORD_EMBEDDED_PDB:
        attach(table, DEFINITION_MODULE, record);
        return true;
    case RECORD_IL_MAP:
        attach(table, DEFINITION_CODE, record);
        return true;
    case RECORD_CODE_UNLOAD:
        unload(table, record);
        return true;
    default:
        return false;
    }
}

static uint32_t use_record(struct definition_table *table, struct definition_output *output,
                           enum definition_kind kind, uint64_t id, struct buffer *out)
{
    struct definition *definition = find(table, kind, id);
    if (!definition)
        return 0;
    definition->is_held = true;
    size_t index = index_of(table, kind, definition);
    uint32_t own_id = id_at(&output->ids[kind], index);
    if (!own_id) {
        uint32_t module = use_record(table, output, DEFINITION_MODULE, definition->parent, out);
        own_id = number(output, kind, index);
        write_records(definition, own_id, module, out);
    }
    return own_id;
}

static uint32_t use_node(struct definition_table *table, struct definition_output *output,
                         uint64_t id, struct buffer *out)
{
    uint32_t parent = 0;
    buffer_truncate(&table->path, 0);
    while (id && !parent) {
        struct definition *node = find(table, DEFINITION_NODE, id);
        if (!node)
            return 0;
        node->is_held = true;
        size_t index = index_of(table, DEFINITION_NODE, node);
        parent = id_at(&output->ids[DEFINITION_NODE], index);
        if (!parent)
            buffer_add(&table->path, &index, sizeof(index));
        id = node->parent;
    }
    table->failed |= table->path.failed;
    const size_t *path = (const void *)table->path.data;
    for (size_t i = table->path.size / sizeof(*path); i-- > 0;) {
        const struct definition *node = &entries_of(&table->lists[DEFINITION_NODE])[path[i]];
        uint32_t code = use_record(table, output, DEFINITION_CODE, node->code, out);
        uint32_t own_id = code ? number(output, DEFINITION_NODE, path[i]) : 0;
        if (!own_id)
            return 0;
        buffer_add_uleb(&output->new_nodes, parent ? own_id - parent : 0);
        buffer_add_uleb(&output->new_nodes, code);
        buffer_add_uleb(&output->new_nodes, node->offset);
        parent = own_id;
    }
    return parent;
}

uint32_t definition_table_use(struct definition_table *table, struct definition_output *output,
                              enum definition_kind kind, uint64_t id, struct buffer *out)
{
    return kind == DEFINITION_NODE ? use_node(table, output, id, out)
                                   : use_record(table, output, kind, id, out);
}

void definition_output_write_nodes(struct definition_output *output, struct buffer *out)
{
    if (output->new_nodes.size)
        record_write(out, RECORD_STACKS, buffer_span(&output->new_nodes));
    out->failed |= output->new_nodes.failed;
    buffer_truncate(&output->new_nodes, 0);
}

void definition_output_write_changes(struct definition_output *output, struct buffer *out)
{
    buffer_add_span(out, buffer_span(&output->changes));
    out->failed |= output->changes.failed;
    buffer_truncate(&output->changes, 0);
}

void definition_output_begin_part(struct definition_output *output)
{
    for (enum definition_kind kind = 0; kind < DEFINITION_KINDS; kind++) {
        buffer_truncate(&output->ids[kind], 0);
        output->last_ids[kind] = 0;
    }
    buffer_truncate(&output->changes, 0);
}

void definition_table_add_output(struct definition_table *table, struct definition_output *output)
{
    output->next = table->outputs;
    table->outputs = output;
}

void definition_table_remove_output(struct definition_table *table,
                                    struct definition_output *output)
{
    struct definition_output **link = &table->outputs;
    while (*link != output)
        link = &(*link)->next;
    *link = output->next;
    for (enum definition_kind kind = 0; kind < DEFINITION_KINDS; kind++)
        buffer_free(&output->ids[kind]);
    buffer_free(&output->new_nodes);
    buffer_free(&output->changes);
    *output = (struct definition_output){0};
}

void definition_table_hold(struct definition_table *table, enum definition_kind kind, uint64_t id)
{
    struct definition *definition = find(table, kind, id);
    if (definition)
        definition->is_held = true;
}

static void hold_what_is_referred_to(struct definition_table *table)
{
    const struct definition_list *nodes = &table->lists[DEFINITION_NODE];
    for (size_t i = count_of(nodes); i-- > 0;) {
        if (entries_of(nodes)[i].is_held) {
            definition_table_hold(table, DEFINITION_NODE, entries_of(nodes)[i].parent);
            definition_table_hold(table, DEFINITION_CODE, entries_of(nodes)[i].code);
        }
    }
    const struct definition_list *code = &table->lists[DEFINITION_CODE];
    for (size_t i = 0; i < count_of(code); i++) {
        if (entries_of(code)[i].is_held || entries_of(code)[i].is_loaded)
            definition_table_hold(table, DEFINITION_MODULE, entries_of(code)[i].parent);
    }
}

static void drop(enum definition_kind kind, const struct definition *definition)
{
    if (kind != DEFINITION_NODE && definition->records) {
        buffer_free(definition->records);
        free(definition->records);
    }
}

static bool is_kept(const struct definition *definition)
{
    return definition->is_held || definition->is_loaded;
}

static void sweep_ids(struct buffer *ids, const struct definition *entries)
{
    uint32_t *all = (void *)ids->data;
    size_t kept = 0;
    for (size_t i = 0; i < ids->size / sizeof(*all); i++) {
        if (is_kept(&entries[i]))
            all[kept++] = all[i];
    }
    buffer_truncate(ids, kept * sizeof(*all));
}

void definition_table_sweep(struct definition_table *table)
{
    hold_what_is_referred_to(table);
    table->added = table->kept = 0;
    for (enum definition_kind kind = 0; kind < DEFINITION_KINDS; kind++) {
        struct definition_list *list = &table->lists[kind];
        struct definition *entries = entries_of(list);
        for (struct definition_output *output = table->outputs; output; output = output->next)
            sweep_ids(&output->ids[kind], entries);
        size_t kept = 0;
        for (size_t i = 0; i < count_of(list); i++) {
            if (is_kept(&entries[i])) {
                entries[kept] = entries[i];
                entries[kept++].is_held = false;
            } else {
                drop(kind, &entries[i]);
            }
        }
        buffer_truncate(&list->entries, kept * sizeof(*entries));
        table->kept += kept;
    }
}

void definition_table_free(struct definition_table *table)
{
    for (enum definition_kind kind = 0; kind < DEFINITION_KINDS; kind++) {
        for (size_t i = 0; i < count_of(&table->lists[kind]); i++)
            drop(kind, &entries_of(&table->lists[kind])[i]);
        buffer_free(&table->lists[kind].entries);
    }
    buffer_free(&table->path);
    *table = (struct definition_table){0};
}
