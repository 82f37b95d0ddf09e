#include "shared/rotation/definition_table.h"

#include "shared/format/record_decoder.h"
#include "shared/format/record_encoder.h"

#include <stdlib.h>

struct definition {
    uint32_t id;
    uint32_t parent; /* a node's caller */
    bool is_held;
    bool is_loaded;
    union {
        struct buffer *records; /* as the agent wrote them; a node has none */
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
    if (!definition->records)
        definition->records = calloc(1, sizeof(*definition->records));
    if (definition->records)
        record_write(definition->records, record.kind, cursor_rest(&record.body));
    table->failed |= !definition->records || definition->records->failed;
}

static struct cursor records_of(const struct definition *definition)
{
    return cursor_over(definition->records ? buffer_span(definition->records) : (struct span){0});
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

/* Calls `map` for each id in a record. */
static void visit_ids(struct record record, id_mapper *map, void *context)
{
    struct record_decoder decoder = {0};
    union record_fields fields;
    if (!record_decode_head(&decoder, record, &fields))
        return;
    layout_map_ids(&decoder.schema->head, &fields, map, context);
    bool entries_have_ids = layout_depends_on_stream(&decoder.schema->entry);
    while (entries_have_ids && record_decode_entry(&decoder, &fields))
        layout_map_ids(&decoder.schema->entry, &fields, map, context);
}

struct destination {
    struct definition_table *table;
    struct definition_output *output;
    struct buffer *out;
};

static id_mapper write_if_missing;

static void write_renumbered(struct destination *to, struct record record)
{
    /* This first pass writes what the record refers to, which must come before it. */
    visit_ids(record, write_if_missing, to);

    struct record_decoder decoder = {0};
    union record_fields fields;
    if (!record_decode_head(&decoder, record, &fields))
        return;
    const struct record_schema *schema = decoder.schema;
    size_t body = record_begin(to->out, (enum record_kind)record.kind);
    layout_map_ids(&schema->head, &fields, write_if_missing, to);
    layout_encode(&schema->head, &fields, to->out);
    if (schema->entry.count && !layout_depends_on_stream(&schema->entry))
        buffer_add_span(to->out, cursor_rest(&decoder.body));
    while (record_decode_entry(&decoder, &fields)) {
        if (layout_map_ids(&schema->entry, &fields, write_if_missing, to))
            layout_encode(&schema->entry, &fields, to->out);
    }
    record_end(to->out, body);
}

/* Returns the output's id for a definition that is not a node. */
static uint32_t write_definition(struct destination *to, enum definition_kind kind,
                                 const struct definition *definition)
{
    size_t index = index_of(to->table, kind, definition);
    uint32_t own_id = id_at(&to->output->ids[kind], index);
    if (own_id)
        return own_id;
    own_id = number(to->output, kind, index);
    struct cursor records = records_of(definition);
    for (struct record record; own_id && record_read(&records, &record);)
        write_renumbered(to, record);
    return own_id;
}

static uint32_t write_if_missing(void *context, enum definition_kind kind, uint32_t id)
{
    struct destination *to = context;
    const struct definition *definition = find(to->table, kind, id);
    return definition ? write_definition(to, kind, definition) : 0;
}

/* Passes a rename or an addition to each output that already has the definition. */
static void pass_change_on(struct definition_table *table, enum definition_kind kind,
                           const struct definition *definition, struct record record)
{
    for (struct definition_output *output = table->outputs; output; output = output->next) {
        if (id_at(&output->ids[kind], index_of(table, kind, definition)))
            write_renumbered(&(struct destination){table, output, &output->changes}, record);
    }
}

/* Returns the definition that a record belongs to, or NULL if the table is to ignore the record. */
static struct definition *definition_for(struct definition_table *table,
                                         const struct record_field *subject, uint64_t id)
{
    enum definition_kind kind = subject->refers_to;
    if (subject->type != STORED_OWNER_ID && id > table->lists[kind].last_id)
        return add(table, kind, (struct definition){.is_loaded = kind == DEFINITION_CODE});
    struct definition *definition = subject->type == STORED_NEW_ID ? NULL : find(table, kind, id);
    if (definition && definition->records && subject->type == STORED_RENAMABLE_ID)
        buffer_truncate(definition->records, 0);
    return definition;
}

static void define_nodes(struct definition_table *table, struct record_decoder *decoder)
{
    for (struct node_entry entry; record_decode_entry(decoder, &entry);) {
        uint32_t id = table->lists[DEFINITION_NODE].last_id + 1;
        struct definition node = {.code = entry.code, .offset = entry.offset};
        if (entry.parent_distance && entry.parent_distance < id)
            node.parent = id - entry.parent_distance;
        add(table, DEFINITION_NODE, node);
    }
}

bool definition_table_take(struct definition_table *table, struct record record)
{
    const struct record_schema *schema = record_schema_of(record.kind);
    const struct record_field *subject = schema ? record_schema_subject(schema) : NULL;
    if (!subject && record.kind != RECORD_STACKS)
        return false;
    struct record_decoder decoder = {0};
    union record_fields head;
    if (!record_decode_head(&decoder, record, &head))
        return true;
    if (!subject) {
        define_nodes(table, &decoder);
        return true;
    }
    struct definition *definition =
        definition_for(table, subject, record_field_load(subject, &head));
    if (definition) {
        definition->is_loaded &= record.kind != RECORD_CODE_UNLOAD;
        add_record(table, definition, record);
        pass_change_on(table, subject->refers_to, definition, record);
    }
    return true;
}

static uint32_t use_record(struct definition_table *table, struct definition_output *output,
                           enum definition_kind kind, uint64_t id, struct buffer *out)
{
    struct definition *definition = find(table, kind, id);
    if (!definition)
        return 0;
    definition->is_held = true;
    return write_definition(&(struct destination){table, output, out}, kind, definition);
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
        layout_encode(&record_schema_of(RECORD_STACKS)->entry,
                      &(struct node_entry){parent ? own_id - parent : 0, code, node->offset},
                      &output->new_nodes);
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

static bool is_kept(const struct definition *definition)
{
    return definition->is_held || definition->is_loaded;
}

static uint32_t hold_id(void *table, enum definition_kind kind, uint32_t id)
{
    definition_table_hold(table, kind, id);
    return id;
}

/* A definition refers only to earlier nodes and earlier kinds, so one pass backwards is enough. */
static void hold_what_is_referred_to(struct definition_table *table)
{
    const struct definition_list *nodes = &table->lists[DEFINITION_NODE];
    for (size_t i = count_of(nodes); i-- > 0;) {
        if (entries_of(nodes)[i].is_held) {
            definition_table_hold(table, DEFINITION_NODE, entries_of(nodes)[i].parent);
            definition_table_hold(table, DEFINITION_CODE, entries_of(nodes)[i].code);
        }
    }
    for (size_t kind = DEFINITION_NODE; kind-- > 0;) {
        const struct definition_list *list = &table->lists[kind];
        for (size_t i = 0; i < count_of(list); i++) {
            const struct definition *definition = &entries_of(list)[i];
            struct cursor records = records_of(definition);
            for (struct record record; is_kept(definition) && record_read(&records, &record);)
                visit_ids(record, hold_id, table);
        }
    }
}

static void drop(enum definition_kind kind, const struct definition *definition)
{
    if (kind != DEFINITION_NODE && definition->records) {
        buffer_free(definition->records);
        free(definition->records);
    }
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
