/* The keywords and ids of the runtime's own events, for the agent and the CLI alike. */
#ifndef CORSCOPE_SHARED_FORMAT_RUNTIME_FACTS_H
#define CORSCOPE_SHARED_FORMAT_RUNTIME_FACTS_H

#include <stdint.h>

#define KEYWORD_GC UINT64_C(0x1)
#define KEYWORD_BINDER UINT64_C(0x4)
#define KEYWORD_LOADER UINT64_C(0x8)
#define KEYWORD_JIT UINT64_C(0x10)
#define KEYWORD_LIST_AT_END UINT64_C(0x80)
#define KEYWORD_THREAD_LIVES UINT64_C(0x800)
#define KEYWORD_JIT_TRACING UINT64_C(0x1000)
#define KEYWORD_CONTENTION UINT64_C(0x4000)
#define KEYWORD_EXCEPTION UINT64_C(0x8000)
#define KEYWORD_THREADING UINT64_C(0x10000)
#define KEYWORD_HEAP_DUMP UINT64_C(0x100000)
#define KEYWORD_HEAP_COLLECT UINT64_C(0x800000)
#define KEYWORD_COMPILATION_DIAGNOSTIC UINT64_C(0x2000000000)
#define KEYWORD_TYPE_DIAGNOSTIC UINT64_C(0x8000000000)
#define KEYWORD_WAIT_HANDLE UINT64_C(0x40000000000)
#define KEYWORD_ALLOCATION_SAMPLING UINT64_C(0x80000000000)

enum {
    EVENT_GC_START = 1,
    EVENT_GC_END = 2,
    EVENT_GC_HEAP_STATS = 4,
    EVENT_RESTART_BEGIN = 7,
    EVENT_SUSPEND_END = 8,
    EVENT_SUSPEND_BEGIN = 9,
    EVENT_ALLOCATION_TICK = 10,
    EVENT_HEAP_ROOTS = 16,
    EVENT_HEAP_DEPENDENT_HANDLES = 17,
    EVENT_HEAP_OBJECTS = 18,
    EVENT_GC_TRIGGERED = 35,
    EVENT_HEAP_STATICS = 38,
    EVENT_POOL_ADJUSTED = 55,
    EVENT_TYPE_LOAD_START = 73,
    EVENT_TYPE_LOAD_STOP = 74,
    EVENT_EXCEPTION_THROWN = 80,
    EVENT_CONTENTION_START = 81,
    EVENT_THREAD_CREATED = 85,
    EVENT_CONTENTION_STOP = 91,
    EVENT_METHOD_LOADED = 143,
    EVENT_METHOD_UNLOADED = 144,
    EVENT_COMPILING = 145,
    EVENT_MODULE_LOADED = 152,
    EVENT_ASSEMBLY_LOADED = 154,
    EVENT_ASSEMBLY_UNLOADED = 155,
    EVENT_PRECOMPILED_ENTRY_POINT = 159,
    EVENT_INLINING_SUCCEEDED = 185,
    EVENT_RUNTIME_INFORMATION = 187, /* in the rundown too */
    EVENT_GC_HISTORY = 205,
    EVENT_CATCH_START = 250,
    EVENT_CATCH_STOP = 251,
    EVENT_FINALLY_START = 252,
    EVENT_FINALLY_STOP = 253,
    EVENT_FILTER_START = 254,
    EVENT_FILTER_STOP = 255,
    EVENT_ASSEMBLY_LOAD_START = 290,
    EVENT_ASSEMBLY_LOAD_STOP = 291,
    EVENT_WAIT_START = 301,
    EVENT_WAIT_STOP = 302,
    EVENT_ALLOCATION_SAMPLED = 303,
};

/* The rundown lists what is loaded, under a provider and ids of its own. */
enum {
    RUNDOWN_METHOD_AT_START = 143,
    RUNDOWN_METHOD = 144,
    RUNDOWN_MODULE_AT_START = 153,
    RUNDOWN_MODULE = 154,
    RUNDOWN_THREAD = 159,
};

/* The runtime's EVENTPIPE_TRACE_CONTEXT: a provider's name, two small fields, and its keywords. */
enum { CONTEXT_NAME, CONTEXT_LEVEL_AND_STATE, CONTEXT_KEYWORDS, CONTEXT_WORDS };

/* In a method's events. */
enum { METHOD_IS_DYNAMIC = 1, METHOD_IS_COMPILED = 8 };
#define DYNAMIC_CLASS "dynamicClass"

/* The id in the events that corscope adds, which are only for the methods on stacks. */
enum { METHOD_FOUND_OUTSIDE = 0 };

/* An allocation's kind. */
enum { SMALL_OBJECTS = 0, LARGE_OBJECTS = 1 };

static inline uint32_t tier_of_method_flags(uint64_t flags)
{
    return flags >> 7 & 7;
}

/* A sampled object's size over the chance that any of its bytes is picked. The agent may not link
 * libm. */
static inline uint64_t bytes_behind_sample(uint64_t size)
{
    enum { MEAN_BYTES_TO_A_SAMPLE = 102400, SQUARINGS = 6, TERMS = 10, SURE = 30 };
    double x = (double)size / MEAN_BYTES_TO_A_SAMPLE;
    if (x > SURE)
        return size;
    /* Most objects are so small that the start of the series is right to within a byte. */
    if (x < 0.1)
        return (uint64_t)(MEAN_BYTES_TO_A_SAMPLE * (1 + x / 2 + x * x / 12) + 0.5);
    double missed = 1;
    for (int term = TERMS; term > 0; term--)
        missed = 1 - missed * x / (1 << SQUARINGS) / term;
    for (int i = 0; i < SQUARINGS; i++)
        missed *= missed;
    return (uint64_t)((double)size / (1 - missed) + 0.5);
}

#endif
