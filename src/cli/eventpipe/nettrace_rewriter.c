#include "cli/eventpipe/nettrace_rewriter.h"

#include "cli/eventpipe/blocks.h"
#include "cli/eventpipe/providers.h"
#include "cli/support/memory.h"
#include "cli/support/text.h"
#include "shared/format/runtime_facts.h"

/* The runtime numbers its event types from one, so ours start far above. */
enum { FIRST_TYPE_ID = 0x40000000, BLOCK_SIZE = 64 << 10 };

static void add_frame(struct nettrace_rewriter *rewriter, struct block_frame frame)
{
    struct buffer *out = &rewriter->out;
    size_t before = out->size;
    buffer_add_span(out, frame.head);
    if (frame.kind != BLOCK_END) {
        buffer_add_uint(out, 0,
                        frame.kind == BLOCK_TRACE ? 0 : -(rewriter->offset + frame.head.size) % 4);
        buffer_add_span(out, frame.content);
        buffer_add_byte(out, TAG_END);
    }
    rewriter->offset += out->size - before;
}

/* Frees the content. */
static void add_block(struct nettrace_rewriter *rewriter, enum block_kind kind,
                      struct buffer *content)
{
    enum { BLOCK_VERSION = 2 };
    const char *name = block_name(kind);
    struct buffer head = {0};
    buffer_add(&head, (uint8_t[]){TAG_BEGIN, TAG_BEGIN, TAG_NULL}, 3);
    buffer_add_uint(&head, BLOCK_VERSION, sizeof(uint32_t));
    buffer_add_uint(&head, BLOCK_VERSION, sizeof(uint32_t));
    buffer_add_uint(&head, strlen(name), sizeof(uint32_t));
    buffer_add_text(&head, name);
    buffer_add_byte(&head, TAG_END);
    buffer_add_uint(&head, content->size, sizeof(uint32_t));
    add_frame(rewriter, (struct block_frame){kind, buffer_span(&head), buffer_span(content)});
    buffer_free(&head);
    buffer_free(content);
}

static void add_rows(struct nettrace_rewriter *rewriter, enum block_kind kind, struct span rows)
{
    struct buffer content = {0};
    buffer_add_uint(&content, ROWS_HEADER_SIZE, sizeof(uint16_t));
    buffer_add_uint(&content, ROWS_ARE_COMPRESSED, sizeof(uint16_t));
    buffer_add_uint(&content, rewriter->ticks, sizeof(uint64_t));
    buffer_add_uint(&content, rewriter->ticks, sizeof(uint64_t));
    buffer_add_span(&content, rows);
    add_block(rewriter, kind, &content);
}

static void flush(struct nettrace_rewriter *rewriter)
{
    if (rewriter->rows.size)
        add_rows(rewriter, BLOCK_EVENTS, buffer_span(&rewriter->rows));
    buffer_truncate(&rewriter->rows, 0);
}

void nettrace_rewriter_copy_block(struct nettrace_rewriter *rewriter, struct block_frame frame)
{
    flush(rewriter);
    if (frame.kind == BLOCK_TRACE) {
        buffer_add_text(&rewriter->out, NETTRACE_MAGIC);
        buffer_add_uint(&rewriter->out, strlen(NETTRACE_OLD_SIGNATURE), sizeof(uint32_t));
        buffer_add_text(&rewriter->out, NETTRACE_OLD_SIGNATURE);
        rewriter->offset = rewriter->out.size;
    }
    add_frame(rewriter, frame);
}

/* `id` must be unique across all providers, since we derive the type's id from it. */
struct added_type {
    const char *provider;
    const char *name;
    uint32_t id;
    uint32_t version;
    uint64_t keywords;
};

static void define(struct nettrace_rewriter *rewriter, struct added_type type)
{
    struct buffer description = {0};
    buffer_add_uint(&description, FIRST_TYPE_ID + type.id, sizeof(uint32_t));
    text_to_utf16(&description, type.provider);
    buffer_add_uint(&description, type.id, sizeof(uint32_t));
    text_to_utf16(&description, type.name);
    buffer_add_uint(&description, type.keywords, sizeof(uint64_t));
    buffer_add_uint(&description, type.version, sizeof(uint32_t));
    buffer_add_uint(&description, LEVEL_INFORMATIONAL, sizeof(uint32_t));
    buffer_add_uint(&description, 0, sizeof(uint32_t));
    struct buffer row = {0};
    buffer_add_byte(&row, ROW_IS_SORTED | ROW_SIZE);
    buffer_add_uleb(&row, rewriter->ticks);
    buffer_add_block(&row, buffer_span(&description));
    add_rows(rewriter, BLOCK_METADATA, buffer_span(&row));
    buffer_free(&description);
    buffer_free(&row);
}

static void add_event(struct nettrace_rewriter *rewriter, struct added_type type,
                      struct span payload)
{
    if (!idmap_get(&rewriter->defined, type.id))
        define(rewriter, type);
    must(idmap_put(&rewriter->defined, type.id, true));
    struct buffer *rows = &rewriter->rows;
    bool is_first = !rows->size;
    buffer_add_byte(rows, ROW_TYPE | ROW_IS_SORTED | ROW_SIZE | (is_first ? ROW_SEQUENCE : 0));
    buffer_add_uleb(rows, FIRST_TYPE_ID + type.id);
    if (is_first) {
        buffer_add_uleb(rows, rewriter->count);
        buffer_add_uint(rows, 0, 2); /* the writer, and its processor */
    }
    buffer_add_uleb(rows, is_first ? rewriter->ticks : 0);
    buffer_add_block(rows, payload);
    rewriter->count++;
    if (rows->size > BLOCK_SIZE)
        flush(rewriter);
}

void nettrace_rewriter_add_rundown_event(struct nettrace_rewriter *rewriter, uint32_t id,
                                         struct span payload)
{
    struct added_type type = {.provider = RUNTIME_PROVIDER "Rundown", .name = "", .id = id};
    if (id != EVENT_RUNTIME_INFORMATION) {
        type.version = 1;
        type.keywords = id == RUNDOWN_METHOD ? KEYWORD_JIT : KEYWORD_LOADER;
    }
    add_event(rewriter, type, payload);
}

void nettrace_rewriter_add_buffer_full(struct nettrace_rewriter *rewriter)
{
    add_event(rewriter,
              (struct added_type){.provider = OWN_PROVIDER, .name = BUFFER_FULL_EVENT, .id = 1},
              (struct span){0});
}

/* The event holds the file version, which is 10.0.1200 for 10.0.12. */
void nettrace_rewriter_add_version(struct nettrace_rewriter *rewriter, const char *version)
{
    enum { MAJOR = 6, PATCH = 8, SIZE = 45, BUILDS_A_PATCH = 100 };
    uint16_t fields[SIZE / sizeof(uint16_t) + 1] = {0};
    char *rest = (char *)version;
    for (int field = MAJOR; field <= PATCH; field++, rest += *rest == '.')
        fields[field] =
            (uint16_t)(strtoul(rest, &rest, 10) * (field == PATCH ? BUILDS_A_PATCH : 1));
    nettrace_rewriter_add_rundown_event(rewriter, EVENT_RUNTIME_INFORMATION,
                                        (struct span){(const uint8_t *)fields, SIZE});
}

void nettrace_rewriter_add_last_numbers(struct nettrace_rewriter *rewriter,
                                        const struct nettrace *original)
{
    const struct idmap *numbers = &original->sequence_numbers;
    struct buffer content = {0};
    flush(rewriter);
    buffer_add_uint(&content, original->latest_time, sizeof(uint64_t));
    buffer_add_uint(&content, numbers->count, sizeof(uint32_t));
    for (size_t i = 0; i < numbers->capacity; i++) {
        if (!numbers->slots[i].key)
            continue;
        buffer_add_uint(&content, numbers->slots[i].key - 1, sizeof(uint64_t));
        buffer_add_uint(&content, numbers->slots[i].value, sizeof(uint32_t));
    }
    add_block(rewriter, BLOCK_SEQUENCE_POINT, &content);
}

void nettrace_rewriter_free(struct nettrace_rewriter *rewriter)
{
    buffer_free(&rewriter->out);
    buffer_free(&rewriter->rows);
    idmap_free(&rewriter->defined);
}
