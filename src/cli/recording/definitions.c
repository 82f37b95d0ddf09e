#include "cli/recording/definitions.h"

#include "cli/support/memory.h"
#include "cli/support/text.h"

void definitions_count(const struct recorded_process *process, size_t counts[DEFINITION_KINDS])
{
    counts[DEFINITION_THREAD] = arrlenu(process->threads);
    counts[DEFINITION_MODULE] = arrlenu(process->modules);
    counts[DEFINITION_DOCUMENT] = arrlenu(process->documents);
    counts[DEFINITION_CODE] = arrlenu(process->code);
    counts[DEFINITION_NAME] = arrlenu(process->events.names);
    counts[DEFINITION_LABEL_SET] = arrlenu(process->label_sets);
    counts[DEFINITION_NODE] = arrlenu(process->nodes);
}

static void take_thread(struct recorded_process *process, const struct thread_record *head)
{
    if (head->id > arrlenu(process->threads))
        arrput(process->threads, (struct recorded_thread){0});
    struct recorded_thread *thread = &process->threads[head->id - 1];
    free(thread->name);
    *thread = (struct recorded_thread){head->tid, text_from_bytes(head->name)};
}

static void take_name(struct recorded_events *events, const struct id_bytes_record *head)
{
    if (head->id > arrlenu(events->names))
        arrput(events->names, NULL);
    free(events->names[head->id - 1]);
    events->names[head->id - 1] = text_from_bytes(head->bytes);
}

static void take_module(struct recorded_process *process, const struct module_record *head)
{
    struct recorded_module module = {.path = text_from_bytes(head->path),
                                     .pdb_path = text_from_bytes(head->pdb_path),
                                     .flags = head->flags};
    buffer_add_span(&module.pdb_id, head->pdb_id);
    arrput(process->modules, module);
}

static void take_code(struct recorded_process *process, const struct code_record *head)
{
    struct recorded_code code = {.kind = head->kind,
                                 .module = head->module,
                                 .token = head->token,
                                 .tier = head->tier < TIERS_END ? head->tier : TIER_UNKNOWN,
                                 .is_state_machine = head->is_state_machine,
                                 .is_runtime_async = head->is_runtime_async,
                                 .is_of_command = head->is_of_command,
                                 .is_of_connection = head->is_of_connection,
                                 .address = head->address,
                                 .size = head->size,
                                 .load_time = head->load_time,
                                 .name = text_from_bytes(head->name)};
    buffer_add_span(&code.build_id, head->build_id);
    arrput(process->code, code);
}

static void take_nodes(struct recorded_process *process, struct record_decoder *decoder)
{
    for (struct node_entry entry; record_decode_entry(decoder, &entry);) {
        uint32_t id = (uint32_t)arrlenu(process->nodes) + 1;
        struct recorded_node node = {.code = entry.code, .offset = entry.offset, .depth = 1};
        if (entry.parent_distance && entry.parent_distance < id) {
            node.parent = id - entry.parent_distance;
            node.depth += process->nodes[node.parent - 1].depth;
        }
        if (entry.parent_distance >= id || node.depth > MAX_NODE_DEPTH)
            cursor_fail(&decoder->body);
        else
            arrput(process->nodes, node);
    }
}

/* How many symbols start at or before the offset. */
static size_t symbols_up_to(const struct recorded_code *code, uint64_t offset)
{
    size_t low = 0;
    for (size_t high = arrlenu(code->symbols); low < high;) {
        size_t middle = low + (high - low) / 2;
        if (code->symbols[middle].offset <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const struct recorded_symbol *code_symbol_at(const struct recorded_code *code, uint64_t offset)
{
    size_t count = symbols_up_to(code, offset);
    const struct recorded_symbol *symbol = count ? &code->symbols[count - 1] : NULL;
    return symbol && offset - symbol->offset < symbol->size ? symbol : NULL;
}

void code_add_symbol(struct recorded_code *code, struct recorded_symbol symbol)
{
    size_t index = symbols_up_to(code, symbol.offset);
    size_t later = arrlenu(code->symbols) - index;
    arrput(code->symbols, symbol);
    memmove(&code->symbols[index + 1], &code->symbols[index], later * sizeof(symbol));
    code->symbols[index] = symbol;
}

const struct recorded_line *code_line_at(const struct recorded_code *code, uint32_t offset)
{
    const struct recorded_line *found = NULL;
    for (size_t i = 0; i < arrlenu(code->lines) && code->lines[i].offset <= offset; i++)
        found = &code->lines[i];
    return found && found->number ? found : NULL;
}

static void take_lines(struct recorded_code *code, struct record_decoder *decoder)
{
    uint32_t offset = 0;
    for (struct line_entry entry; record_decode_entry(decoder, &entry);) {
        offset += entry.offset_step;
        if (entry.number && !entry.document)
            cursor_fail(&decoder->body);
        else
            arrput(code->lines, ((struct recorded_line){offset, entry.document, entry.number}));
    }
}

static void take_inlinable_calls(struct recorded_code *code, struct record_decoder *decoder)
{
    for (struct inlinable_entry entry; record_decode_entry(decoder, &entry);)
        arrput(code->inlinable_calls,
               ((struct inlinable_call){entry.place, text_from_bytes(entry.callee)}));
}

void definitions_apply(struct recorded_process *process, uint64_t kind,
                       const union record_fields *head, struct record_decoder *decoder)
{
    switch (kind) {
    case RECORD_THREAD:
        take_thread(process, &head->thread);
        break;
    case RECORD_MODULE:
        take_module(process, &head->module);
        break;
    case RECORD_MODULE_ORIGIN:
        process->modules[head->module_origin.module - 1].origin = head->module_origin.origin;
        break;
    case RECORD_INLINABLE_LINES:
        take_inlinable_calls(&process->code[head->id.id - 1], decoder);
        break;
    case RECORD_DOCUMENT:
        arrput(process->documents, text_from_bytes(head->id_bytes.bytes));
        break;
    case RECORD_CODE:
        take_code(process, &head->code);
        break;
    case RECORD_CODE_UNLOAD:
        process->code[head->code_unload.code - 1].unload_time = head->code_unload.time;
        break;
    case RECORD_SYMBOL:
        code_add_symbol(&process->code[head->symbol.code - 1],
                        (struct recorded_symbol){head->symbol.offset, head->symbol.size,
                                                 text_from_bytes(head->symbol.name)});
        break;
    case RECORD_LINES:
        take_lines(&process->code[head->id.id - 1], decoder);
        break;
    case RECORD_NAME:
        take_name(&process->events, &head->id_bytes);
        break;
    case RECORD_LABEL_SET:
        arrput(process->label_sets, head->labels);
        break;
    case RECORD_STACKS:
        take_nodes(process, decoder);
        break;
    default:
        break;
    }
}

static void free_code(struct recorded_code *code)
{
    for (size_t i = 0; i < arrlenu(code->symbols); i++)
        free(code->symbols[i].name);
    for (size_t i = 0; i < arrlenu(code->inlinable_calls); i++)
        free(code->inlinable_calls[i].callee);
    arrfree(code->inlinable_calls);
    arrfree(code->symbols);
    arrfree(code->lines);
    buffer_free(&code->build_id);
    free(code->name);
}

void definitions_free(struct recorded_process *process)
{
    for (size_t i = 0; i < arrlenu(process->threads); i++)
        free(process->threads[i].name);
    for (size_t i = 0; i < arrlenu(process->modules); i++) {
        free(process->modules[i].path);
        free(process->modules[i].pdb_path);
        buffer_free(&process->modules[i].pdb_id);
    }
    for (size_t i = 0; i < arrlenu(process->code); i++)
        free_code(&process->code[i]);
    arrfree(process->threads);
    arrfree(process->modules);
    free_strings(process->documents);
    arrfree(process->code);
    free_strings(process->events.names);
    arrfree(process->label_sets);
    arrfree(process->nodes);
}
