#include "cli/recording/annotator.h"

#include "cli/recording/definitions.h"
#include "cli/recording/kernel_symbols.h"
#include "cli/support/file_system.h"
#include "cli/support/memory.h"
#include "shared/format/record_encoder.h"

#include <unistd.h>

/* Writes a record, and reads it into the annotator's own copy of the process too. */
static bool write_and_apply(struct annotator *annotator, enum record_kind kind, const void *head,
                            struct buffer *out)
{
    size_t start = out->size;
    record_write_fields(out, kind, head);
    struct cursor written = cursor_at(buffer_span(out), start);
    struct record record;
    return record_read(&written, &record) && process_apply(&annotator->process, record);
}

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
        if (strcmp(library->name, KERNEL_LIBRARY) == 0)
            kernel_symbols_load(&symbols, library->address);
        else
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
    struct symbol_record head = {code, symbol->address, symbol->size, span_of_string(name)};
    write_and_apply(annotator, RECORD_SYMBOL, &head, out);
    free(name);
}

static bool add_symbols(struct annotator *annotator, struct symbol_cache **cache,
                        struct record stacks, struct buffer *out)
{
    size_t id_counts[DEFINITION_KINDS];
    definitions_count(&annotator->process, id_counts);
    struct record_decoder decoder = {.id_counts = id_counts};
    record_decode_head(&decoder, stacks, NULL);
    const struct elf_symbols *symbols = NULL;
    const struct recorded_code *all_code = annotator->process.code;
    uint32_t previous = 0;
    for (struct node_entry node; record_decode_entry(&decoder, &node) && all_code;) {
        const struct recorded_code *code = &all_code[node.code - 1];
        /* Once the process has gone, only a build id shows that a file is the one it loaded. */
        if (code->kind != CODE_LIBRARY || (annotator->is_late && !code->build_id.size))
            continue;
        if (node.code != previous)
            symbols = symbols_of(cache, annotator->lines.root, code);
        previous = node.code;
        add_symbol(annotator, symbols, node.code, node.offset, out);
    }
    return !decoder.body.failed;
}

/* A process in a container knows itself by a different pid than the one that the user sees. */
static bool pass_identity(struct annotator *annotator, struct record record, struct buffer *out)
{
    struct process_record head;
    if (!record_read_fields(record, &head))
        return false;
    if (annotator->pid)
        head.pid = (uint32_t)annotator->pid;
    return write_and_apply(annotator, RECORD_PROCESS, &head, out);
}

/* Adds what the files at hand say about the module or code that has just been defined. */
static void add_to_definition(struct annotator *annotator, uint64_t kind, struct buffer *out)
{
    const struct recorded_process *process = &annotator->process;
    if (kind == RECORD_CODE && arrlast(process->code).kind == CODE_INLINED)
        source_lines_add_inlined(&annotator->lines, process, (uint32_t)arrlenu(process->code), out);
    if (kind != RECORD_MODULE)
        return;
    struct module_origin_record head = {
        (uint32_t)arrlenu(process->modules),
        dependencies_origin_of(&annotator->dependencies, annotator->lines.root,
                               arrlast(process->modules).path, process->executable)};
    if (head.origin != ORIGIN_UNKNOWN)
        record_write_fields(out, RECORD_MODULE_ORIGIN, &head);
}

void annotator_init(struct annotator *annotator, pid_t pid)
{
    *annotator = (struct annotator){.pid = pid, .lines.root = file_open_root_of(pid)};
}

bool annotator_pass(struct annotator *annotator, struct symbol_cache **cache, struct record record,
                    struct buffer *out)
{
    switch (record.kind) {
    case RECORD_PROCESS:
        return pass_identity(annotator, record, out);
    case RECORD_EMBEDDED_PDB:
        source_lines_add_embedded_pdb(&annotator->lines, &annotator->process, record);
        return true;
    case RECORD_IL_MAP:
        source_lines_add_il_map(&annotator->lines, &annotator->process, record, out);
        return true;
    case RECORD_INLINABLE_CALLS:
        source_lines_add_inlinable_calls(&annotator->lines, &annotator->process, record, out);
        return true;
    case RECORD_STACKS:
        if (!add_symbols(annotator, cache, record, out))
            return false;
        break;
    case RECORD_MODULE:
    case RECORD_CODE:
    case RECORD_SYMBOL:
    case RECORD_END:
    case RECORD_HEAP_END:
        if (!process_apply(&annotator->process, record))
            return false;
        break;
    default:
        /* The annotator needs no other record, and keeping them would make it grow without end. */
        break;
    }
    record_write(out, record.kind, cursor_rest(&record.body));
    add_to_definition(annotator, record.kind, out);
    return annotator->process.command;
}

void annotator_free(struct annotator *annotator)
{
    if (annotator->lines.root >= 0)
        close(annotator->lines.root);
    process_free(&annotator->process);
    source_lines_free(&annotator->lines);
    dependencies_free(&annotator->dependencies);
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
    struct envelope_start start = {0};
    return record_read(&records, &record) && record.kind == RECORD_START &&
           record_read_fields(record, &start) && start.is_bare;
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
    /* The cache outlives this call, since the files of a series name the same libraries. */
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
    /* Anything that is left is damaged or cut. It stays, so that the reader can say which. */
    buffer_add_span(&whole, cursor_rest(&chunks));
    buffer_free(&piece);
    annotator_free(&annotator);
    buffer_free(file);
    *file = whole;
}
