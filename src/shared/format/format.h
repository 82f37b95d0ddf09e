/*
 * The recording format's constants. record_schema.c has each record's fields, and docs/recording-
 * format.md says what they mean.
 */
#ifndef CORSCOPE_SHARED_FORMAT_FORMAT_H
#define CORSCOPE_SHARED_FORMAT_FORMAT_H

#define RECORDING_MAGIC "CORSCOPE"
#define RECORDING_EXTENSION ".corscope"

enum {
    RECORDING_MAGIC_SIZE = 8,
    RECORDING_HEADER_SIZE = 12, /* the magic and the version */
    RECORDING_VERSION = 2,
    CHUNK_HEADER_SIZE = 12,
    CHUNK_MAX_SIZE = 64 << 20,
    /*
     * This is four times the depth that the agent walks. A reader needs some limit, because most
     * exports write out every stack in full, which costs the square of the depth.
     */
    MAX_NODE_DEPTH = 16384,
    /* The stream of records about the recording as a whole. Each process has one of its own. */
    STREAM_RECORDING = 0,
};

enum record_kind {
    RECORD_START = 1,
    RECORD_FINISH = 2,
    RECORD_TRACE = 35,
    RECORD_TRACE_PIECE = 36,

    RECORD_PROCESS = 3,
    RECORD_PROGRESS = 4,
    RECORD_NOTE = 5,
    RECORD_END = 6,
    RECORD_THREAD = 7,
    RECORD_MODULE = 8,
    RECORD_CODE = 9,
    RECORD_CODE_UNLOAD = 10,
    RECORD_STACKS = 11,
    RECORD_CPU_RATE = 12,
    RECORD_CPU_SAMPLES = 13,
    RECORD_WALL_RATE = 17,
    RECORD_WALL_SAMPLES = 18,
    RECORD_HEAP_SUMMARY = 19,
    RECORD_COLLECTOR = 20,
    RECORD_NAME = 21,
    RECORD_AGGREGATES = 22,
    RECORD_EVENTS_LOST = 23,
    RECORD_COLLECTIONS_STARTED = 24,
    RECORD_COLLECTIONS_ENDED = 25,
    RECORD_SUSPENSIONS = 26,
    RECORD_CALLBACKS = 27,
    RECORD_LOCK_OWNER = 28,
    RECORD_HEAP_TYPE = 29,
    RECORD_HEAP_OBJECTS = 30,
    RECORD_HEAP_ROOTS = 31,
    RECORD_HEAP_STRINGS = 32,
    RECORD_HEAP_SITES = 33,
    RECORD_HEAP_END = 34,
    RECORD_PART = 37,
    RECORD_LABEL_SET = 38,
    RECORD_ENTRY_LABELS = 39,
    RECORD_ASYNC_FACTS = 40,
    RECORD_REQUEST_COUNTS = 41,
    RECORD_REQUEST_SAMPLES = 42,
    RECORD_KEPT_REQUESTS = 43,
    RECORD_OUTGOING_CALLS = 44,
    RECORD_MEMORY_SIZES = 45,
    RECORD_HEAP_DETAILS = 46,

    /* The CLI adds these, from files on the machine where it records. */
    RECORD_SYMBOL = 14,
    RECORD_DOCUMENT = 15,
    RECORD_LINES = 16,
    RECORD_MODULE_ORIGIN = 47,
    RECORD_INLINABLE_LINES = 48,

    /*
     * The agent sends these to the CLI. Only IL maps, embedded PDBs and inlinable calls reach a
     * file, and only one that an agent writes itself.
     */
    RECORD_TOKEN = 100,
    RECORD_IL_MAP = 101,
    RECORD_EMBEDDED_PDB = 102,
    RECORD_REFUSAL = 103,
    RECORD_PROBES = 104,
    RECORD_HIT = 105,
    RECORD_LATENCIES = 106,
    RECORD_MEMORY_RANGES = 107,
    RECORD_MEMORY_FACTS = 108,
    RECORD_INLINABLE_CALLS = 109,

    RECORD_KIND_LIMIT
};

enum code_kind {
    CODE_UNKNOWN = 0,   /* code that nothing is known about, or the root of a broken walk */
    CODE_TRUNCATED = 1, /* the root of a stack that was too deep */
    CODE_STUB = 2,      /* glue that the runtime made and that belongs to no method */
    CODE_LIBRARY = 3,
    CODE_JIT = 4,
    CODE_READY_TO_RUN = 5,
    CODE_DYNAMIC = 6,

    /*
     * A stack holds both the thread's own frames and the methods that await them. The awaiting
     * methods lie between these two markers, just above the frame that was resumed.
     */
    CODE_ASYNC_BEGIN = 7,
    CODE_ASYNC_END = 8,
    CODE_CALLER_UNKNOWN = 9, /* the first of the awaiting methods, if their chain is broken */
    CODE_AWAITING = 10,      /* a suspended state machine; a node's offset stands for the await */

    /* Stands above the runtime's native frames at the end of a sampled stack. */
    CODE_RUNTIME_WORK = 11,

    /* A method within the code of its caller. A node's offset is its IL offset plus one, or 0. */
    CODE_INLINED = 12,
    CODE_KINDS_END
};

/* How one compiled body of a method was made. */
enum code_tier {
    TIER_UNKNOWN = 0,
    TIER_UNOPTIMISED = 1,
    TIER_INSTRUMENTED = 2, /* it counts its branches and calls, for a later compilation */
    TIER_PRECOMPILED = 3,
    TIER_OPTIMISED = 4,
    TIERS_END
};

enum module_flag { MODULE_IS_DEBUG_BUILD = 1, MODULE_IS_EMITTED = 2 };

/* Whose an assembly is, by the application's deps.json. */
enum module_origin { ORIGIN_UNKNOWN = 0, ORIGIN_PROJECT = 1, ORIGIN_PACKAGE = 2 };

/* What the runtime was doing. It is the offset of a node of CODE_RUNTIME_WORK. */
enum runtime_work {
    RUNTIME_WORK_OTHER = 0,
    RUNTIME_WORK_GC = 1,
    RUNTIME_WORK_JIT = 2,
    RUNTIME_WORK_ALLOCATION = 3,
    RUNTIME_WORK_EXCEPTIONS = 4,
    RUNTIME_WORK_TYPE_LOADING = 5,
    RUNTIME_WORK_WAITING = 6,
    RUNTIME_WORK_AGENT = 7,           /* not the runtime's work, but our own */
    RUNTIME_WORK_INSTRUMENTATION = 8, /* code counts its branches and calls for the JIT */
    RUNTIME_WORK_KINDS_END
};

/* The name of the code of kind CODE_LIBRARY that stands for the kernel. */
#define KERNEL_LIBRARY "kernel"

/* What the agent writes in place of a request's route. */
#define NOT_ROUTED "[not routed]"       /* routing found no endpoint, or had not run yet */
#define ROUTE_UNKNOWN "[route unknown]" /* the work has only its request's ids */

/* The bits of a RECORD_ASYNC_FACTS. A reader combines those of all such records. */
enum async_fact {
    ASYNC_HAS_CALLERS = 1,          /* the agent added awaiting methods and labels to the stacks */
    ASYNC_SOME_EVENTS_LACK_IDS = 2, /* they came too fast, so they have a route but no trace id */
    ASYNC_COUNTS_CALLS = 4,         /* --requests had probes, and so counted the outgoing calls */
};

/* What a request was doing when it was sampled. */
enum request_state {
    REQUEST_RUNNING = 0,
    REQUEST_AWAITING = 1,
    REQUEST_BLOCKED = 2,
    REQUEST_QUEUED = 3,
    REQUEST_PAUSED = 4, /* only a kept request has these, for its timeline */

    /* These are CPU samples, which tell where the time of REQUEST_RUNNING went. */
    REQUEST_ON_CPU = 5,
    REQUEST_ON_CPU_ASIDE = 6, /* during a collection, or in work that nothing awaits */
    REQUEST_STATES_END
};

/* What the innermost await of a request was for. */
enum await_reason {
    AWAIT_OTHER = 0,
    AWAIT_DELAY = 1,
    AWAIT_SEMAPHORE = 2,
    AWAIT_CHANNEL = 3,
    AWAIT_SOCKET = 4,
    AWAIT_FILE = 5,
    AWAIT_PIPE = 6,
    AWAIT_TASK = 7,      /* one that other code completes, as through a TaskCompletionSource */
    AWAIT_TASKS = 8,     /* those of a WhenAll or a Task.Run, which could not be found */
    AWAIT_COMMAND = 9,   /* a task that a DbCommand has returned */
    AWAIT_RESPONSE = 10, /* the application has finished, and the server has not */
    AWAIT_NOT_SEEN = 11, /* none of its tasks was found, so it may also have been running */
    AWAIT_REASONS_END
};

enum outgoing_kind { OUTGOING_NONE = 0, OUTGOING_SQL = 1, OUTGOING_HTTP = 2 };

/* The bits in the flags of the records about requests. */
enum request_flag {
    REQUEST_FAILED = 1,
    REQUEST_OPEN = 2,          /* it had not ended, so its duration is its age */
    REQUEST_START_UNKNOWN = 4, /* it was under way before we saw it, so it took longer */
    REQUEST_IS_SHORT = 8,      /* all its samples were written as it ended, and it has no others */
    REQUEST_ALLOCATIONS_SEEN = 16, /* it ended while allocations were being sampled */
    REQUEST_IN_PARALLEL = 32,      /* for a sample: the request had other branches at the time */
};

enum thread_state { STATE_RUNNING = 0, STATE_WAITING = 1 };

/* docs/recording-format.md says what each kind puts in an aggregate's fields. */
enum aggregate_kind {
    AGGREGATE_THROW = 1,
    AGGREGATE_MESSAGE = 2,
    AGGREGATE_CATCH = 3,
    AGGREGATE_FILTER = 4,
    AGGREGATE_FINALLY_BLOCK = 5,
    AGGREGATE_CATCH_BLOCK = 6,
    AGGREGATE_ESCAPE = 7,

    AGGREGATE_CONTENTION = 8,
    AGGREGATE_WAIT = 9,

    AGGREGATE_COMPILE = 10,
    AGGREGATE_COMPILE_LOADS = 11,
    AGGREGATE_INLINE = 12,
    AGGREGATE_PRECOMPILED = 13,
    AGGREGATE_ASSEMBLY_LOAD = 14,
    AGGREGATE_TYPE_LOAD = 15,
    AGGREGATE_OWN_LOADING = 16,

    AGGREGATE_CALLBACK = 17,
    AGGREGATE_CALL_OUT = 18,
    AGGREGATE_CALL_IN = 19,
    AGGREGATE_THREAD_START = 20,
    AGGREGATE_THREAD_END = 21,
    AGGREGATE_CALLS = 22,
    AGGREGATE_CALL_COST = 23,

    AGGREGATE_ALLOC_METHOD = 24,
    AGGREGATE_ALLOCATION = 25,
    AGGREGATE_LARGE_ALLOCATION = 26,
    AGGREGATE_SURVIVAL = 27,
    AGGREGATE_DEATH = 28,
    AGGREGATE_EARLY_DEATH = 29,
    AGGREGATE_UNJUDGED = 30,
    AGGREGATE_FULL_COLLECTION = 31,
    AGGREGATE_EARLIER_SURVIVAL = 32,

    AGGREGATE_RUN_QUEUE = 33,

    AGGREGATE_KINDS_END,       /* collector_table.h declares further kinds, from this number on */
    AGGREGATE_KIND_LIMIT = 64, /* the agent keeps a bit for each */

    /* The importer makes these as it reads a trace. No file has them. */
    AGGREGATE_FIRST_IMPORTED = 1000,
    AGGREGATE_THREAD_TIME = AGGREGATE_FIRST_IMPORTED, /* detail is the state */
    AGGREGATE_CPU_TIME,
    AGGREGATE_EVENT, /* from here on, subject is the event, and other its provider */
    AGGREGATE_ACTIVITY,
    AGGREGATE_ACTIVITY_BY_THREAD,
    AGGREGATE_SLOW_ACTIVITY, /* also counted in a sum; detail is the name id of its values */
    AGGREGATE_NEVER_STOPPED,
    AGGREGATE_NEVER_STARTED,
};

enum { SLOW_ACTIVITIES_KEPT = 20 };

/* The views that are to be made from a trace. */
enum trace_view {
    TRACE_EVENTS = 1,
    TRACE_WALL = 2,
    TRACE_ALLOC = 4,
    TRACE_LOCKS = 8,
    TRACE_EXCEPTIONS = 16,
    TRACE_GC = 32,
    TRACE_JIT = 64,
    TRACE_CPU = 128,
    TRACE_ALL_VIEWS = 255,
};

/*
 * These also serve as the collectors' settings. As a setting, ALLOC_RANDOM asks for the best kind
 * of sampling that the runtime has.
 */
enum alloc_method { ALLOC_RANDOM = 1, ALLOC_EXACT = 2, ALLOC_TICKS = 3 };
enum live_method { LIVE_SAMPLED = 1, LIVE_EXACT = 2, LIVE_COLLECTING = 3 };

/* A smaller native block is sampled with a chance in proportion to its size, and weighs this. */
enum { NATIVE_SAMPLE_BITS = 17, NATIVE_SAMPLE_BYTES = 1 << NATIVE_SAMPLE_BITS };

enum heap_form {
    HEAP_FORM_PLAIN = 0,
    HEAP_FORM_ARRAY = 1,
    HEAP_FORM_STRING = 2,
    HEAP_FORM_ASYNC = 3
};

enum heap_detail {
    HEAP_DETAIL_SPARE_BYTES = 0, /* of a collection that uses less than a third of its array */
    HEAP_DETAIL_UNLOADING = 1,   /* a load context that was told to unload; it has no value */
};

/* The setting that has the heap collector send the texts of duplicated strings. */
#define HEAP_WITH_TEXTS "2"

/* If two paths to an object are equally long, a report shows the one with the earlier kind. */
enum root_kind {
    ROOT_STATIC = 0,
    ROOT_STACK = 1,
    ROOT_HANDLE = 2,
    ROOT_PINNED_HANDLE = 3,
    ROOT_FINALIZER = 4,
    ROOT_OTHER = 5,
    ROOT_FROZEN = 6,
    ROOT_DEPENDENT = 7, /* not a root: a reference from a dependent handle's key to its value */
};

/* A ROOT_STATIC has this as its key if the field is a thread's. */
enum { STATIC_OF_THREAD = 1 };

/* Separates a field's name from the name of its type, or of the field that contains it. */
enum { HEAP_FIELD_SEPARATOR = '/' };

enum { GC_GENERATIONS = 5 }; /* 0, 1 and 2, then large and pinned objects */

/* What a range of addresses is used for. The first few are the generations, in that order. */
enum memory_part {
    MEMORY_GC_FREE = GC_GENERATIONS,
    MEMORY_GC_BOOKKEEPING,
    MEMORY_CODE,
    MEMORY_RUNTIME_DATA,
    MEMORY_STACKS,
    MEMORY_MALLOC_USED,
    MEMORY_MALLOC_FREE, /* such a range lies within one of the previous kind */
    MEMORY_FILES,
    MEMORY_SHARED,
    MEMORY_OTHER,
    MEMORY_PARTS
};

enum collection_kind { GC_BLOCKING = 0, GC_BACKGROUND = 1, GC_FOREGROUND = 2 };

/* The profiling API's reasons for suspending the runtime, in the order of their values. */
#define SUSPEND_REASONS \
    "other|GC|appdomain shutdown|code pitching|shutdown||debugger|GC preparation|ReJIT|profiler"

enum lock_kind { LOCK_MONITOR = 0, LOCK_OBJECT = 1 }; /* the latter is System.Threading.Lock */

/*
 * From this version of .NET on, a Monitor waits inside a System.Threading.Lock, which identifies
 * its owner by managed thread id.
 */
enum { FIRST_WITH_MANAGED_MONITORS = 11 };

enum end_reason {
    END_PROCESS_EXIT = 0,
    END_RECORDING_STOPPED = 1,
    END_OF_PART = 2,
};

/* An IL map stores each IL offset plus IL_OFFSET_BIAS. Lower values mark code that has no IL. */
enum { IL_NONE = 0, IL_PROLOGUE = 1, IL_EPILOGUE = 2, IL_OFFSET_BIAS = 3 };

#endif
