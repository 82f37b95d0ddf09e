#include "cli/eventpipe/blocks.h"

#include "cli/support/memory.h"
#include "shared/base/clock.h"

struct trace_thread {
    uint32_t pid;
    uint32_t id;
    const char *name;
};

struct labels {
    struct activity_id activity;
    struct activity_id related_activity;
};

/* An event's header. A compressed row stores only what differs from the previous row. */
struct row {
    uint32_t type;
    uint32_t sequence_number;
    uint64_t thread;
    uint64_t writer; /* the thread that wrote the event; for a sample, the sampler's */
    uint32_t stack;
    uint32_t label_list;
    uint64_t ticks;
    struct labels labels;
    bool is_sorted;
    uint32_t size;
};

/* A trace's ids may be zero, but an idmap's keys may not. */
static uint64_t key_of(uint64_t id)
{
    return id + 1 + (id == UINT64_MAX);
}

static void replace(struct idmap *map, uint64_t id, const void *content, size_t size)
{
    free(idmap_get_pointer(map, key_of(id)));
    must(idmap_put_pointer(map, key_of(id), memcpy(xrealloc(NULL, size), content, size)));
}

static uint64_t time_of(const struct nettrace *trace, uint64_t ticks)
{
    uint64_t rate = trace->header.ticks_a_second;
    return rate == NS_PER_S ? ticks : (uint64_t)((unsigned __int128)ticks * NS_PER_S / rate);
}

static uint64_t take_calendar(struct cursor *c)
{
    struct tm parts = {.tm_year = cursor_u16(c) - 1900};
    parts.tm_mon = cursor_u16(c) - 1;
    parts.tm_wday = cursor_u16(c);
    parts.tm_mday = cursor_u16(c);
    parts.tm_hour = cursor_u16(c);
    parts.tm_min = cursor_u16(c);
    parts.tm_sec = cursor_u16(c);
    time_t seconds = timegm(&parts);
    return (seconds > 0 ? (uint64_t)seconds : 0) * NS_PER_S + cursor_u16(c) * NS_PER_MS;
}

static void read_header(struct nettrace *trace, struct cursor *c)
{
    struct nettrace_header *header = &trace->header;
    header->start_unix_time = take_calendar(c);
    uint64_t ticks = cursor_u64(c);
    header->ticks_a_second = cursor_u64(c);
    uint32_t pointer_size = cursor_u32(c);
    uint32_t pid_or_count = cursor_u32(c);
    header->pid = trace->version < 6 ? pid_or_count : 0;
    for (uint32_t i = 0; trace->version >= 6 && i < pid_or_count && !c->failed; i++) {
        bool is_pid = span_is(cursor_block(c), "ProcessId");
        const char *value = intern_table_name(trace->interned, cursor_block(c));
        header->pid = is_pid ? (uint32_t)strtoul(value, NULL, 10) : header->pid;
    }
    if (c->failed || !header->ticks_a_second || (pointer_size != 4 && pointer_size != 8)) {
        cursor_fail(c);
        return;
    }
    header->format = (struct trace_format){trace->version, (uint8_t)pointer_size};
    trace->latest_time = header->start_time = time_of(trace, ticks);
}

static void take_activity(struct cursor *c, struct activity_id *id)
{
    struct span bytes = cursor_bytes(c, sizeof(*id));
    if (bytes.data)
        memcpy(id, bytes.data, sizeof(*id));
}

static void take_compressed_row(unsigned version, struct cursor *c, struct row *row)
{
    uint8_t flags = cursor_u8(c);
    if (flags & ROW_TYPE)
        row->type = (uint32_t)cursor_uleb(c);
    if (flags & ROW_SEQUENCE) {
        row->sequence_number += (uint32_t)cursor_uleb(c);
        row->writer = cursor_uleb(c);
        cursor_uleb(c);
    }
    row->sequence_number++;
    if (flags & ROW_THREAD)
        row->thread = cursor_uleb(c);
    if (flags & ROW_STACK)
        row->stack = (uint32_t)cursor_uleb(c);
    row->ticks += cursor_uleb(c);
    if ((flags & ROW_ACTIVITY) && version >= 6)
        row->label_list = (uint32_t)cursor_uleb(c);
    if ((flags & ROW_ACTIVITY) && version < 6)
        take_activity(c, &row->labels.activity);
    if ((flags & ROW_RELATED_ACTIVITY) && version < 6)
        take_activity(c, &row->labels.related_activity);
    row->is_sorted = flags & ROW_IS_SORTED;
    if (flags & ROW_SIZE)
        row->size = (uint32_t)cursor_uleb(c);
}

static void take_plain_row(unsigned version, struct cursor *c, struct row *row)
{
    cursor_skip(c, sizeof(uint32_t));
    uint32_t type = cursor_u32(c);
    row->type = type & INT32_MAX;
    row->is_sorted = type >> 31;
    row->sequence_number = cursor_u32(c);
    row->thread = cursor_u64(c);
    row->writer = cursor_u64(c);
    cursor_skip(c, sizeof(uint32_t));
    row->stack = cursor_u32(c);
    row->ticks = cursor_u64(c);
    if (version >= 6) {
        row->label_list = cursor_u32(c);
    } else {
        take_activity(c, &row->labels.activity);
        take_activity(c, &row->labels.related_activity);
    }
    row->size = cursor_u32(c);
}

static void read_rows(struct nettrace *trace, struct cursor *c,
                      bool (*take)(struct nettrace *, const struct row *, struct span payload))
{
    uint16_t header_size = cursor_u16(c);
    bool is_compressed = cursor_u16(c) & ROWS_ARE_COMPRESSED;
    cursor_skip(c, header_size - 2 * sizeof(uint16_t));
    for (struct row row = {0}; cursor_more(c);) {
        (is_compressed ? take_compressed_row : take_plain_row)(trace->version, c, &row);
        struct span payload = cursor_bytes(c, row.size);
        if (c->failed || !take(trace, &row, payload))
            cursor_fail(c);
        if (!is_compressed && trace->version < 6 && cursor_more(c))
            cursor_skip(c, -row.size % 4);
    }
}

/*
 * Records that a thread has reached this sequence number, and counts any gap as lost events.
 * Returns whether the thread has lost any since its last event.
 */
static bool advance_sequence(struct nettrace *trace, uint64_t writer, uint32_t number,
                             bool is_event)
{
    const uint64_t not_zero = UINT64_C(1) << 32;
    const uint64_t after_loss = not_zero << 1;
    uint64_t last = idmap_get(&trace->sequence_numbers, key_of(writer));
    uint32_t skipped = number - is_event - (uint32_t)last;
    if (skipped > INT32_MAX && !is_event)
        return false;
    /* If the number goes backwards, a new thread has reused an old thread's id. */
    if (skipped > INT32_MAX)
        skipped = number - 1 > INT32_MAX ? 0 : number - 1;
    bool has_lost = skipped || (last & after_loss);
    must(idmap_put(&trace->sequence_numbers, key_of(writer),
                   not_zero | (has_lost && !is_event ? after_loss : 0) | number));
    trace->lost += skipped;
    return has_lost;
}

static bool take_event(struct nettrace *trace, const struct row *row, struct span payload)
{
    const struct trace_thread plain = {trace->header.pid, (uint32_t)row->thread, NULL};
    const struct trace_thread *thread = idmap_get_pointer(&trace->threads, key_of(row->thread));
    const struct labels *labels = idmap_get_pointer(&trace->labels, key_of(row->label_list));
    thread = thread ? thread : &plain;
    labels = labels ? labels : &row->labels;
    struct trace_event event = {
        .type = idmap_get_pointer(&trace->types, key_of(row->type)),
        .stack = idmap_get_pointer(&trace->stacks, key_of(row->stack)),
        .stack_size = (uint32_t)idmap_get(&trace->stack_sizes, key_of(row->stack)),
        .thread_name = thread->name,
        .time = time_of(trace, row->ticks),
        .pid = thread->pid,
        .thread = thread->id,
        .writer = row->writer,
        .is_sorted = row->is_sorted,
        .activity = labels->activity,
        .related_activity = labels->related_activity,
        .payload = payload,
    };
    if (!event.type)
        return false;
    event.follows_loss = advance_sequence(trace, row->writer, row->sequence_number, true);
    if (event.time > trace->latest_time)
        trace->latest_time = event.time;
    if (row->is_sorted && event.time > trace->sorted_until)
        trace->sorted_until = event.time;
    if (event.type->provider->kind == PROVIDER_OWN && !strcmp(event.type->name, BUFFER_FULL_EVENT))
        trace->may_have_lost = true;
    else
        trace->take(trace->context, &event);
    return true;
}

static bool define_type(struct nettrace *trace, struct span row)
{
    struct cursor c = cursor_over(row);
    uint64_t id = trace->version < 6 ? cursor_u32(&c) : cursor_uleb(&c);
    const struct event_type *type =
        intern_table_type(trace->interned, trace->header.format, cursor_rest(&c));
    must(!type || idmap_put_pointer(&trace->types, key_of(id), type));
    return type;
}

static bool take_old_type(struct nettrace *trace, const struct row *row, struct span payload)
{
    (void)row;
    return define_type(trace, payload);
}

static void read_compact_types(struct nettrace *trace, struct cursor *c)
{
    cursor_skip(c, cursor_u16(c));
    while (cursor_more(c)) {
        if (!define_type(trace, cursor_bytes(c, cursor_u16(c))))
            cursor_fail(c);
    }
}

static void read_stacks(struct nettrace *trace, struct cursor *c)
{
    uint64_t id = cursor_u32(c);
    for (uint32_t left = cursor_u32(c); left && !c->failed; left--, id++) {
        struct span addresses = cursor_bytes(c, cursor_u32(c));
        if (trace->take_block) {
            if (addresses.size)
                must(idmap_put(&trace->stack_sizes, key_of(id), addresses.size));
            continue;
        }
        const struct event_stack *stack =
            intern_table_stack(trace->interned, trace->header.format, addresses);
        if (stack)
            must(idmap_put_pointer(&trace->stacks, key_of(id), stack));
        else
            idmap_remove(&trace->stacks, key_of(id));
    }
}

static void read_sequence_point(struct nettrace *trace, struct cursor *c)
{
    enum { FORGET_THREADS = 1, FORGET_TYPES = 2 };
    bool is_old = trace->version < 6;
    cursor_skip(c, sizeof(uint64_t));
    uint32_t flags = is_old ? 0 : cursor_u32(c);
    for (uint32_t left = cursor_u32(c); left && !c->failed; left--) {
        uint64_t writer = is_old ? cursor_u64(c) : cursor_uleb(c);
        advance_sequence(trace, writer, is_old ? cursor_u32(c) : (uint32_t)cursor_uleb(c), false);
    }
    trace->sorted_until = trace->latest_time;
    idmap_free(&trace->stacks);
    idmap_free(&trace->stack_sizes);
    idmap_free_with_values(&trace->labels);
    if (flags & FORGET_THREADS) {
        idmap_free_with_values(&trace->threads);
        idmap_free(&trace->sequence_numbers);
    }
    if (flags & FORGET_TYPES)
        idmap_free(&trace->types);
}

static void read_thread(struct nettrace *trace, struct cursor row)
{
    enum { NAME = 1, PID, THREAD_ID, PAIR };
    uint64_t index = cursor_uleb(&row);
    struct trace_thread thread = {.pid = trace->header.pid};
    for (uint8_t kind; (kind = cursor_u8(&row)) >= NAME && kind <= PAIR;) {
        if (kind == NAME)
            thread.name = intern_table_name(trace->interned, cursor_block(&row));
        else if (kind != PAIR)
            *(kind == PID ? &thread.pid : &thread.id) = (uint32_t)cursor_uleb(&row);
        for (int texts = kind == PAIR ? 2 : 0; texts; texts--)
            cursor_block(&row);
    }
    replace(&trace->threads, index, &thread, sizeof(thread));
}

static void forget_thread(struct nettrace *trace, struct cursor *c)
{
    uint64_t index = cursor_uleb(c);
    advance_sequence(trace, index, (uint32_t)cursor_uleb(c), false);
    idmap_remove(&trace->sequence_numbers, key_of(index));
    free(idmap_remove_pointer(&trace->threads, key_of(index)));
}

static void take_label(uint8_t kind, struct cursor *c, struct labels *labels)
{
    enum { ACTIVITY = 1, RELATED, TRACE, SPAN, TEXT, NUMBER, OPCODE, KEYWORDS, LEVEL, VERSION };
    static const uint8_t sizes[] = {
        [TRACE] = 16, [SPAN] = 8, [OPCODE] = 1, [KEYWORDS] = 8, [LEVEL] = 1, [VERSION] = 1};
    if (kind == ACTIVITY || kind == RELATED) {
        take_activity(c, kind == ACTIVITY ? &labels->activity : &labels->related_activity);
    } else if (kind == TEXT || kind == NUMBER) {
        cursor_block(c);
        uint64_t size_or_number = cursor_uleb(c);
        cursor_skip(c, kind == TEXT ? size_or_number : 0);
    } else if (kind && kind < COUNT_OF(sizes)) {
        cursor_skip(c, sizes[kind]);
    } else {
        cursor_fail(c);
    }
}

static void read_labels(struct nettrace *trace, struct cursor *c)
{
    enum { IS_LAST = 0x80 };
    uint64_t id = cursor_u32(c);
    for (uint32_t left = cursor_u32(c); left && !c->failed; left--, id++) {
        struct labels labels = {0};
        for (uint8_t kind = 0; !(kind & IS_LAST) && !c->failed;) {
            kind = cursor_u8(c);
            take_label(kind % IS_LAST, c, &labels);
        }
        replace(&trace->labels, id, &labels, sizeof(labels));
    }
}

void block_read(struct nettrace *trace, enum block_kind kind, struct cursor *c)
{
    if (kind == BLOCK_TRACE)
        read_header(trace, c);
    else if (kind == BLOCK_EVENTS)
        read_rows(trace, c, take_event);
    else if (kind == BLOCK_METADATA && trace->version < 6)
        read_rows(trace, c, take_old_type);
    else if (kind == BLOCK_METADATA)
        read_compact_types(trace, c);
    else if (kind == BLOCK_STACKS)
        read_stacks(trace, c);
    else if (kind == BLOCK_SEQUENCE_POINT)
        read_sequence_point(trace, c);
    else if (kind == BLOCK_LABELS)
        read_labels(trace, c);
    while (kind == BLOCK_THREADS && cursor_more(c))
        read_thread(trace, cursor_over(cursor_bytes(c, cursor_u16(c))));
    while (kind == BLOCK_THREADS_GONE && cursor_more(c))
        forget_thread(trace, c);
}

void blocks_free(struct nettrace *trace)
{
    idmap_free(&trace->types);
    idmap_free(&trace->stacks);
    idmap_free(&trace->stack_sizes);
    idmap_free(&trace->sequence_numbers);
    idmap_free_with_values(&trace->threads);
    idmap_free_with_values(&trace->labels);
}
