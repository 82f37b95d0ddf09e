#include "shared/rotation/splitter.h"

enum { MAX_PREAMBLE_SIZE = 16 << 10 };

struct destination {
    struct splitter *splitter;
    struct buffer *out;
};

/* Writes any definition that the part lacks, and returns the part's id. */
static uint32_t use(void *context, enum definition_kind kind, uint32_t id)
{
    const struct destination *to = context;
    return definition_table_use(to->splitter->definitions, &to->splitter->output, kind, id,
                                to->out);
}

/* Leaves out a head or an entry that needs a definition which has been swept away. */
static void renumber(struct splitter *splitter, enum record_kind kind, union record_fields *head,
                     struct record_decoder *decoder, struct buffer *out)
{
    struct destination to = {splitter, out};
    struct record_batch *batch = &splitter->batch;
    bool is_complete = layout_map_ids(&decoder->schema->head, head, use, &to);
    batch->kind = kind;
    batch->last_time = splitter->last_times[kind];
    /* The entries are decoded even so, because each steps the time of the next. */
    for (union record_fields entry; record_decode_entry(decoder, &entry);) {
        if (is_complete && layout_map_ids(&decoder->schema->entry, &entry, use, &to))
            record_batch_add(batch, &entry);
        else if (kind == RECORD_CPU_SAMPLES || kind == RECORD_WALL_SAMPLES)
            head->samples.periods_lost += entry.sample.periods;
    }
    splitter->last_times[kind] = batch->last_time;
    definition_output_write_nodes(&splitter->output, out);
    if (is_complete)
        record_batch_write(batch, head, out);
}

static void begin_part(struct splitter *splitter, struct buffer *out)
{
    definition_output_begin_part(&splitter->output);
    memset(splitter->last_times, 0, sizeof(splitter->last_times));
    record_write_fields(out, RECORD_PART, &(struct part_record){splitter->key, ++splitter->parts});
    buffer_add_span(out, buffer_span(&splitter->preamble));
}

/* For a record that has no ids and no time steps. */
static void copy(struct splitter *splitter, struct record record,
                 const struct record_schema *schema, struct buffer *out)
{
    struct span body = cursor_rest(&record.body);
    record_write(out, record.kind, body);
    /* Notes can come without end, so later parts repeat only the first ones. */
    bool is_repeated = schema->is_for_every_part &&
                       (record.kind != RECORD_NOTE || splitter->preamble.size < MAX_PREAMBLE_SIZE);
    if (splitter->key && record.kind == RECORD_PROCESS)
        begin_part(splitter, out);
    else if (splitter->key && is_repeated)
        record_write(&splitter->preamble, record.kind, body);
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
        struct record_decoder decoder = {.stream = &splitter->input};
        union record_fields head;
        if (!record_decode_head(&decoder, record, &head) ||
            definition_table_take(splitter->definitions, record))
            continue;
        if (record.kind != RECORD_PROCESS)
            definition_output_write_changes(&splitter->output, out);
        const struct record_schema *schema = decoder.schema;
        if (layout_depends_on_stream(&schema->head) || layout_depends_on_stream(&schema->entry))
            renumber(splitter, (enum record_kind)record.kind, &head, &decoder, out);
        else
            copy(splitter, record, schema, out);
    }
    out->failed |=
        splitter->definitions->failed || splitter->input.labels.failed || splitter->preamble.failed;
}

void splitter_free(struct splitter *splitter)
{
    definition_table_remove_output(splitter->definitions, &splitter->output);
    buffer_free(&splitter->preamble);
    stream_state_free(&splitter->input);
    record_batch_free(&splitter->batch);
    *splitter = (struct splitter){0};
}
