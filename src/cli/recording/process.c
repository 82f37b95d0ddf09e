/* Reads the records of one process. Every id is checked here, so that no later code has to. */
#include "cli/recording/recording.h"

#include "cli/recording/fields.h"
#include "cli/support/command_line.h"
#include "cli/support/memory.h"
#include "shared/base/clock.h"

/* Things are defined in the order of their ids. */
static bool read_next_id(struct cursor *c, size_t count)
{
    return read_between(c, count + 1, count + 1);
}

static struct recorded_code *read_code_id(struct recorded_process *process, struct cursor *c)
{
    uint32_t id = read_between(c, 1, arrlenu(process->code));
    return id ? &process->code[id - 1] : NULL;
}

static struct process_clocks read_clocks(struct cursor *c)
{
    struct process_clocks clocks = {.time = cursor_uleb(c)};
    clocks.cpu = cursor_uleb(c);
    return clocks;
}

static void read_process(struct recorded_process *process, struct cursor *c)
{
    process->pid = read_u32(c);
    process->first = process->last = read_clocks(c);
    process->command = command_text(cursor_block(c));
    process->executable = read_text(c);
    process->runtime_version = read_text(c);
}

static void read_end(struct recorded_process *process, struct cursor *c)
{
    uint64_t reason = cursor_uleb(c);
    process->ended = true;
    process->exited = reason == END_PROCESS_EXIT;
    process->goes_on = reason == END_OF_PART;
}

static void read_thread(struct recorded_process *process, struct cursor *c)
{
    uint32_t id = read_between(c, 1, arrlenu(process->threads) + 1);
    if (!id)
        return;
    if (id > arrlenu(process->threads))
        arrput(process->threads, (struct recorded_thread){0});
    struct recorded_thread *thread = &process->threads[id - 1];
    free(thread->name);
    thread->tid = read_u32(c);
    thread->name = read_text(c);
}

static void read_module(struct recorded_process *process, struct cursor *c)
{
    if (!read_next_id(c, arrlenu(process->modules)))
        return;
    struct recorded_module module = {.path = read_text(c)};
    buffer_add_span(&module.pdb_id, cursor_block(c));
    module.pdb_path = read_text(c);
    arrput(process->modules, module);
}

static void read_code(struct recorded_process *process, struct cursor *c)
{
    if (!read_next_id(c, arrlenu(process->code)))
        return;
    struct recorded_code code = {.kind = read_u32(c)};
    code.address = cursor_uleb(c);
    code.size = cursor_uleb(c);
    code.load_time = cursor_uleb(c);
    code.name = read_text(c);
    code.module = read_between(c, 0, arrlenu(process->modules));
    code.token = read_u32(c);
    buffer_add_span(&code.build_id, cursor_block(c));
    arrput(process->code, code);
}

static void read_unload(struct recorded_process *process, struct cursor *c)
{
    struct recorded_code *code = read_code_id(process, c);
    if (code)
        code->unload_time = cursor_uleb(c);
}

static void read_stacks(struct recorded_process *process, struct cursor *c)
{
    while (cursor_more(c)) {
        uint32_t count = (uint32_t)arrlenu(process->nodes);
        uint32_t distance = read_between(c, 0, count);
        struct recorded_node node = {.parent = distance ? count + 1 - distance : 0};
        node.code = read_between(c, 1, arrlenu(process->code));
        node.offset = read_u32(c);
        node.depth = node.parent ? process->nodes[node.parent - 1].depth + 1 : 1;
        if (node.depth > MAX_NODE_DEPTH)
            cursor_fail(c);
        if (!c->failed)
            arrput(process->nodes, node);
    }
}

static void read_rate(struct sample_series *series, struct cursor *c)
{
    series->hz_asked = cursor_uleb(c);
    series->period = read_between(c, 1, NS_PER_S);
}

static void read_samples(struct recorded_process *process, struct sample_series *series,
                         struct cursor *c)
{
    if (series->period == 0)
        cursor_fail(c);
    series->periods_lost += read_u32(c);
    while (cursor_more(c)) {
        series->last_time_us += (uint64_t)cursor_sleb(c);
        struct recorded_sample sample = {.time = series->last_time_us * NS_PER_US};
        sample.thread = read_between(c, 1, arrlenu(process->threads));
        sample.node = read_between(c, 1, arrlenu(process->nodes));
        sample.periods = read_between(c, 1, UINT32_MAX);
        if (series == &process->wall && cursor_uleb(c) != STATE_RUNNING)
            sample.state = STATE_WAITING;
        if (!c->failed)
            arrput(series->samples, sample);
    }
}

static void read_heap_summary(struct heap_summary *heap, struct cursor *c)
{
    for (size_t i = 0; i < COUNT_OF(heap->collections); i++)
        heap->collections[i] += cursor_uleb(c);
    heap->paused += cursor_uleb(c);
    heap->bytes = cursor_uleb(c);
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

static void read_symbol(struct recorded_process *process, struct cursor *c)
{
    struct recorded_code *code = read_code_id(process, c);
    if (!code)
        return;
    struct recorded_symbol symbol = {.offset = cursor_uleb(c)};
    symbol.size = cursor_uleb(c);
    symbol.name = read_text(c);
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

static void read_lines(struct recorded_process *process, struct cursor *c)
{
    struct recorded_code *code = read_code_id(process, c);
    for (uint32_t offset = 0; code && cursor_more(c);) {
        offset += read_u32(c);
        struct recorded_line line = {.offset = offset, .number = read_u32(c)};
        line.document = read_between(c, line.number ? 1 : 0, arrlenu(process->documents));
        if (!c->failed)
            arrput(code->lines, line);
    }
}

bool process_apply(struct recorded_process *process, struct record record)
{
    struct cursor *c = &record.body;
    /* RECORD_PROCESS comes first, and once. */
    if ((record.kind == RECORD_PROCESS) != (process->command == NULL))
        return false;
    switch (record.kind) {
    case RECORD_PROCESS:
        read_process(process, c);
        break;
    case RECORD_PROGRESS:
        process->last = read_clocks(c);
        break;
    case RECORD_NOTE:
        arrput(process->notes, read_text(c));
        break;
    case RECORD_END:
        read_end(process, c);
        break;
    case RECORD_PART:
        process->series_key = cursor_uleb(c);
        process->part = cursor_uleb(c);
        break;
    case RECORD_THREAD:
        read_thread(process, c);
        break;
    case RECORD_MODULE:
        read_module(process, c);
        break;
    case RECORD_CODE:
        read_code(process, c);
        break;
    case RECORD_CODE_UNLOAD:
        read_unload(process, c);
        break;
    case RECORD_STACKS:
        read_stacks(process, c);
        break;
    case RECORD_CPU_RATE:
    case RECORD_WALL_RATE:
        read_rate(record.kind == RECORD_CPU_RATE ? &process->cpu : &process->wall, c);
        break;
    case RECORD_CPU_SAMPLES:
    case RECORD_WALL_SAMPLES:
        read_samples(process, record.kind == RECORD_CPU_SAMPLES ? &process->cpu : &process->wall,
                     c);
        break;
    case RECORD_HEAP_SUMMARY:
        read_heap_summary(&process->heap, c);
        break;
    case RECORD_SYMBOL:
        read_symbol(process, c);
        break;
    case RECORD_DOCUMENT:
        if (read_next_id(c, arrlenu(process->documents)))
            arrput(process->documents, read_text(c));
        break;
    case RECORD_LINES:
        read_lines(process, c);
        break;
    case RECORD_PROBES:
    case RECORD_HIT:
    case RECORD_LATENCIES:
        record_write(&process->watched, record.kind, cursor_rest(c));
        break;
    default:
        (record_is_of_snapshot(record.kind) ? snapshot_apply : events_apply)(process, record.kind,
                                                                             c);
    }
    return !c->failed;
}

static void free_code(struct recorded_code *code)
{
    for (size_t i = 0; i < arrlenu(code->symbols); i++)
        free(code->symbols[i].name);
    arrfree(code->symbols);
    arrfree(code->lines);
    buffer_free(&code->build_id);
    free(code->name);
}

void process_free(struct recorded_process *process)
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
    arrfree(process->code);
    arrfree(process->nodes);
    arrfree(process->cpu.samples);
    arrfree(process->wall.samples);
    events_free(&process->events);
    snapshot_free(&process->snapshot);
    buffer_free(&process->watched);
    free_strings(process->notes);
    free_strings(process->documents);
    free(process->command);
    free(process->executable);
    free(process->runtime_version);
}
