/*
 * The fields of each record, as plain structs. A `*_record` is the part that a record has once, and
 * a `*_entry` is the part that repeats. The CLI keeps the `recorded_*` structs in memory as they
 * are. record_schema.c says how each struct is stored.
 *
 * Times are in ns, and an id of zero means none. A span points into memory that the caller owns:
 * after decoding, that is the record's body. `labels` is the id of a label set.
 */
#ifndef CORSCOPE_SHARED_FORMAT_RECORDS_H
#define CORSCOPE_SHARED_FORMAT_RECORDS_H

#include "shared/base/cursor.h"
#include "shared/format/callbacks.h"
#include "shared/format/format.h"

/* For the kinds that have only one field. */
struct number_record {
    uint64_t value;
};

struct bytes_record {
    struct span bytes;
};

/* A name or a document, an embedded PDB, or a piece of a trace. */
struct id_bytes_record {
    uint32_t id;
    struct span bytes;
};

/* The head of a list that belongs to one definition: lines or an IL map. */
struct id_record {
    uint32_t id;
};

/* The recording as a whole */

struct envelope_start {
    uint64_t time;
    uint64_t unix_time;
    struct span arguments; /* the command line, NUL-separated */
    struct span host;
    bool is_bare; /* an agent wrote the file, so it lacks the symbols and lines that the CLI adds */
};

struct trace_record {
    uint32_t pid;
    uint32_t views;
    uint64_t time;
    struct span arguments;
    struct span note;
};

/* The process */

struct process_clocks {
    uint64_t time;
    uint64_t cpu;
};

struct process_record {
    uint32_t pid;
    struct process_clocks clocks;
    struct span arguments;
    struct span executable;
    struct span runtime_version;
};

struct part_record {
    uint64_t series_key;
    uint64_t number;
};

struct rate_record {
    uint64_t hz_asked;
    uint64_t period;
};

struct collector_record {
    struct span name;
    uint64_t value;
    bool attached;
};

struct heap_summary {
    uint64_t collections[3]; /* indexed by the oldest generation that was collected */
    uint64_t paused;
    uint64_t bytes; /* after the latest collection; zero if there has been none */
};

/* Each is in bytes, and zero if it is not known. */
struct recorded_memory_size {
    uint64_t time;
    uint64_t resident;
    uint64_t anonymous; /* the part of that which is neither a file nor shared */
    uint64_t gc_committed;
    uint64_t malloc_held; /* what malloc has from the system, in use or not */
};

/* The answers to `memory` */

struct recorded_memory_range {
    uint32_t part; /* an enum memory_part */
    uint64_t start;
    uint64_t size;
};

struct recorded_memory_facts {
    uint64_t gc_heaps;  /* zero if the GC's ranges are not known */
    uint64_t gc_budget; /* its hard limit, or else the machine's memory; zero if it is not known */
    uint64_t gc_holes;  /* the free bytes between objects after the last collection */
    uint64_t malloc_arenas;     /* zero if malloc's ranges are not known */
    uint64_t malloc_small_free; /* in free blocks that are too small for a range of their own */
    bool malloc_is_partial;     /* there was no time to find every block */
};

/* Definitions */

struct thread_record {
    uint32_t id;
    uint32_t tid;
    struct span name;
};

struct module_record {
    uint32_t id;
    struct span path;
    struct span pdb_id;
    struct span pdb_path;
    uint32_t flags; /* bits of enum module_flag */
};

struct module_origin_record {
    uint32_t module;
    uint32_t origin; /* an enum module_origin */
};

struct code_record {
    uint32_t id;
    uint32_t kind;
    uint32_t module;
    uint32_t token;
    uint64_t address;
    uint64_t size;
    uint64_t load_time;
    struct span name;
    struct span build_id;
    bool is_state_machine; /* the body of an async method, as opposed to the stub that starts it */
    bool is_runtime_async; /* the same without a state machine, or else its stub */
    bool is_of_command;    /* its class is a database driver's, as enum driver_role has it */
    bool is_of_connection;
    uint32_t tier; /* an enum code_tier */
};

struct code_unload_record {
    uint32_t code;
    uint64_t time;
};

struct node_entry {
    uint32_t parent_distance; /* this node's id minus its parent's; zero for a root */
    uint32_t code;
    uint32_t offset;
};

struct symbol_record {
    uint32_t code;
    uint64_t offset;
    uint64_t size;
    struct span name;
};

struct line_entry {
    uint32_t offset_step; /* from the previous entry's offset, or from zero */
    uint32_t number;
    uint32_t document;
};

struct il_map_entry {
    uint32_t native_offset;
    uint64_t il; /* see IL_OFFSET_BIAS */
};

/* A call that the JIT may have inlined. */
struct inlinable_entry {
    uint32_t place; /* the agent gives its IL offset, and a file has its line */
    struct span callee;
};

/* W3C ids as numbers, whose hex digits are the usual text. Zero means none. */
struct trace_ids {
    uint64_t trace_high;
    uint64_t trace_low;
    uint64_t span;
    uint64_t request_span; /* that of the span's outermost parent in the process, if it has one */
};

static inline bool trace_ids_are_set(struct trace_ids ids)
{
    return ids.trace_high || ids.trace_low;
}

/* One trace can have several requests in a process, and this tells them apart. */
static inline uint64_t trace_ids_request_span(struct trace_ids ids)
{
    return ids.request_span ? ids.request_span : ids.span;
}

struct recorded_labels {
    uint32_t id;
    uint32_t route; /* the id of a name */
    struct trace_ids ids;
};

/* Samples and events */

struct samples_record {
    uint64_t periods_lost;
};

/* A report holds millions of these, so they are packed. */
struct __attribute__((packed)) recorded_sample {
    uint64_t time;
    uint32_t thread;
    uint32_t node;
    uint32_t periods;
    uint8_t state; /* an enum thread_state, which only wall samples store */
    uint32_t labels;
};

/* docs/recording-format.md says what each kind of aggregate puts in these fields. */
struct recorded_aggregate {
    uint32_t kind;
    uint32_t thread;
    uint32_t peer;
    uint32_t node;
    uint32_t subject;
    uint32_t other;
    uint32_t detail;
    uint32_t labels;
    uint64_t time;
    uint64_t count;
    uint64_t amount;  /* the sum over the events, in the unit that aggregate_unit() gives */
    uint64_t largest; /* the most for one event; for survivals and deaths, an age in ns */
};

/* One record stores the start of a garbage collection, and another the fields from `end` on. */
struct recorded_collection {
    uint32_t number;
    uint32_t generation;
    uint32_t reason;
    uint32_t kind;
    uint32_t thread; /* the thread and the stack that triggered the collection */
    uint32_t node;
    uint32_t labels;
    uint64_t start;
    uint64_t end; /* zero if it had not ended, and then the sizes are not known */
    uint64_t promoted;
    uint64_t sizes[GC_GENERATIONS];
};

struct recorded_suspension {
    uint64_t start;
    uint64_t to_stop; /* how long it took until the last thread had stopped */
    uint64_t duration;
    uint32_t reason;
    uint32_t labels;
};

/* callback_types[slot] says which arguments are ids. */
struct recorded_callback {
    uint64_t time;
    uint32_t slot;
    uint32_t thread;
    uint32_t labels;
    uint64_t arguments[MAX_CALLBACK_ARGUMENTS];
};

struct recorded_lock_owner {
    uint32_t waiter;
    uint32_t owner;
    uint32_t kind;
};

/* Requests. A bucket is a class of durations, as in shared/base/decimal_buckets.h. */

struct recorded_request_count {
    uint64_t time;
    uint32_t labels;
    uint32_t bucket;
    uint32_t flags; /* bits of enum request_flag */
    uint64_t count;
    uint64_t longest;
    uint64_t elapsed; /* this and the next leave out what earlier entries have had */
    uint64_t paused;
    uint64_t allocated; /* an entry that has this has no requests */
};

struct recorded_request_sample {
    uint64_t time;
    uint64_t weight;
    uint64_t length;  /* more than the weight if branches share it, and less in a subset */
    uint64_t request; /* the id of a kept request, or zero */
    uint32_t labels;
    uint32_t bucket;
    uint32_t node;
    uint32_t call; /* the id of a name */
    uint8_t call_kind;
    uint8_t state;
    uint8_t reason;
    uint8_t flags;
};

/* A later entry with the same id replaces an earlier one. */
struct recorded_request {
    uint64_t id;
    uint64_t start;
    uint64_t duration;
    uint64_t paused;
    uint32_t status; /* of HTTP, or zero */
    uint32_t flags;
    uint32_t labels;
};

struct recorded_outgoing_calls {
    uint64_t time;
    uint64_t request; /* if set, these are that kept request's, and another entry counts them too */
    uint32_t labels;
    uint32_t bucket;
    uint32_t kind;
    uint32_t name;
    uint32_t node; /* the stack of one of them, or zero */
    uint64_t count;
    uint64_t requests; /* that made them */
    uint64_t most;     /* of one request */
};

/* Heap snapshots */

struct heap_type_record {
    uint32_t id;
    enum heap_form form;
    uint32_t data_offset;
    uint32_t stride;
    struct span name;
    struct span method;
    struct span fields; /* a list of heap_field_entry, stored as heap_field_layout says */
};

struct heap_field_entry {
    uint32_t offset;
    struct span name;
};

struct heap_root_entry {
    uint32_t kind;
    uint64_t address;
    uint64_t key;
    struct span name;
};

struct heap_string_entry {
    uint64_t hash;
    struct span text;
};

struct heap_detail_entry {
    uint64_t object; /* its position in the snapshot, counted from one */
    uint32_t kind;
    uint64_t value;
};

struct heap_site_entry {
    uint32_t node;
};

struct heap_end_record {
    uint64_t time;
    uint64_t object_count;
    bool has_sites;
    uint64_t pause;
    uint64_t pause_count;
};

/* The answers to `watch`. watch_protocol.h says what they mean. */

struct probes_record {
    uint64_t count;
    struct span first_name;
};

struct hit_record {
    uint64_t time;
    uint64_t duration;
    uint32_t tid;
    uint32_t thread;
    uint32_t node;
    uint32_t flags;
    uint32_t line;
    struct span method;
    struct span file;
    struct span variables;
};

struct latencies_record {
    uint64_t time;
    uint64_t interval;
};

struct latency_entry {
    struct span method;
    uint64_t calls;
    uint64_t errors;
    uint64_t percentiles[3]; /* the 50th, 90th and 99th */
    uint64_t longest;
};

/* Room for the head or one entry of any kind, for code that handles every kind alike. */
union record_fields {
    struct number_record number;
    struct bytes_record bytes;
    struct id_bytes_record id_bytes;
    struct id_record id;
    struct envelope_start start;
    struct trace_record trace;
    struct process_clocks clocks;
    struct process_record process;
    struct part_record part;
    struct rate_record rate;
    struct collector_record collector;
    struct heap_summary heap_summary;
    struct recorded_memory_size memory_size;
    struct recorded_memory_facts memory_facts;
    struct thread_record thread;
    struct module_record module;
    struct module_origin_record module_origin;
    struct code_record code;
    struct code_unload_record code_unload;
    struct symbol_record symbol;
    struct recorded_labels labels;
    struct samples_record samples;
    struct recorded_sample sample;
    struct recorded_collection collection;
    struct heap_type_record heap_type;
    struct heap_end_record heap_end;
    struct hit_record hit;
};

#endif
