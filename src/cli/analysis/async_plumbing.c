#include "cli/analysis/async_plumbing.h"

#define COMPILER "System.Runtime.CompilerServices."
#define THREADING "System.Threading."
#define TASKS "System.Threading.Tasks."

/* Each is the start of a name that has no generic arguments. The first match wins. */
static const struct {
    const char *start;
    enum async_part part;
} known[] = {
    {THREADING "ThreadPoolWorkQueue.Dispatch", PART_POOL_DISPATCH},

    {COMPILER "Async", PART_PLUMBING},
    {COMPILER "RuntimeAsyncTaskContinuation.", PART_PLUMBING},
    {COMPILER "PoolingAsync", PART_PLUMBING},
    {THREADING "ExecutionContext.Run", PART_PLUMBING},
    {TASKS "Task.Execute", PART_PLUMBING},
    {TASKS "Task.InnerInvoke", PART_PLUMBING},
    {TASKS "Task..cctor.{lambda", PART_PLUMBING},
    {TASKS "Task.Finish", PART_PLUMBING},
    {TASKS "Task.RunContinuations", PART_PLUMBING},
    {TASKS "Task.RunOrQueueCompletionAction", PART_PLUMBING},
    {TASKS "Task.TrySet", PART_PLUMBING},
    {TASKS "AwaitTaskContinuation.", PART_PLUMBING},
    {TASKS "TaskContinuation.", PART_PLUMBING},
    {TASKS "TaskScheduler.TryRunInline", PART_PLUMBING},
    {TASKS "ThreadPoolTaskScheduler.TryExecuteTaskInline", PART_PLUMBING},
    {TASKS "Continuation", PART_PLUMBING},
    {TASKS "ContinueWithTaskContinuation.", PART_PLUMBING},
    {TASKS "UnwrapPromise.", PART_PLUMBING},
    {TASKS "Sources.ManualResetValueTaskSourceCore", PART_PLUMBING},

    {THREADING, PART_SUPPORT},
    {"System.Collections.Concurrent.", PART_SUPPORT},
    {"System.Diagnostics.Stopwatch.", PART_SUPPORT},
    {"System.Environment.", PART_SUPPORT},
    {COMPILER, PART_SUPPORT},
    {"Interop.", PART_SUPPORT},
    {"IL_STUB_", PART_SUPPORT},
};

static bool starts_with(const char *name, const char *start)
{
    for (int depth = 0; *start && *name; name++) {
        depth += *name == '<';
        if (depth == 0 && *name != *start++)
            return false;
        depth -= *name == '>' && depth > 0;
    }
    return !*start;
}

enum async_part async_part_of_method(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        if (starts_with(name, known[i].start))
            return known[i].part;
    }
    return PART_WORK;
}

enum async_part async_part_of(const struct recorded_code *code)
{
    if (!recorded_code_is_method(code) && code->kind != CODE_AWAITING)
        return PART_SUPPORT;
    /*
     * A method of a tree of traced calls has no address. The user chose it, so it is never hidden.
     */
    return code->kind == CODE_JIT && !code->address ? PART_WORK : async_part_of_method(code->name);
}

bool async_method_is_main(const char *name)
{
    return span_ends_with(span_from(span_of_string(name), 1), ".Main");
}
