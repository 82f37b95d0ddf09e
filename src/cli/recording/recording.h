/* A recording in memory. Arrays are stb_ds arrays, and the item with id N is at index N - 1. */
#ifndef CORSCOPE_CLI_RECORDING_RECORDING_H
#define CORSCOPE_CLI_RECORDING_RECORDING_H

#include "cli/recording/events.h"
#include "cli/recording/snapshot.h"
#include "cli/recording/time_filter.h"
#include "shared/base/idmap.h"
#include "shared/format/record_decoder.h"

struct recorded_thread {
    uint32_t tid;
    char *name;
};

struct recorded_module {
    char *path;
    struct buffer pdb_id;
    char *pdb_path;
    uint32_t flags;  /* bits of enum module_flag */
    uint32_t origin; /* an enum module_origin */
};

/* Covers the code from its offset to the next line's. */
struct recorded_line {
    uint32_t offset;
    uint32_t document;
    uint32_t number; /* zero if there is none */
};

struct recorded_symbol {
    uint64_t offset;
    uint64_t size;
    char *name;
};

/* A call that the JIT may have inlined into a body, which kept no record of that. */
struct inlinable_call {
    uint32_t line;
    char *callee;
};

struct recorded_code {
    uint32_t kind; /* an enum code_kind, or one from a later version */
    uint32_t module;
    uint32_t token;
    uint32_t tier;         /* an enum code_tier */
    bool is_state_machine; /* records.h explains these four */
    bool is_runtime_async;
    bool is_of_command;
    bool is_of_connection;
    uint64_t address;
    uint64_t size;
    uint64_t load_time;
    uint64_t unload_time;
    char *name; /* a method's name, or a library's path */
    struct buffer build_id;
    struct recorded_symbol *symbols; /* sorted */
    struct recorded_line *lines;     /* sorted */
    struct inlinable_call *inlinable_calls;
};

/* Whether it is a method that can be on a thread's stack. */
static inline bool recorded_code_is_method(const struct recorded_code *code)
{
    return code->kind == CODE_JIT || code->kind == CODE_READY_TO_RUN ||
           code->kind == CODE_DYNAMIC || code->kind == CODE_INLINED;
}

static inline bool recorded_code_is_il_stub(const struct recorded_code *code)
{
    return code->kind == CODE_DYNAMIC && span_starts_with(span_of_string(code->name), "IL_STUB_");
}

struct recorded_node {
    uint32_t parent; /* zero for a root, and otherwise less than the node's own id */
    uint32_t code;
    uint32_t offset;
    uint32_t depth; /* one for a root; zero if it comes from a trace */
};

struct sample_series {
    uint64_t hz_asked;
    uint64_t period; /* zero if this was not collected */
    uint64_t periods_lost;
    struct recorded_sample *samples;
};

struct recorded_process {
    uint32_t pid;
    char *command;
    char *executable;
    char *runtime_version;
    struct process_clocks first;
    struct process_clocks last;
    bool ended; /* its agent said that it had sent everything */
    bool exited;
    bool goes_on;             /* the process continues in the next part of its series */
    bool resumes;             /* it continues an earlier process in the list, after missing parts */
    bool is_from_trace;       /* it was imported from a trace, with no agent */
    bool trace_may_have_lost; /* the runtime may have lost events without counting them */
    uint64_t async_facts;     /* bits of enum async_fact */
    uint64_t series_key;
    uint64_t part; /* counts from one; zero if the recording is no series */
    char **notes;
    uint64_t trace_lost;

    struct recorded_thread *threads;
    struct recorded_module *modules;
    struct recorded_code *code;
    struct recorded_node *nodes;
    char **documents;
    struct recorded_labels *label_sets;

    struct sample_series cpu;
    struct sample_series wall;
    struct heap_summary heap;
    struct recorded_events events;
    struct recorded_snapshot snapshot;
    struct buffer watched; /* the records that answer `watch`; no file has them */
    struct stream_state stream;
};

/* An EventPipe session. Its stream is kept as it came, and imported when a report is made. */
struct recorded_trace {
    uint32_t pid;
    uint32_t views;
    uint64_t time;
    char *command;
    char *note;
};

enum recording_ending { RECORDING_CUT, RECORDING_DAMAGED, RECORDING_FINISHED };

struct recording {
    char *command;
    char *host;          /* empty if it is not known */
    uint64_t start_time; /* on the same clock as every other time here */
    uint64_t start_unix_time;
    uint64_t end_time;
    enum recording_ending ending;
    bool is_nettrace;
    bool is_gcdump;    /* it has a snapshot with no fields or strings, and no time or process id */
    size_t file_count; /* zero unless it was merged */
    struct time_span *gaps;             /* the times that no file covers, counted from the start */
    struct recorded_process *processes; /* a process's id is the number of its stream */
    struct recorded_trace *traces;
    struct buffer trace_pieces; /* each piece is a trace's id and a block of bytes */
};

/*
 * Reads up to the last chunk that is whole and undamaged, and `ending` says why it stopped. Returns
 * NULL, or the reason why the bytes are not a recording at all. Call recording_free() either way.
 */
const char *recording_parse(struct recording *recording, struct span bytes);
void recording_add_chunks(struct recording *recording, struct span chunks);
void recording_settle_end_time(struct recording *recording);
void recording_free(struct recording *recording);

/* How much of the recorded time passes the filter. */
uint64_t recording_length(const struct recording *recording, const struct time_filter *times);

/* Reads one record of a process's stream. False if it is malformed or uses an undefined id. */
bool process_apply(struct recorded_process *process, struct record record);
void process_free(struct recorded_process *process);

const struct recorded_symbol *code_symbol_at(const struct recorded_code *code, uint64_t offset);
const struct recorded_line *code_line_at(const struct recorded_code *code, uint32_t offset);

static inline uint64_t recording_elapsed(const struct recording *recording, uint64_t time)
{
    return time > recording->start_time ? time - recording->start_time : 0;
}

static inline uint64_t recording_end_unix_time(const struct recording *recording)
{
    return recording->start_unix_time + recording_elapsed(recording, recording->end_time);
}

static inline const char *runtime_work_name(uint32_t work)
{
    static const char *const names[RUNTIME_WORK_KINDS_END] = {
        [RUNTIME_WORK_OTHER] = "[runtime: other]",
        [RUNTIME_WORK_GC] = "[runtime: GC]",
        [RUNTIME_WORK_JIT] = "[runtime: JIT]",
        [RUNTIME_WORK_ALLOCATION] = "[runtime: allocation]",
        [RUNTIME_WORK_EXCEPTIONS] = "[runtime: exceptions]",
        [RUNTIME_WORK_TYPE_LOADING] = "[runtime: type loading]",
        [RUNTIME_WORK_WAITING] = "[runtime: waiting]",
        [RUNTIME_WORK_AGENT] = "[corscope]",
        [RUNTIME_WORK_INSTRUMENTATION] = "[instrumentation]",
    };
    return names[work < RUNTIME_WORK_KINDS_END ? work : RUNTIME_WORK_OTHER];
}

static inline const char *thread_state_name(enum thread_state state)
{
    return state == STATE_RUNNING ? "running" : "waiting";
}

#endif
