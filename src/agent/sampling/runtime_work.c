#include "agent/sampling/runtime_work.h"

#include "agent/core/runtime_activity.h"
#include "agent/symbols/runtime_code.h"
#include "agent/symbols/runtime_entries.h"

/* The frames of a stack below its innermost managed method. */
struct native_end {
    uint32_t runtime_depth; /* up to the outermost frame of the runtime or the agent, or zero */
    bool has_agent;
    bool has_managed_caller;
};

static bool code_is_agent(const struct code *code)
{
    return code->kind == CODE_LIBRARY && code_contains(code, (uintptr_t)runtime_work_mark);
}

static struct native_end find_native_end(const struct frame *frames, uint32_t depth)
{
    struct native_end end = {0};
    /* We skip the thread's first frame, which in a single-file app lies in the runtime's file. */
    for (uint32_t i = 0; i + 1 < depth && !end.has_managed_caller; i++) {
        const struct code *code = frames[i].code;
        end.has_managed_caller = code_is_managed(code);
        end.has_agent |= code_is_agent(code);
        if (code_is_runtime(code) || code_is_agent(code))
            end.runtime_depth = i + 1;
    }
    return end;
}

static enum runtime_work work_of_thread(const char *name)
{
    static const struct {
        const char *start;
        enum runtime_work work;
    } roles[] = {
        {".NET Server GC", RUNTIME_WORK_GC},  {".NET BGC", RUNTIME_WORK_GC},
        {".NET Finalizer", RUNTIME_WORK_GC},  {".NET Tiered", RUNTIME_WORK_JIT},
        {".NET MultiCore", RUNTIME_WORK_JIT},
    };
    for (size_t i = 0; i < COUNT_OF(roles); i++) {
        if (span_starts_with(span_of_string(name), roles[i].start))
            return roles[i].work;
    }
    return RUNTIME_WORK_OTHER;
}

static enum runtime_work work_of_entry(struct frame frame)
{
    return code_is_runtime(frame.code) ? runtime_entries_work_at(frame.code->start + frame.offset)
                                       : RUNTIME_WORK_OTHER;
}

static enum runtime_work decide(const struct frame *frames, struct native_end end, uint8_t activity,
                                const char *thread_name)
{
    enum runtime_work work = end.has_managed_caller ? work_of_entry(frames[end.runtime_depth - 1])
                                                    : work_of_thread(thread_name);
    /* Without a managed caller, a host's frames may come before the one that says most. */
    for (uint32_t i = end.runtime_depth; !end.has_managed_caller && !work && i-- > 0;)
        work = work_of_entry(frames[i]);
    if (work == RUNTIME_WORK_OF_A_LIBRARY)
        return work;
    if (activity & ACTIVITY_BLOCKED)
        return RUNTIME_WORK_WAITING;
    if (end.has_agent)
        return RUNTIME_WORK_AGENT;
    if (activity & ACTIVITY_COLLECTING)
        return RUNTIME_WORK_GC;
    if ((activity & ACTIVITY_COMPILING) &&
        (work == RUNTIME_WORK_OTHER || work == RUNTIME_WORK_TYPE_LOADING))
        return RUNTIME_WORK_JIT;
    if ((activity & ACTIVITY_SUSPENDED) &&
        (work == RUNTIME_WORK_OTHER || work == RUNTIME_WORK_ALLOCATION))
        return RUNTIME_WORK_WAITING;
    return work;
}

uint32_t runtime_work_mark(struct frame frames[MAX_WALK_FRAMES], uint32_t depth, uint8_t activity,
                           const char *thread_name)
{
    if (depth && frames->code->kind == CODE_STUB &&
        runtime_entries_is_write_barrier(frames->offset)) {
        *frames = (struct frame){&marker_code[CODE_RUNTIME_WORK], RUNTIME_WORK_GC};
        return depth;
    }
    struct native_end end = find_native_end(frames, depth);
    if (!end.runtime_depth)
        return depth;
    enum runtime_work work = decide(frames, end, activity, thread_name);
    if (work == RUNTIME_WORK_OF_A_LIBRARY)
        return depth;
    struct frame *place = frames + end.runtime_depth;
    memmove(place + 1, place, (depth - end.runtime_depth) * sizeof(*frames));
    *place = (struct frame){&marker_code[CODE_RUNTIME_WORK], work};
    return depth + 1;
}
