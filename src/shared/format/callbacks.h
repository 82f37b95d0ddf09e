/*
 * The names and parameters of the profiling API's callbacks. A recording identifies a callback by
 * its slot in the runtime's table.
 */
#ifndef CORSCOPE_SHARED_FORMAT_CALLBACKS_H
#define CORSCOPE_SHARED_FORMAT_CALLBACKS_H

#include <corscope/profiler_callback.h>

/* Settings and recordings store a set of families as bits, so a new family must go at the end. */
enum callback_family {
    FAMILY_APPDOMAIN,
    FAMILY_ASSEMBLY,
    FAMILY_MODULE,
    FAMILY_CLASS,
    FAMILY_JIT,
    FAMILY_THREAD,
    FAMILY_SUSPEND,
    FAMILY_GC,
    FAMILY_EXCEPTION,
    FAMILY_TRANSITION,
    FAMILY_OBJECT,
    FAMILY_HEAP_WALK,
    FAMILY_REMOTING,
    FAMILY_COM,
    FAMILY_PROFILER,
    FAMILY_EVENTPIPE,
    FAMILY_COUNT,
};

#define FAMILY_BIT(family) (UINT64_C(1) << FAMILY_##family)
#define ALL_FAMILIES (FAMILY_BIT(COUNT) - 1)

/* Asking the runtime for these families changes how the program runs. */
#define INTRUSIVE_FAMILIES (FAMILY_BIT(TRANSITION) | FAMILY_BIT(OBJECT) | FAMILY_BIT(HEAP_WALK))

extern const char *const family_names[FAMILY_COUNT];

enum argument_type {
    ARGUMENT_NONE,
    ARGUMENT_NAME,
    ARGUMENT_THREAD,
    ARGUMENT_NUMBER,
    ARGUMENT_STATUS,
    ARGUMENT_CHOICE,
};

enum {
    CALLBACK_SLOTS = sizeof(ICorProfilerCallbackVtbl) / sizeof(void *),
    MAX_CALLBACK_ARGUMENTS = 3,
};

#define SLOT_OF(name) (offsetof(ICorProfilerCallbackVtbl, name) / sizeof(void *))

struct callback_type {
    const char *name; /* NULL for the slots of IUnknown */
    enum callback_family family;
    struct callback_parameter {
        enum argument_type type;
        const char *name;
        const char *choices; /* the name of each value in order, with `|` between them */
    } parameters[MAX_CALLBACK_ARGUMENTS];
};

extern const struct callback_type callback_types[CALLBACK_SLOTS];

#endif
