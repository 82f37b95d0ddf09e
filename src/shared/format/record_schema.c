/* The table that record_schema.h describes. record_fields.c has the code that walks a layout. */
#include "shared/format/record_schema.h"

#include "shared/base/clock.h"
#include "shared/base/decimal_buckets.h"
#include "shared/format/collector_descriptor.h"

/* clang-format off */
#define SIZE_OF(s, member) sizeof(((struct s *)0)->member)
#define FIELD(s, member, ...) {.offset = offsetof(struct s, member), .size = SIZE_OF(s, member), \
                               __VA_ARGS__}
#define ID_FIELD(s, member, storage, kind, low) \
    FIELD(s, member, .type = (storage), .refers_to = DEFINITION_##kind, .lowest = (low))

/* Each takes the struct and the member. A number must fit in its member. */
#define RANGE(s, m, low, high) \
    FIELD(s, m, .type = STORED_NUMBER, .lowest = (low), .highest = (high))
#define NUMBER(s, m) RANGE(s, m, 0, UINT64_MAX >> (64 - 8 * SIZE_OF(s, m)))
#define NEWER_NUMBER(s, m) \
    FIELD(s, m, .type = STORED_NUMBER, .highest = UINT32_MAX, .may_be_missing = true)
#define FLAG(s, m) FIELD(s, m, .type = STORED_FLAG)
#define NEWER_FLAG(s, m) FIELD(s, m, .type = STORED_FLAG, .may_be_missing = true)
#define HASH(s, m) FIELD(s, m, .type = STORED_HASH)
#define BYTES(s, m) FIELD(s, m, .type = STORED_BYTES)
#define NEWER_BYTES(s, m) FIELD(s, m, .type = STORED_BYTES, .may_be_missing = true)
#define REST(s, m) FIELD(s, m, .type = STORED_REST)
#define TIME(s, m) FIELD(s, m, .type = STORED_TIME)
#define STEP_US(s, m) FIELD(s, m, .type = STORED_TIME_STEP_US)
#define STEP_NS(s, m) FIELD(s, m, .type = STORED_TIME_STEP_NS)
#define ARGUMENTS(s, m) FIELD(s, m, .type = STORED_ARGUMENTS)
#define ID(s, m, kind) ID_FIELD(s, m, STORED_ID, kind, 1)
#define ID_OR_0(s, m, kind) ID_FIELD(s, m, STORED_ID, kind, 0)
#define NEW_ID(s, m, kind) ID_FIELD(s, m, STORED_NEW_ID, kind, 1)
#define RENAMABLE_ID(s, m, kind) ID_FIELD(s, m, STORED_RENAMABLE_ID, kind, 1)
#define OWNER_ID(s, m, kind) ID_FIELD(s, m, STORED_OWNER_ID, kind, 1)
#define BUCKET(s) RANGE(s, bucket, 0, DECIMAL_BUCKETS - 1)
#define LABELS(s, m) ID_FIELD(s, m, STORED_LABELS, LABEL_SET, 0)

#define FIELDS(...) ((const struct record_field[]){__VA_ARGS__})
#define LAYOUT(s, ...) {FIELDS(__VA_ARGS__), COUNT_OF(FIELDS(__VA_ARGS__)), sizeof(struct s)}
#define HEAD(...) .head = LAYOUT(__VA_ARGS__)
#define ENTRIES(...) .entry = LAYOUT(__VA_ARGS__)

static const struct record_schema schemas[RECORD_KIND_LIMIT] = {
    [RECORD_START] = {
        HEAD(envelope_start,
            TIME(envelope_start, time),
            NUMBER(envelope_start, unix_time),
            BYTES(envelope_start, arguments),
            NEWER_BYTES(envelope_start, host),
            FLAG(envelope_start, is_bare))},
    [RECORD_FINISH] = {HEAD(number_record, TIME(number_record, value))},
    [RECORD_TRACE] = {
        HEAD(trace_record,
            RANGE(trace_record, pid, 1, UINT32_MAX),
            TIME(trace_record, time),
            NUMBER(trace_record, views),
            BYTES(trace_record, arguments),
            BYTES(trace_record, note))},
    [RECORD_TRACE_PIECE] = {
        HEAD(id_bytes_record,
            RANGE(id_bytes_record, id, 1, UINT32_MAX),
            BYTES(id_bytes_record, bytes))},

    [RECORD_PROCESS] = {
        HEAD(process_record,
            NUMBER(process_record, pid),
            TIME(process_record, clocks.time),
            NUMBER(process_record, clocks.cpu),
            BYTES(process_record, arguments),
            BYTES(process_record, executable),
            BYTES(process_record, runtime_version))},
    [RECORD_PROGRESS] = {
        HEAD(process_clocks, TIME(process_clocks, time), NUMBER(process_clocks, cpu))},
    [RECORD_PART] = {
        HEAD(part_record, NUMBER(part_record, series_key), NUMBER(part_record, number))},
    [RECORD_END] = {HEAD(number_record, NUMBER(number_record, value))},
    [RECORD_NOTE] = {HEAD(bytes_record, BYTES(bytes_record, bytes)), .is_for_every_part = true},
    [RECORD_CPU_RATE] = {
        HEAD(rate_record, NUMBER(rate_record, hz_asked), RANGE(rate_record, period, 1, NS_PER_S)),
        .is_for_every_part = true},
    [RECORD_WALL_RATE] = {
        HEAD(rate_record, NUMBER(rate_record, hz_asked), RANGE(rate_record, period, 1, NS_PER_S)),
        .is_for_every_part = true},
    [RECORD_COLLECTOR] = {
        HEAD(collector_record,
            BYTES(collector_record, name),
            NUMBER(collector_record, value),
            FLAG(collector_record, attached)),
        .is_for_every_part = true},
    [RECORD_HEAP_SUMMARY] = {
        HEAD(heap_summary,
            NUMBER(heap_summary, collections[0]),
            NUMBER(heap_summary, collections[1]),
            NUMBER(heap_summary, collections[2]),
            NUMBER(heap_summary, paused),
            NUMBER(heap_summary, bytes))},
    [RECORD_MEMORY_SIZES] = {
        HEAD(recorded_memory_size,
            TIME(recorded_memory_size, time),
            NUMBER(recorded_memory_size, resident),
            NUMBER(recorded_memory_size, anonymous),
            NUMBER(recorded_memory_size, gc_committed),
            NUMBER(recorded_memory_size, malloc_held))},
    [RECORD_ASYNC_FACTS] = {
        HEAD(number_record, NUMBER(number_record, value)), .is_for_every_part = true},
    [RECORD_EVENTS_LOST] = {HEAD(number_record, NUMBER(number_record, value))},

    [RECORD_THREAD] = {
        HEAD(thread_record,
            RENAMABLE_ID(thread_record, id, THREAD),
            NUMBER(thread_record, tid),
            BYTES(thread_record, name))},
    [RECORD_MODULE] = {
        HEAD(module_record,
            NEW_ID(module_record, id, MODULE),
            BYTES(module_record, path),
            BYTES(module_record, pdb_id),
            BYTES(module_record, pdb_path),
            NEWER_NUMBER(module_record, flags))},
    [RECORD_MODULE_ORIGIN] = {
        HEAD(module_origin_record,
            OWNER_ID(module_origin_record, module, MODULE),
            NUMBER(module_origin_record, origin))},
    [RECORD_EMBEDDED_PDB] = {
        HEAD(id_bytes_record, OWNER_ID(id_bytes_record, id, MODULE), REST(id_bytes_record, bytes))},
    [RECORD_DOCUMENT] = {
        HEAD(id_bytes_record,
            NEW_ID(id_bytes_record, id, DOCUMENT),
            BYTES(id_bytes_record, bytes))},
    [RECORD_CODE] = {
        HEAD(code_record,
            NEW_ID(code_record, id, CODE),
            NUMBER(code_record, kind),
            NUMBER(code_record, address),
            NUMBER(code_record, size),
            TIME(code_record, load_time),
            BYTES(code_record, name),
            ID_OR_0(code_record, module, MODULE),
            NUMBER(code_record, token),
            BYTES(code_record, build_id),
            NEWER_FLAG(code_record, is_state_machine),
            NEWER_FLAG(code_record, is_runtime_async),
            NEWER_FLAG(code_record, is_of_command),
            NEWER_FLAG(code_record, is_of_connection),
            NEWER_NUMBER(code_record, tier))},
    [RECORD_CODE_UNLOAD] = {
        HEAD(code_unload_record,
            OWNER_ID(code_unload_record, code, CODE),
            TIME(code_unload_record, time))},
    [RECORD_SYMBOL] = {
        HEAD(symbol_record,
            OWNER_ID(symbol_record, code, CODE),
            NUMBER(symbol_record, offset),
            NUMBER(symbol_record, size),
            BYTES(symbol_record, name))},
    [RECORD_LINES] = {
        HEAD(id_record, OWNER_ID(id_record, id, CODE)),
        ENTRIES(line_entry,
            NUMBER(line_entry, offset_step),
            NUMBER(line_entry, number),
            ID_OR_0(line_entry, document, DOCUMENT))},
    [RECORD_IL_MAP] = {
        HEAD(id_record, OWNER_ID(id_record, id, CODE)),
        ENTRIES(il_map_entry, NUMBER(il_map_entry, native_offset), NUMBER(il_map_entry, il))},
    [RECORD_INLINABLE_CALLS] = {
        HEAD(id_record, OWNER_ID(id_record, id, CODE)),
        ENTRIES(inlinable_entry, NUMBER(inlinable_entry, place), BYTES(inlinable_entry, callee))},
    [RECORD_INLINABLE_LINES] = {
        HEAD(id_record, OWNER_ID(id_record, id, CODE)),
        ENTRIES(inlinable_entry, NUMBER(inlinable_entry, place), BYTES(inlinable_entry, callee))},
    [RECORD_NAME] = {
        HEAD(id_bytes_record,
            RENAMABLE_ID(id_bytes_record, id, NAME),
            BYTES(id_bytes_record, bytes))},
    [RECORD_LABEL_SET] = {
        HEAD(recorded_labels,
            NEW_ID(recorded_labels, id, LABEL_SET),
            ID_OR_0(recorded_labels, route, NAME),
            HASH(recorded_labels, ids.trace_high),
            HASH(recorded_labels, ids.trace_low),
            HASH(recorded_labels, ids.span),
            NUMBER(recorded_labels, ids.request_span))},
    [RECORD_STACKS] = {
        ENTRIES(node_entry,
            NUMBER(node_entry, parent_distance),
            ID(node_entry, code, CODE),
            NUMBER(node_entry, offset))},

    [RECORD_ENTRY_LABELS] = {ENTRIES(id_record, ID_OR_0(id_record, id, LABEL_SET))},
    [RECORD_CPU_SAMPLES] = {
        HEAD(samples_record, RANGE(samples_record, periods_lost, 0, UINT32_MAX)),
        ENTRIES(recorded_sample,
            STEP_US(recorded_sample, time),
            ID(recorded_sample, thread, THREAD),
            ID(recorded_sample, node, NODE),
            RANGE(recorded_sample, periods, 1, UINT32_MAX),
            LABELS(recorded_sample, labels))},
    [RECORD_WALL_SAMPLES] = {
        HEAD(samples_record, RANGE(samples_record, periods_lost, 0, UINT32_MAX)),
        ENTRIES(recorded_sample,
            STEP_US(recorded_sample, time),
            ID(recorded_sample, thread, THREAD),
            ID(recorded_sample, node, NODE),
            RANGE(recorded_sample, periods, 1, UINT32_MAX),
            FLAG(recorded_sample, state),
            LABELS(recorded_sample, labels))},
    [RECORD_AGGREGATES] = {
        ENTRIES(recorded_aggregate,
            NUMBER(recorded_aggregate, kind),
            STEP_US(recorded_aggregate, time),
            ID_OR_0(recorded_aggregate, thread, THREAD),
            ID_OR_0(recorded_aggregate, peer, THREAD),
            ID_OR_0(recorded_aggregate, node, NODE),
            ID_OR_0(recorded_aggregate, subject, NAME),
            ID_OR_0(recorded_aggregate, other, NAME),
            NUMBER(recorded_aggregate, detail),
            NUMBER(recorded_aggregate, count),
            NUMBER(recorded_aggregate, amount),
            NUMBER(recorded_aggregate, largest),
            LABELS(recorded_aggregate, labels))},
    [RECORD_COLLECTIONS_STARTED] = {
        ENTRIES(recorded_collection,
            NUMBER(recorded_collection, number),
            TIME(recorded_collection, start),
            NUMBER(recorded_collection, generation),
            NUMBER(recorded_collection, reason),
            NUMBER(recorded_collection, kind),
            ID_OR_0(recorded_collection, thread, THREAD),
            ID_OR_0(recorded_collection, node, NODE),
            LABELS(recorded_collection, labels))},
    [RECORD_COLLECTIONS_ENDED] = {
        ENTRIES(recorded_collection,
            NUMBER(recorded_collection, number),
            TIME(recorded_collection, end),
            NUMBER(recorded_collection, promoted),
            NUMBER(recorded_collection, sizes[0]),
            NUMBER(recorded_collection, sizes[1]),
            NUMBER(recorded_collection, sizes[2]),
            NUMBER(recorded_collection, sizes[3]),
            NUMBER(recorded_collection, sizes[4]))},
    [RECORD_SUSPENSIONS] = {
        ENTRIES(recorded_suspension,
            TIME(recorded_suspension, start),
            NUMBER(recorded_suspension, to_stop),
            NUMBER(recorded_suspension, duration),
            NUMBER(recorded_suspension, reason),
            LABELS(recorded_suspension, labels))},
    [RECORD_CALLBACKS] = {
        ENTRIES(recorded_callback,
            NUMBER(recorded_callback, slot),
            STEP_NS(recorded_callback, time),
            ID_OR_0(recorded_callback, thread, THREAD),
            ARGUMENTS(recorded_callback, arguments),
            LABELS(recorded_callback, labels))},
    [RECORD_LOCK_OWNER] = {
        HEAD(recorded_lock_owner,
            ID(recorded_lock_owner, waiter, THREAD),
            ID(recorded_lock_owner, owner, THREAD),
            NUMBER(recorded_lock_owner, kind))},

    [RECORD_REQUEST_COUNTS] = {
        ENTRIES(recorded_request_count,
            STEP_US(recorded_request_count, time),
            BUCKET(recorded_request_count),
            NUMBER(recorded_request_count, flags),
            NUMBER(recorded_request_count, count),
            NUMBER(recorded_request_count, longest),
            NUMBER(recorded_request_count, elapsed),
            NUMBER(recorded_request_count, paused),
            NUMBER(recorded_request_count, allocated),
            LABELS(recorded_request_count, labels))},
    [RECORD_REQUEST_SAMPLES] = {
        ENTRIES(recorded_request_sample,
            STEP_US(recorded_request_sample, time),
            NUMBER(recorded_request_sample, request),
            BUCKET(recorded_request_sample),
            NUMBER(recorded_request_sample, flags),
            NUMBER(recorded_request_sample, state),
            NUMBER(recorded_request_sample, reason),
            ID_OR_0(recorded_request_sample, node, NODE),
            NUMBER(recorded_request_sample, call_kind),
            ID_OR_0(recorded_request_sample, call, NAME),
            NUMBER(recorded_request_sample, weight),
            NUMBER(recorded_request_sample, length),
            LABELS(recorded_request_sample, labels))},
    [RECORD_KEPT_REQUESTS] = {
        ENTRIES(recorded_request,
            RANGE(recorded_request, id, 1, UINT64_MAX),
            TIME(recorded_request, start),
            NUMBER(recorded_request, duration),
            NUMBER(recorded_request, paused),
            NUMBER(recorded_request, status),
            NUMBER(recorded_request, flags),
            LABELS(recorded_request, labels))},
    [RECORD_OUTGOING_CALLS] = {
        ENTRIES(recorded_outgoing_calls,
            STEP_US(recorded_outgoing_calls, time),
            NUMBER(recorded_outgoing_calls, request),
            BUCKET(recorded_outgoing_calls),
            NUMBER(recorded_outgoing_calls, kind),
            ID(recorded_outgoing_calls, name, NAME),
            ID_OR_0(recorded_outgoing_calls, node, NODE),
            NUMBER(recorded_outgoing_calls, count),
            NUMBER(recorded_outgoing_calls, requests),
            NUMBER(recorded_outgoing_calls, most),
            LABELS(recorded_outgoing_calls, labels))},

    /* A type's id is a plain number here. It appears inside the objects, so it never changes. */
    [RECORD_HEAP_TYPE] = {
        HEAD(heap_type_record,
            NUMBER(heap_type_record, id),
            BYTES(heap_type_record, name),
            RANGE(heap_type_record, form, 0, HEAP_FORM_ASYNC),
            BYTES(heap_type_record, method),
            NUMBER(heap_type_record, data_offset),
            NUMBER(heap_type_record, stride),
            BYTES(heap_type_record, fields))},
    [RECORD_HEAP_OBJECTS] = {HEAD(bytes_record, REST(bytes_record, bytes))},
    [RECORD_HEAP_ROOTS] = {
        ENTRIES(heap_root_entry,
            NUMBER(heap_root_entry, kind),
            NUMBER(heap_root_entry, address),
            NUMBER(heap_root_entry, key),
            BYTES(heap_root_entry, name))},
    [RECORD_HEAP_STRINGS] = {
        ENTRIES(heap_string_entry, HASH(heap_string_entry, hash), BYTES(heap_string_entry, text))},
    [RECORD_HEAP_DETAILS] = {
        ENTRIES(heap_detail_entry,
            NUMBER(heap_detail_entry, object),
            NUMBER(heap_detail_entry, kind),
            NUMBER(heap_detail_entry, value))},
    [RECORD_HEAP_SITES] = {ENTRIES(heap_site_entry, ID_OR_0(heap_site_entry, node, NODE))},
    [RECORD_HEAP_END] = {
        HEAD(heap_end_record,
            TIME(heap_end_record, time),
            NUMBER(heap_end_record, object_count),
            FLAG(heap_end_record, has_sites),
            NUMBER(heap_end_record, pause),
            NUMBER(heap_end_record, pause_count))},

    [RECORD_TOKEN] = {HEAD(bytes_record, REST(bytes_record, bytes))},
    [RECORD_REFUSAL] = {HEAD(bytes_record, REST(bytes_record, bytes))},
    [RECORD_PROBES] = {
        HEAD(probes_record, NUMBER(probes_record, count), BYTES(probes_record, first_name)),
        ENTRIES(bytes_record, BYTES(bytes_record, bytes))},
    [RECORD_HIT] = {
        HEAD(hit_record,
            TIME(hit_record, time),
            NUMBER(hit_record, duration),
            NUMBER(hit_record, tid),
            ID_OR_0(hit_record, thread, THREAD),
            ID_OR_0(hit_record, node, NODE),
            NUMBER(hit_record, flags),
            BYTES(hit_record, method),
            BYTES(hit_record, file),
            NUMBER(hit_record, line),
            REST(hit_record, variables))},
    [RECORD_LATENCIES] = {
        HEAD(latencies_record, TIME(latencies_record, time), NUMBER(latencies_record, interval)),
        ENTRIES(latency_entry,
            BYTES(latency_entry, method),
            NUMBER(latency_entry, calls),
            NUMBER(latency_entry, errors),
            NUMBER(latency_entry, percentiles[0]),
            NUMBER(latency_entry, percentiles[1]),
            NUMBER(latency_entry, percentiles[2]),
            NUMBER(latency_entry, longest))},
    [RECORD_MEMORY_RANGES] = {
        ENTRIES(recorded_memory_range,
            RANGE(recorded_memory_range, part, 0, MEMORY_PARTS - 1),
            NUMBER(recorded_memory_range, start),
            NUMBER(recorded_memory_range, size))},
    [RECORD_MEMORY_FACTS] = {
        HEAD(recorded_memory_facts,
            NUMBER(recorded_memory_facts, gc_heaps),
            NUMBER(recorded_memory_facts, gc_budget),
            NUMBER(recorded_memory_facts, gc_holes),
            NUMBER(recorded_memory_facts, malloc_arenas),
            NUMBER(recorded_memory_facts, malloc_small_free),
            FLAG(recorded_memory_facts, malloc_is_partial))},
};

const struct record_layout heap_field_layout =
    LAYOUT(heap_field_entry, NUMBER(heap_field_entry, offset), BYTES(heap_field_entry, name));

static const enum aggregate_unit aggregate_units[] = {
    [AGGREGATE_THROW] = AGGREGATE_UNIT_NONE,
    [AGGREGATE_MESSAGE] = AGGREGATE_UNIT_NONE,
    [AGGREGATE_CATCH] = AGGREGATE_UNIT_NS,
    [AGGREGATE_FILTER] = AGGREGATE_UNIT_NS,
    [AGGREGATE_FINALLY_BLOCK] = AGGREGATE_UNIT_NS,
    [AGGREGATE_CATCH_BLOCK] = AGGREGATE_UNIT_NS,
    [AGGREGATE_ESCAPE] = AGGREGATE_UNIT_NONE,
    [AGGREGATE_CONTENTION] = AGGREGATE_UNIT_NS,
    [AGGREGATE_WAIT] = AGGREGATE_UNIT_NS,
    [AGGREGATE_COMPILE] = AGGREGATE_UNIT_NS,
    [AGGREGATE_COMPILE_LOADS] = AGGREGATE_UNIT_NS,
    [AGGREGATE_INLINE] = AGGREGATE_UNIT_NONE,
    [AGGREGATE_PRECOMPILED] = AGGREGATE_UNIT_NS,
    [AGGREGATE_ASSEMBLY_LOAD] = AGGREGATE_UNIT_NS,
    [AGGREGATE_TYPE_LOAD] = AGGREGATE_UNIT_NS,
    [AGGREGATE_OWN_LOADING] = AGGREGATE_UNIT_NS,
    [AGGREGATE_CALLBACK] = AGGREGATE_UNIT_NONE,
    [AGGREGATE_CALL_OUT] = AGGREGATE_UNIT_NONE,
    [AGGREGATE_CALL_IN] = AGGREGATE_UNIT_NONE,
    [AGGREGATE_THREAD_START] = AGGREGATE_UNIT_NONE,
    [AGGREGATE_THREAD_END] = AGGREGATE_UNIT_NONE,
    [AGGREGATE_CALLS] = AGGREGATE_UNIT_NS,
    [AGGREGATE_CALL_COST] = AGGREGATE_UNIT_NONE,
    [AGGREGATE_ALLOC_METHOD] = AGGREGATE_UNIT_NONE,
    [AGGREGATE_ALLOCATION] = AGGREGATE_UNIT_BYTES,
    [AGGREGATE_LARGE_ALLOCATION] = AGGREGATE_UNIT_BYTES,
    [AGGREGATE_SURVIVAL] = AGGREGATE_UNIT_BYTES,
    [AGGREGATE_DEATH] = AGGREGATE_UNIT_BYTES,
    [AGGREGATE_EARLY_DEATH] = AGGREGATE_UNIT_BYTES,
    [AGGREGATE_UNJUDGED] = AGGREGATE_UNIT_BYTES,
    [AGGREGATE_FULL_COLLECTION] = AGGREGATE_UNIT_NONE,
    [AGGREGATE_EARLIER_SURVIVAL] = AGGREGATE_UNIT_BYTES,
    [AGGREGATE_RUN_QUEUE] = AGGREGATE_UNIT_NS,
};
/* clang-format on */

_Static_assert(COUNT_OF(aggregate_units) == AGGREGATE_KINDS_END, "a new kind needs a unit");

const struct record_schema *record_schema_of(uint64_t kind)
{
    const struct record_schema *schema = kind < RECORD_KIND_LIMIT ? &schemas[kind] : NULL;
    return schema && (schema->head.count || schema->entry.count) ? schema : NULL;
}

enum aggregate_unit aggregate_unit(uint64_t kind)
{
    static const enum aggregate_unit of_view[] = {[UNIT_NANOSECONDS] = AGGREGATE_UNIT_NS,
                                                  [UNIT_COUNT] = AGGREGATE_UNIT_NONE,
                                                  [UNIT_BYTES] = AGGREGATE_UNIT_BYTES};
    if (kind < AGGREGATE_KINDS_END)
        return aggregate_units[kind];
    /* In the table of collectors, a kind has the unit of the next row's view. */
    bool is_declared = false;
#define CHECK_KIND(constant, number) is_declared |= kind == (number);
#define CHECK_ROW(id, ...) \
    if (is_declared)       \
        return of_view[DESCRIPTOR_OF(id)->view.unit];
    EACH_DESCRIPTOR(CHECK_ROW, CHECK_KIND)
    return AGGREGATE_UNIT_UNKNOWN;
}
