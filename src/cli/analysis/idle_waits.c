#include "cli/analysis/idle_waits.h"

#include "cli/analysis/async_plumbing.h"
#include "cli/support/memory.h"

/* What the innermost of the user's methods on a stack is doing. */
enum wait_kind { NO_USER_METHOD, IN_USER_METHOD, IN_MAIN, AWAITS_SIGNAL, OTHER_CALL };

static enum wait_kind kind_of_call(const char *callee, enum wait_kind caller)
{
    static const char *const signals[] = {"System.Threading.Monitor.Wait",
                                          "System.Threading.WaitHandle.",
                                          "System.Threading.ManualResetEventSlim.",
                                          "System.Threading.Thread.Join",
                                          "System.Collections.Concurrent.BlockingCollection<",
                                          "System.Console.Read",
                                          "System.IO.SyncTextReader.",
                                          "System.IO.TextReader.SyncTextReader.",
                                          "Microsoft.AspNetCore.Builder.WebApplication.Run",
                                          "Microsoft.AspNetCore.Hosting.WebHostExtensions.",
                                          "Microsoft.Extensions.Hosting.",
                                          NULL};
    struct span name = span_of_string(callee);
    /* An async Main leaves its thread waiting for its task. */
    bool awaits_main =
        caller == IN_MAIN && span_starts_with(name, "System.Runtime.CompilerServices.TaskAwaiter");
    return awaits_main || span_starts_with_any(name, signals) ? AWAITS_SIGNAL : OTHER_CALL;
}

static void find_kinds(struct idle_waits *idle, const struct stack_mapper *mapper)
{
    for (uint32_t id = 1; id <= arrlenu(mapper->process->nodes); id++) {
        const struct profile_frame *frame = &mapper->profile->frames[mapper->frames[id]];
        enum wait_kind above = idle->kinds[mapper->process->nodes[id - 1].parent];
        enum wait_kind kind = above;
        if (frame_is_applications(frame))
            kind = async_method_is_main(frame->is.name) ? IN_MAIN : IN_USER_METHOD;
        else if (above == IN_USER_METHOD || above == IN_MAIN)
            kind = kind_of_call(frame->is.name, above);
        idle->kinds[id] = (uint8_t)kind;
    }
}

void idle_waits_find(struct idle_waits *idle, const struct stack_mapper *mapper)
{
    const struct recorded_process *process = mapper->process;
    size_t threads = arrlenu(process->threads) + 1;
    idle->kinds = xcalloc(arrlenu(process->nodes) + 1, sizeof(*idle->kinds));
    idle->only_signals = xcalloc(threads, sizeof(*idle->only_signals));
    find_kinds(idle, mapper);
    /* A thread that starts up or shuts down during the recording works for a moment. */
    enum { IDLE_PER_BUSY = 9 };
    int64_t *balance = xcalloc(threads, sizeof(*balance));
    for (size_t i = 0; i < arrlenu(process->wall.samples); i++) {
        const struct recorded_sample *sample = &process->wall.samples[i];
        bool is_signal =
            sample->state == STATE_WAITING && idle->kinds[sample->node] == AWAITS_SIGNAL;
        balance[sample->thread] += (int64_t)sample->periods * (is_signal ? 1 : -IDLE_PER_BUSY);
    }
    for (size_t i = 0; i < threads; i++)
        idle->only_signals[i] = balance[i] > 0;
    free(balance);
}

void idle_waits_free(struct idle_waits *idle)
{
    free(idle->kinds);
    free(idle->only_signals);
}

bool idle_waits_have(const struct idle_waits *idle, const struct recorded_sample *sample)
{
    if (!idle->kinds || sample->state != STATE_WAITING || sample->labels)
        return false;
    enum wait_kind kind = idle->kinds[sample->node];
    return kind == NO_USER_METHOD || (kind == AWAITS_SIGNAL && idle->only_signals[sample->thread]);
}
