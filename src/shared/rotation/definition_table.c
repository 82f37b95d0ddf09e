#include "shared/rotation/definition_table.h"

#include <stdlib.h>

struct term {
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

static size_t count_of(const struct term_list *list)
{
    return list->terms.size / sizeof(struct term);
}

static struct term *terms_of(const struct term_list *list)
{
    return (struct term *)(void *)list->terms.data;
}

static struct term *find(const struct glossary *glossary, enum term_kind kind, uint64_t id)
{
    struct term *terms = terms_of(&glossary->lists[kind]);
    for (size_t low = 0, high = count_of(&glossary->lists[kind]); low < high;) {
        size_t middle = low + (high - low) / 2;
        if (terms[middle].id == id)
            return &terms[middle];
        if (terms[middle].id < id)
            low = middle + 1;
        else
            high = middle;
    }
    return NULL;
}

static struct term *add(struct glossary *glossary, enum term_kind kind, struct term term)
{
    struct term_list *list = &glossary->lists[kind];
    term.id = ++list->last_id;
    term.is_held = true;
    buffer_add(&list->terms, &term, sizeof(term));
    glossary->added++;
    glossary->failed |= list->terms.failed;
    return list->terms.failed ? NULL : &terms_of(list)[count_of(list) - 1];
}

static void add_record(struct glossary *glossary, struct term *term, struct record record)
{
    if (term && !term->records)
        term->records = calloc(1, sizeof(*term->records));
    if (term && term->records)
        record_write(term->records, record.kind, cursor_rest(&record.body));
    glossary->failed |= term && (!term->records || term->records->failed);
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

static void write_records(const struct term *term, uint32_t module, struct buffer *out)
{
    struct cursor records =
        cursor_over(term->records ? buffer_span(term->records) : (struct span){0});
    for (struct record record; record_read(&records, &record);) {
        size_t body = record_begin(out, (enum record_kind)record.kind);
        buffer_add_uleb(out, term->id_in_part);
        if (record.kind == RECORD_CODE) {
            buffer_add_span(out, read_up_to_module(&record.body));
            cursor_uleb(&record.body);
            buffer_add_uleb(out, module);
        }
        buffer_add_span(out, cursor_rest(&record.body));
        record_end(out, body);
    }
}

static void define(struct glossary *glossary, enum term_kind kind, struct record record,
                   struct buffer *out)
{
    uint64_t id = cursor_uleb(&record.body);
    struct term *term = id > glossary->lists[kind].last_id
                            ? add(glossary, kind, (struct term){.is_loaded = kind == TERM_CODE})
                            : find(glossary, kind, id);
    if (!term)
        return;
    if (kind == TERM_CODE) {
        struct cursor code = record.body;
        read_up_to_module(&code);
        term->parent = (uint32_t)cursor_uleb(&code);
    }
    /* A repeated id is a rename. */
    if (term->records)
        buffer_truncate(term->records, 0);
    add_record(glossary, term, record);
    if (term->id_in_part)
        write_records(term, 0, out);
}

static void define_nodes(struct glossary *glossary, struct cursor body)
{
    while (cursor_more(&body)) {
        uint32_t id = glossary->lists[TERM_NODE].last_id + 1;
        uint64_t distance = cursor_uleb(&body);
        struct term node = {.parent = distance && distance < id ? id - (uint32_t)distance : 0};
        node.code = (uint32_t)cursor_uleb(&body);
        node.offset = (uint32_t)cursor_uleb(&body);
        add(glossary, TERM_NODE, node);
    }
}

static void unload(struct glossary *glossary, struct cursor body, struct buffer *out)
{
    struct term *code = find(glossary, TERM_CODE, cursor_uleb(&body));
    if (code)
        code->is_loaded = false;
    if (!code || !code->id_in_part)
        return;
    size_t record = record_begin(out, RECORD_CODE_UNLOAD);
    buffer_add_uleb(out, code->id_in_part);
    buffer_add_span(out, cursor_rest(&body));
    record_end(out, record);
}

static void attach(struct glossary *glossary, enum term_kind kind, struct record record)
{
    struct term *term = find(glossary, kind, cursor_uleb(&record.body));
    add_record(glossary, term, record);
}

bool glossary_take(struct glossary *glossary, struct record record, struct buffer *out)
{
    switch (record.kind) {
    case RECORD_THREAD:
        define(glossary, TERM_THREAD, record, out);
        return true;
    case RECORD_MODULE:
        define(glossary, TERM_MODULE, record, out);
        return true;
    case RECORD_CODE:
        define(glossary, TERM_CODE, record, out);
        return true;
    case RECORD_NAME:
        define(glossary, TERM_NAME, record, out);
        return true;
    case RECORD_STACKS:
        define_nodes(glossary, record.body);
        return true;
    case RECORD_EMBEDDED_PDB:
        attach(glossary, TERM_MODULE, record);
        return true;
    case RECORD_IL_MAP:
        attach(glossary, TERM_CODE, record);
        return true;
    case RECORD_CODE_UNLOAD:
        unload(glossary, record.body, out);
        return true;
    default:
        return false;
    }
}

static uint32_t use_record(struct glossary *glossary, enum term_kind kind, struct term *term,
                           uint32_t module, struct buffer *out)
{
    if (!term)
        return 0;
    term->is_held = true;
    if (!term->id_in_part) {
        term->id_in_part = ++glossary->lists[kind].last_id_in_part;
        write_records(term, module, out);
    }
    return term->id_in_part;
}

static uint32_t use_code(struct glossary *glossary, uint64_t id, struct buffer *out)
{
    struct term *code = find(glossary, TERM_CODE, id);
    struct term *module = code ? find(glossary, TERM_MODULE, code->parent) : NULL;
    return use_record(glossary, TERM_CODE, code, use_record(glossary, TERM_MODULE, module, 0, out),
                      out);
}

static uint32_t use_node(struct glossary *glossary, uint64_t id, struct buffer *out)
{
    uint32_t parent = 0;
    buffer_truncate(&glossary->path, 0);
    while (id && !parent) {
        struct term *node = find(glossary, TERM_NODE, id);
        if (!node)
            return 0;
        node->is_held = true;
        parent = node->id_in_part;
        if (!parent)
            buffer_add(&glossary->path, &(uintptr_t){(uintptr_t)node}, sizeof(uintptr_t));
        id = node->parent;
    }
    glossary->failed |= glossary->path.failed;
    const uintptr_t *path = (const void *)glossary->path.data;
    for (size_t i = glossary->path.size / sizeof(*path); i-- > 0;) {
        struct term *node = (struct term *)path[i];
        uint32_t code = use_code(glossary, node->code, out);
        if (!code)
            return 0;
        node->id_in_part = ++glossary->lists[TERM_NODE].last_id_in_part;
        buffer_add_uleb(&glossary->new_nodes, parent ? node->id_in_part - parent : 0);
        buffer_add_uleb(&glossary->new_nodes, code);
        buffer_add_uleb(&glossary->new_nodes, node->offset);
        parent = node->id_in_part;
    }
    return parent;
}

uint32_t glossary_use(struct glossary *glossary, enum term_kind kind, uint64_t id,
                      struct buffer *out)
{
    return kind == TERM_NODE   ? use_node(glossary, id, out)
           : kind == TERM_CODE ? use_code(glossary, id, out)
                               : use_record(glossary, kind, find(glossary, kind, id), 0, out);
}

void glossary_write_nodes(struct glossary *glossary, struct buffer *out)
{
    if (glossary->new_nodes.size)
        record_write(out, RECORD_STACKS, buffer_span(&glossary->new_nodes));
    glossary->failed |= glossary->new_nodes.failed;
    buffer_truncate(&glossary->new_nodes, 0);
}

void glossary_begin_part(struct glossary *glossary)
{
    for (struct term_list *list = glossary->lists; list < glossary->lists + TERM_KINDS; list++) {
        list->last_id_in_part = 0;
        for (size_t i = 0; i < count_of(list); i++)
            terms_of(list)[i].id_in_part = 0;
    }
}

void glossary_hold(struct glossary *glossary, enum term_kind kind, uint64_t id)
{
    struct term *term = find(glossary, kind, id);
    if (term)
        term->is_held = true;
}

static void hold_what_is_referred_to(struct glossary *glossary)
{
    const struct term_list *nodes = &glossary->lists[TERM_NODE];
    for (size_t i = count_of(nodes); i-- > 0;) {
        if (terms_of(nodes)[i].is_held) {
            glossary_hold(glossary, TERM_NODE, terms_of(nodes)[i].parent);
            glossary_hold(glossary, TERM_CODE, terms_of(nodes)[i].code);
        }
    }
    const struct term_list *code = &glossary->lists[TERM_CODE];
    for (size_t i = 0; i < count_of(code); i++) {
        if (terms_of(code)[i].is_held || terms_of(code)[i].is_loaded)
            glossary_hold(glossary, TERM_MODULE, terms_of(code)[i].parent);
    }
}

static void drop(enum term_kind kind, const struct term *term)
{
    if (kind != TERM_NODE && term->records) {
        buffer_free(term->records);
        free(term->records);
    }
}

void glossary_sweep(struct glossary *glossary)
{
    hold_what_is_referred_to(glossary);
    for (enum term_kind kind = 0; kind < TERM_KINDS; kind++) {
        struct term_list *list = &glossary->lists[kind];
        struct term *terms = terms_of(list);
        size_t kept = 0;
        for (size_t i = 0; i < count_of(list); i++) {
            if (terms[i].is_held || terms[i].is_loaded) {
                terms[kept] = terms[i];
                terms[kept++].is_held = false;
            } else {
                drop(kind, &terms[i]);
            }
        }
        buffer_truncate(&list->terms, kept * sizeof(*terms));
    }
    glossary->added = 0;
}

size_t glossary_size(const struct glossary *glossary)
{
    size_t count = 0;
    for (enum term_kind kind = 0; kind < TERM_KINDS; kind++)
        count += count_of(&glossary->lists[kind]);
    return count;
}

void glossary_free(struct glossary *glossary)
{
    for (enum term_kind kind = 0; kind < TERM_KINDS; kind++) {
        for (size_t i = 0; i < count_of(&glossary->lists[kind]); i++)
            drop(kind, &terms_of(&glossary->lists[kind])[i]);
        buffer_free(&glossary->lists[kind].terms);
    }
    buffer_free(&glossary->new_nodes);
    buffer_free(&glossary->path);
    *glossary = (struct glossary){0};
}
