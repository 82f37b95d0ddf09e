#include "agent/requests/heap_search.h"

#include "agent/async/await_rules.h"
#include "agent/async/chain.h"
#include "agent/core/heap_gate.h"
#include "agent/core/sandbox.h"
#include "agent/core/unload_guard.h"
#include "agent/naming/instance.h"
#include "agent/unwind/walk.h"
#include "shared/base/clock.h"
#include "shared/image/async_fields.h"
#include "shared/image/members.h"
#include "shared/platform/os_process.h"
#include "shared/platform/os_thread.h"
#include "shared/platform/pages.h"

#define REST_AFTER_UNLOAD_NS NS_PER_S

/* No heap is this large. A sanitizer's shadow memory is. */
#define LARGEST_MAPPING (UINT64_C(1) << 40)

enum {
    WORD = sizeof(uintptr_t),
    PIECE_SIZE = 128 << 10,
    PAGES_AT_A_TIME = 4096,
    LINE_SIZE = 512,
    LINES = 64,
    LARGEST_MACHINE = 4096,
};

struct range {
    uintptr_t start;
    uintptr_t end;
};

static struct search {
    uint32_t flags_offset;
    struct buffer ranges;
    size_t next_range;
    struct heap_reader reader;
    uintptr_t line_addresses[LINES];
    uint8_t lines[LINES][LINE_SIZE];
    uint8_t resident[PAGES_AT_A_TIME];
    uint32_t piece[PIECE_SIZE / sizeof(uint32_t)];
    struct frame frames[MAX_ASYNC_CALLERS];
} * search;

bool heap_search_start(void)
{
    search = pages_reserve(sizeof(*search));
    return search;
}

void heap_search_stop(void)
{
    if (search)
        buffer_free(&search->ranges);
    pages_release(search, sizeof(*search));
    search = NULL;
}

static bool read_copy(uintptr_t address, void *out, size_t size)
{
    uintptr_t within = address % LINE_SIZE;
    size_t line = address / LINE_SIZE % LINES;
    if (within + size > LINE_SIZE || address == within)
        return address != within && sandbox_read(address, out, size);
    if (search->line_addresses[line] != address - within) {
        bool is_read = sandbox_read(address - within, search->lines[line], LINE_SIZE);
        search->line_addresses[line] = is_read ? address - within : 0;
        if (!is_read)
            return false;
    }
    memcpy(out, search->lines[line] + within, size);
    return true;
}

struct heap_reader *heap_search_enter(void)
{
    uint64_t now = now_ns();
    if (!unload_guard_enter(UNLOAD_MODULE,
                            now > REST_AFTER_UNLOAD_NS ? now - REST_AFTER_UNLOAD_NS : 1))
        return NULL;
    memset(search->line_addresses, 0, sizeof(search->line_addresses));
    search->reader.read_foreign = read_copy;
    return &search->reader;
}

void heap_search_leave(void)
{
    unload_guard_leave();
}

static bool refers_to(struct heap_reader *reader, ObjectID object, ObjectID wanted)
{
    uint32_t size = object ? method_table_object_size(reader, method_table_of(reader, object)) : 0;
    for (uintptr_t at = WORD; at + WORD < size && at < LARGEST_MACHINE; at += WORD) {
        if (heap_peek(reader, object + at) == wanted)
            return true;
    }
    return false;
}

static bool is_of_async_method(struct heap_reader *reader, ClassID type)
{
    return type_fact(reader, type, FIELD_TASK_FLAGS) &&
           (type_fact(reader, type, FIELD_MACHINE) ||
            type_fact(reader, type, FIELD_FIRST_CONTINUATION));
}

/*
 * Each such task leads back to itself. The collector updates references before it moves an object,
 * so an old copy leads to the new one instead.
 */
bool heap_search_is_pending(struct heap_reader *reader, ObjectID task)
{
    if (!is_of_async_method(reader, method_table_of(reader, task)) ||
        task_has_completed(reader, task))
        return false;
    if (field_address(reader, task, FIELD_FIRST_CONTINUATION))
        return field_word(reader, field_word(reader, task, FIELD_TASK_DELEGATE), FIELD_NEXT) ==
               task;
    bool holds_struct = field_address(reader, task, FIELD_STATE);
    return refers_to(reader, holds_struct ? task : field_word(reader, task, FIELD_MACHINE), task);
}

/* The class is not loaded until the program has used a task. */
static bool knows_layout(void)
{
    const struct module *core = search->flags_offset ? NULL : modules_core_library();
    struct metadata_type task = {span_of_string(TASKS), span_of_string("Task"), 0};
    mdTypeDef token = core ? metadata_find_type(&core->metadata, task) : 0;
    ClassID type = token ? class_if_loaded(core, token) : 0;
    if (type)
        search->flags_offset = field_offset(type, "m_stateFlags");
    return search->flags_offset;
}

/* Returns the position of the next flags of a pending promise in the piece, or else `end`. */
static size_t find_flags(size_t at, size_t end)
{
    const uint32_t options = 0xffff & ~(uint32_t)TASK_IS_PROMISE;
    while (at < end &&
           (search->piece[at] & ~options) != (TASK_WAITS_FOR_ACTIVATION | TASK_IS_PROMISE))
        at += WORD / sizeof(*search->piece);
    return at < end ? at : end;
}

/* Calls `examine` for each address in the piece that may have a pending task, until it fails. */
static bool scan(uintptr_t start, size_t size, bool (*examine)(ObjectID, task_visitor *),
                 task_visitor *visit)
{
    if (!sandbox_read(start, search->piece, size))
        return false;
    const size_t unit = sizeof(*search->piece);
    size_t end = size / unit;
    for (size_t at = search->flags_offset % WORD / unit; (at = find_flags(at, end)) < end;
         at += WORD / unit) {
        if (!examine(start + at * unit - search->flags_offset, visit))
            return false;
    }
    return true;
}

/* Whether a task is Kestrel's can depend on roles, which we may learn only outside the gate. */
static bool examine_alone(ObjectID task, task_visitor *visit)
{
    enum { ATTEMPTS = 50, PAUSE_US = 1000 };
    uint64_t gate_state;
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        if (!heap_gate_enter(&gate_state)) {
            os_thread_sleep_us(PAUSE_US);
            continue;
        }
        struct chain chain = {.reader = heap_search_enter(), .callers = search->frames};
        if (chain.reader && heap_search_is_pending(chain.reader, task)) {
            chain_pass(&chain, task);
            visit(chain.reader, task);
        }
        heap_search_leave();
        heap_gate_leave();
        if (!frame_roles_learn(chain.callers, chain.depth))
            return true;
    }
    return false;
}

static bool add_range(struct mapping mapping, void *unused)
{
    (void)unused;
    if (mapping.is_anonymous && mapping.is_private && mapping.is_writable &&
        !mapping.is_executable && mapping.end - mapping.start < LARGEST_MAPPING)
        buffer_add(&search->ranges, &(struct range){mapping.start, mapping.end},
                   sizeof(struct range));
    return true;
}

/* Reading a page that is not in memory would bring it in. Returns the first run of those that are.
 */
static struct range take_resident(struct range *range)
{
    size_t page = page_size();
    size_t count = (range->end - range->start) / page;
    size_t in_piece = PIECE_SIZE / page;
    sandbox_find_resident(range->start, count < in_piece ? count : in_piece, search->resident);
    if (!(search->resident[0] & 1))
        sandbox_find_resident(range->start,
                              count = count < PAGES_AT_A_TIME ? count : PAGES_AT_A_TIME,
                              search->resident);
    size_t first = 0;
    while (first < count && !(search->resident[first] & 1))
        first++;
    size_t end = first;
    while (end < count && end - first < in_piece && (search->resident[end] & 1))
        end++;
    struct range run = {range->start + first * page, range->start + end * page};
    range->start = run.end;
    return run;
}

bool heap_search_step(task_visitor *visit)
{
    if (!knows_layout())
        return true;
    if (!search->ranges.size)
        os_process_each_mapping(add_range, NULL);
    struct range *ranges = (void *)search->ranges.data;
    size_t count = search->ranges.size / sizeof(*ranges);
    if (search->next_range < count) {
        struct range run = take_resident(&ranges[search->next_range]);
        if (run.end > run.start)
            scan(run.start, run.end - run.start, examine_alone, visit);
        search->next_range += run.end == ranges[search->next_range].end;
    }
    if (search->next_range < count)
        return false;
    buffer_recycle(&search->ranges);
    search->next_range = 0;
    return true;
}

/* The method that we want may be an old one, which awaits a task that is new. */
static bool examine_with_awaiter(ObjectID task, task_visitor *visit)
{
    enum { MAX_STEPS = 4 };
    struct heap_reader *reader = &search->reader;
    for (int step = 0; task && step < MAX_STEPS; step++) {
        if (heap_search_is_pending(reader, task)) {
            visit(reader, task);
            break;
        }
        task = field_word(reader, task, FIELD_NEXT);
    }
    return true;
}

void heap_search_near(ObjectID object, task_visitor *visit)
{
    enum { STEP = 16 << 10, BEFORE = STEP, AFTER = 12 * STEP };
    uintptr_t start = object & -(uintptr_t)STEP;
    for (uintptr_t at = start - BEFORE; search->flags_offset && at < start + AFTER; at += STEP) {
        if (!scan(at, STEP, examine_with_awaiter, visit) && at > start)
            return;
    }
}
