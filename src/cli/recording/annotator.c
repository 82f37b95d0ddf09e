#include "cli/recording/annotator.h"

#include "cli/support/memory.h"
#include "shared/format/envelope.h"

#include <fcntl.h>
#include <unistd.h>

static const struct elf_symbols *symbols_of(struct symbol_cache **cache, int root,
                                            const struct recorded_code *library)
{
    struct buffer key = {0};
    for (size_t i = 0; i < library->build_id.size; i++)
        buffer_add_format(&key, "%02x", library->build_id.data[i]);
    buffer_add_text(&key, library->name);
    if (!*cache)
        sh_new_arena(*cache);
    if (shgeti(*cache, buffer_text(&key)) < 0) {
        struct elf_symbols symbols = {0};
        elf_symbols_load(&symbols, root, library->name, buffer_span(&library->build_id));
        shput(*cache, buffer_text(&key), symbols);
    }
    const struct elf_symbols *symbols = &shgetp(*cache, buffer_text(&key))->value;
    buffer_free(&key);
    return symbols;
}

static void add_symbol(struct annotator *annotator, const struct elf_symbols *symbols,
                       uint32_t code, uint64_t offset, struct buffer *out)
{
    const struct elf_symbol *symbol = elf_symbols_find(symbols, offset);
    if (!symbol || code_symbol_at(&annotator->process.code[code - 1], offset))
        return;
    char *name = elf_symbol_name(symbols, symbol);
    struct buffer body = {0};
    buffer_add_uleb(&body, code);
    buffer_add_uleb(&body, symbol->address);
    buffer_add_uleb(&body, symbol->size);
    buffer_add_block(&body, span_of_string(name));
    record_write(out, RECORD_SYMBOL, buffer_span(&body));
    process_apply(&annotator->process,
                  (struct record){RECORD_SYMBOL, cursor_over(buffer_span(&body))});
    buffer_free(&body);
    free(name);
}

static bool add_symbols(struct annotator *annotator, struct symbol_cache **cache,
                        struct cursor nodes, struct buffer *out)
{
    const struct elf_symbols *symbols = NULL;
    for (uint64_t previous = 0; cursor_more(&nodes);) {
        cursor_uleb(&nodes);
        uint64_t id = cursor_uleb(&nodes);
        uint64_t offset = cursor_uleb(&nodes);
        if (!annotator->process.code || id - 1 >= arrlenu(annotator->process.code))
            return false;
        const struct recorded_code *code = &annotator->process.code[id - 1];
        /* Without the process, only a build id shows that a file is the one that it had. */
        if (code->kind != CODE_LIBRARY || (annotator->is_late && !code->build_id.size))
            continue;
        if (id != previous)
            symbols = symbols_of(cache, annotator->lines.root, code);
        previous = id;
        add_symbol(annotator, symbols, (uint32_t)id, offset, out);
    }
    return !nodes.failed;
}

/* In a container the process knows itself by another pid than the user does. */
static bool pass_identity(struct annotator *annotator, struct cursor body, struct buffer *out)
{
    struct buffer changed = {0};
    uint64_t own_pid = cursor_uleb(&body);
    buffer_add_uleb(&changed, annotator->pid ? (uint64_t)annotator->pid : own_pid);
    buffer_add_span(&changed, cursor_rest(&body));
    record_write(out, RECORD_PROCESS, buffer_span(&changed));
    bool sound = process_apply(&annotator->process,
                               (struct record){RECORD_PROCESS, cursor_over(buffer_span(&changed))});
    buffer_free(&changed);
    return sound;
}

void annotator_init(struct annotator *annotator, pid_t pid)
{
    char *root = xformat("/proc/%d/root", pid);
    *annotator =
        (struct annotator){.pid = pid, .lines.root = open(root, O_PATH | O_DIRECTORY | O_CLOEXEC)};
    free(root);
}

bool annotator_pass(struct annotator *annotator, struct symbol_cache **cache, struct record record,
                    struct buffer *out)
{
    switch (record.kind) {
    case RECORD_PROCESS:
        return pass_identity(annotator, record.body, out);
    case RECORD_EMBEDDED_PDB:
        source_lines_add_embedded_pdb(&annotator->lines, &annotator->process, record.body);
        return true;
    case RECORD_IL_MAP:
        source_lines_add_il_map(&annotator->lines, &annotator->process, record.body, out);
        return true;
    case RECORD_STACKS:
        if (!add_symbols(annotator, cache, record.body, out))
            return false;
        break;
    case RECORD_CPU_SAMPLES:
    case RECORD_WALL_SAMPLES:
    case RECORD_THREAD:
    case RECORD_NOTE:
    case RECORD_PROBES:
    case RECORD_HIT:
    case RECORD_LATENCIES:
        /* These grow without end, and nothing here needs them. */
        break;
    case RECORD_HEAP_END:
        process_apply(&annotator->process, record);
        break;
    default:
        if (!record_is_of_events(record.kind) && !record_is_of_snapshot(record.kind) &&
            !process_apply(&annotator->process, record))
            return false;
    }
    record_write(out, record.kind, cursor_rest(&record.body));
    return annotator->process.command;
}

void annotator_free(struct annotator *annotator)
{
    if (annotator->lines.root >= 0)
        close(annotator->lines.root);
    process_free(&annotator->process);
    source_lines_free(&annotator->lines);
}

void symbol_cache_free(struct symbol_cache *cache)
{
    for (size_t i = 0; i < shlenu(cache); i++)
        elf_symbols_free(&cache[i].value);
    shfree(cache);
}

static bool is_bare(struct cursor chunks)
{
    struct chunk chunk;
    struct record record;
    if (chunk_read(&chunks, &chunk) != CHUNK_WHOLE || chunk.stream != STREAM_RECORDING)
        return false;
    struct cursor records = cursor_over(chunk.records);
    return record_read(&records, &record) && record.kind == RECORD_START &&
           envelope_read_start(&record.body).is_bare;
}

static bool annotate_chunk(struct annotator *annotator, struct symbol_cache **cache,
                           struct chunk chunk, struct buffer *out)
{
    struct cursor records = cursor_over(chunk.records);
    chunk_begin(out);
    if (chunk.stream == STREAM_RECORDING)
        buffer_add_span(out, cursor_rest(&records));
    for (struct record record; record_read(&records, &record);) {
        if (!annotator_pass(annotator, cache, record, out))
            return false;
    }
    return !records.failed && chunk_seal(out, chunk.stream);
}

void annotate_bare_file(struct buffer *file)
{
    struct cursor chunks = cursor_at(buffer_span(file), RECORDING_HEADER_SIZE);
    if (!is_bare(chunks))
        return;
    /* The files of a series have the same libraries. */
    static struct symbol_cache *cache;
    struct annotator annotator = {.is_late = true, .lines.root = -1};
    struct buffer whole = {0};
    struct buffer piece = {0};
    buffer_add(&whole, file->data, RECORDING_HEADER_SIZE);
    struct chunk chunk;
    for (struct cursor next = chunks; chunk_read(&next, &chunk) == CHUNK_WHOLE &&
                                      annotate_chunk(&annotator, &cache, chunk, &piece);
         chunks = next)
        buffer_add_span(&whole, buffer_span(&piece));
    /* The reader finds out what is wrong with the rest. */
    buffer_add_span(&whole, cursor_rest(&chunks));
    buffer_free(&piece);
    annotator_free(&annotator);
    buffer_free(file);
    *file = whole;
}
