#include "shared/rotation/splitter.h"

#include "shared/format/callbacks.h"

enum { MAX_PREAMBLE_SIZE = 16 << 10 };

/* Reads entries from `in`, and writes them to the splitter's. Definitions go to `out`. */
struct copier {
    struct splitter *splitter;
    struct cursor in;
    struct buffer *out;
};

static uint64_t copy_number(struct copier *c)
{
    uint64_t number = cursor_uleb(&c->in);
    buffer_add_uleb(&c->splitter->entries, number);
    return number;
}

static void copy_numbers(struct copier *c, int count)
{
    while (count-- > 0)
        copy_number(c);
}

static uint32_t copy_id(struct copier *c, enum definition_kind kind)
{
    uint32_t id = definition_table_use(c->splitter->definitions, &c->splitter->output, kind,
                                       cursor_uleb(&c->in), c->out);
    buffer_add_uleb(&c->splitter->entries, id);
    return id;
}

static void copy_time(struct copier *c, struct stepping *time)
{
    time->in += (uint64_t)cursor_sleb(&c->in);
    buffer_add_sleb(&c->splitter->entries, (int64_t)(time->in - time->out));
    time->out = time->in;
}

/* Returns the periods that were lost. */
static uint64_t copy_samples(struct copier *c, bool is_wall)
{
    struct stepping *time = is_wall ? &c->splitter->wall : &c->splitter->cpu;
    uint64_t lost = cursor_uleb(&c->in);
    while (cursor_more(&c->in)) {
        size_t size = c->splitter->entries.size;
        uint64_t previous = time->out;
        copy_time(c, time);
        uint32_t thread = copy_id(c, DEFINITION_THREAD);
        uint32_t node = copy_id(c, DEFINITION_NODE);
        uint64_t periods = copy_number(c);
        copy_numbers(c, is_wall);
        if (!thread || !node) {
            buffer_truncate(&c->splitter->entries, size);
            time->out = previous;
            lost += periods;
        }
    }
    return lost;
}

static void copy_aggregate(struct copier *c)
{
    static const enum definition_kind ids[] = {DEFINITION_THREAD, DEFINITION_THREAD,
                                               DEFINITION_NODE, DEFINITION_NAME, DEFINITION_NAME};
    copy_number(c);
    copy_time(c, &c->splitter->aggregates);
    for (size_t i = 0; i < COUNT_OF(ids); i++)
        copy_id(c, ids[i]);
    copy_numbers(c, 4);
}

static void copy_collection(struct copier *c)
{
    copy_numbers(c, 5);
    copy_id(c, DEFINITION_THREAD);
    copy_id(c, DEFINITION_NODE);
}

static void copy_lock_owner(struct copier *c)
{
    copy_id(c, DEFINITION_THREAD);
    copy_id(c, DEFINITION_THREAD);
    copy_number(c);
}

static void copy_site(struct copier *c)
{
    copy_id(c, DEFINITION_NODE);
}

static void copy_callback(struct copier *c)
{
    uint64_t slot = copy_number(c);
    copy_time(c, &c->splitter->callbacks);
    copy_id(c, DEFINITION_THREAD);
    for (uint64_t i = 0, count = copy_number(c); i < count && !c->in.failed; i++) {
        enum argument_type type = slot < CALLBACK_SLOTS && i < MAX_CALLBACK_ARGUMENTS
                                      ? callback_types[slot].parameters[i].type
                                      : ARGUMENT_NONE;
        if (type == ARGUMENT_NAME || type == ARGUMENT_THREAD)
            copy_id(c, type == ARGUMENT_NAME ? DEFINITION_NAME : DEFINITION_THREAD);
        else
            copy_number(c);
    }
}

/* False if its kind has no ids. */
static bool renumber(struct splitter *splitter, struct record record, struct buffer *out)
{
    struct copier c = {splitter, record.body, out};
    bool has_samples = record.kind == RECORD_CPU_SAMPLES || record.kind == RECORD_WALL_SAMPLES;
    void (*copy_entry)(struct copier *) = record.kind == RECORD_AGGREGATES   ? copy_aggregate
                                          : record.kind == RECORD_CALLBACKS  ? copy_callback
                                          : record.kind == RECORD_LOCK_OWNER ? copy_lock_owner
                                          : record.kind == RECORD_HEAP_SITES ? copy_site
                                          : record.kind == RECORD_COLLECTIONS_STARTED
                                              ? copy_collection
                                              : NULL;
    if (!has_samples && !copy_entry)
        return false;
    buffer_truncate(&splitter->entries, 0);
    uint64_t lost = has_samples ? copy_samples(&c, record.kind == RECORD_WALL_SAMPLES) : 0;
    while (copy_entry && cursor_more(&c.in))
        copy_entry(&c);
    definition_output_write_nodes(&splitter->output, out);
    size_t body = record_begin(out, (enum record_kind)record.kind);
    if (has_samples)
        buffer_add_uleb(out, lost);
    buffer_add_span(out, buffer_span(&splitter->entries));
    record_end(out, body);
    return true;
}

static void begin_part(struct splitter *splitter, struct buffer *out)
{
    definition_output_begin_part(&splitter->output);
    splitter->cpu.out = splitter->wall.out = splitter->aggregates.out = splitter->callbacks.out = 0;
    size_t body = record_begin(out, RECORD_PART);
    buffer_add_uleb(out, splitter->key);
    buffer_add_uleb(out, ++splitter->parts);
    record_end(out, body);
    buffer_add_span(out, buffer_span(&splitter->preamble));
}

static bool is_for_every_part(const struct splitter *splitter, uint64_t kind)
{
    return kind == RECORD_CPU_RATE || kind == RECORD_WALL_RATE || kind == RECORD_COLLECTOR ||
           (kind == RECORD_NOTE && splitter->preamble.size < MAX_PREAMBLE_SIZE);
}

void splitter_init(struct splitter *splitter, struct definition_table *definitions, uint64_t key)
{
    *splitter = (struct splitter){.key = key, .definitions = definitions};
    definition_table_add_output(definitions, &splitter->output);
}

void splitter_pass(struct splitter *splitter, struct span records, struct buffer *out)
{
    struct cursor c = cursor_over(records);
    for (struct record record; record_read(&c, &record);) {
        if (definition_table_take(splitter->definitions, record))
            continue;
        if (record.kind != RECORD_PROCESS)
            definition_output_write_changes(&splitter->output, out);
        if (renumber(splitter, record, out))
            continue;
        struct span body = cursor_rest(&record.body);
        record_write(out, record.kind, body);
        if (splitter->key && record.kind == RECORD_PROCESS)
            begin_part(splitter, out);
        else if (splitter->key && is_for_every_part(splitter, record.kind))
            record_write(&splitter->preamble, record.kind, body);
    }
    out->failed |=
        splitter->definitions->failed || splitter->entries.failed || splitter->preamble.failed;
}

void splitter_free(struct splitter *splitter)
{
    definition_table_remove_output(splitter->definitions, &splitter->output);
    buffer_free(&splitter->preamble);
    buffer_free(&splitter->entries);
    *splitter = (struct splitter){0};
}
