#include "eventpipe/splice.h"

#include "eventpipe/blocks.h"
#include "eventpipe/runtime_facts.h"
#include "support/memory.h"
#include "support/text.h"

/* The runtime counts its ids up from one. */
enum { FIRST_TYPE_ID = 0x40000000, BLOCK_SIZE = 64 << 10, START_TICKS_OFFSET = 69 };

struct splicer {
    struct buffer *out;
    uint64_t ticks;
    struct idmap defined;
    struct buffer rows;
    uint32_t count;
};

static void add_number(struct buffer *out, uint64_t number, size_t size)
{
    buffer_add(out, &number, size);
}

/* Each block leaves the stream's length the same modulo four, so that later ones stay aligned. */
static void add_block(struct splicer *splicer, const char *name, struct span rows)
{
    enum { BLOCK_VERSION = 2 };
    struct buffer *out = splicer->out;
    size_t spare = (NETTRACE_HEADER_SIZE - 1 - rows.size) % 4;
    buffer_add(out, (uint8_t[]){TAG_BEGIN, TAG_BEGIN, TAG_NULL}, 3);
    add_number(out, BLOCK_VERSION, sizeof(uint32_t));
    add_number(out, BLOCK_VERSION, sizeof(uint32_t));
    add_number(out, strlen(name), sizeof(uint32_t));
    buffer_add_text(out, name);
    buffer_add_byte(out, TAG_END);
    add_number(out, ROWS_HEADER_SIZE + spare + rows.size, sizeof(uint32_t));
    add_number(out, 0, -out->size % 4);
    add_number(out, ROWS_HEADER_SIZE + spare, sizeof(uint16_t));
    add_number(out, ROWS_ARE_COMPRESSED, sizeof(uint16_t));
    add_number(out, splicer->ticks, sizeof(uint64_t));
    add_number(out, splicer->ticks, sizeof(uint64_t));
    add_number(out, 0, spare);
    buffer_add_span(out, rows);
    buffer_add_byte(out, TAG_END);
}

static void flush(struct splicer *splicer)
{
    if (splicer->rows.size)
        add_block(splicer, "EventBlock", buffer_span(&splicer->rows));
    buffer_truncate(&splicer->rows, 0);
}

static void define(struct splicer *splicer, const struct event_type *type, uint64_t id)
{
    struct buffer description = {0};
    add_number(&description, id, sizeof(uint32_t));
    text_to_utf16(&description, type->provider->name);
    add_number(&description, type->id, sizeof(uint32_t));
    text_to_utf16(&description, "");
    add_number(&description, type->keywords, sizeof(uint64_t));
    add_number(&description, type->version, sizeof(uint32_t));
    add_number(&description, type->level, sizeof(uint32_t));
    add_number(&description, 0, sizeof(uint32_t));
    struct buffer row = {0};
    buffer_add_byte(&row, ROW_IS_SORTED | ROW_SIZE);
    buffer_add_uleb(&row, splicer->ticks);
    buffer_add_block(&row, buffer_span(&description));
    add_block(splicer, "MetadataBlock", buffer_span(&row));
    buffer_free(&description);
    buffer_free(&row);
}

/* Each is from no thread, and at the very start. */
static void take(void *context, const struct trace_event *event)
{
    struct splicer *splicer = context;
    if (!event_is(event, PROVIDER_RUNDOWN, RUNDOWN_METHOD) &&
        !event_is(event, PROVIDER_RUNDOWN, RUNDOWN_MODULE) &&
        !event_is(event, PROVIDER_RUNDOWN, EVENT_RUNTIME_INFORMATION))
        return;
    uint64_t id = idmap_get(&splicer->defined, (uintptr_t)event->type);
    if (!id) {
        id = FIRST_TYPE_ID + splicer->defined.count;
        must(idmap_put(&splicer->defined, (uintptr_t)event->type, id));
        define(splicer, event->type, id);
    }
    struct buffer *rows = &splicer->rows;
    bool is_first = !rows->size;
    buffer_add_byte(rows, ROW_TYPE | ROW_IS_SORTED | ROW_SIZE | (is_first ? ROW_SEQUENCE : 0));
    buffer_add_uleb(rows, id);
    if (is_first) {
        buffer_add_uleb(rows, splicer->count);
        add_number(rows, 0, 2); /* the writer, and its processor */
    }
    buffer_add_uleb(rows, is_first ? splicer->ticks : 0);
    buffer_add_block(rows, event->payload);
    splicer->count++;
    if (rows->size > BLOCK_SIZE)
        flush(splicer);
}

void splice_rundown(struct buffer *start, struct span rundown_trace)
{
    struct cursor ticks = cursor_at(buffer_span(start), START_TICKS_OFFSET);
    struct splicer splicer = {.out = start, .ticks = cursor_u64(&ticks)};
    struct catalogue catalogue = {0};
    struct nettrace trace = {.catalogue = &catalogue, .take = take, .context = &splicer};
    nettrace_feed(&trace, rundown_trace);
    flush(&splicer);
    nettrace_free(&trace);
    catalogue_free(&catalogue);
    idmap_free(&splicer.defined);
    buffer_free(&splicer.rows);
}
