#include "cli/commands/record_trace.h"

#include "cli/support/memory.h"
#include "cli/target/target.h"
#include "shared/format/runtime_facts.h"
#include "shared/format/settings.h"

#define SAMPLES_LOSE                                                                               \
    "Samples are thread time instead of CPU time, have no native frames, and slow the process by " \
    "a tenth or more."

static const struct {
    const char *collector;
    enum trace_view view;
    uint64_t keywords; /* the runtime's */
    const char *loss;
} stand_ins[] = {
    {"cpu", TRACE_WALL, 0, SAMPLES_LOSE},
    {"wall", TRACE_WALL, 0, SAMPLES_LOSE},
    {"alloc", TRACE_ALLOC, KEYWORD_GC | KEYWORD_ALLOCATION_SAMPLING, "Allocations are sampled."},
    {"gc", TRACE_GC, KEYWORD_GC, NULL},
    {"exceptions", TRACE_EXCEPTIONS, KEYWORD_EXCEPTION, "An unhandled exception is not marked."},
    {"locks", TRACE_LOCKS, KEYWORD_CONTENTION | KEYWORD_WAIT_HANDLE | KEYWORD_THREAD_LIVES,
     "Locks have no type."},
    {"jit", TRACE_JIT, KEYWORD_JIT_TRACING | KEYWORD_BINDER | KEYWORD_TYPE_DIAGNOSTIC, NULL},
    {"live", 0, 0, "--live is not recorded."},
    {"callbacks", 0, 0, "--callbacks is not recorded."},
};

static size_t begin(void *context, pid_t pid)
{
    const struct record_trace *trace = context;
    struct buffer arguments = {0};
    target_resolve(&(struct target_choice){.pid = pid}, &arguments);
    uint32_t id = writer_begin_trace(trace->writer, (uint32_t)pid, trace->views,
                                     buffer_span(&arguments), trace->note ? trace->note : "");
    buffer_free(&arguments);
    return id;
}

static void take(void *context, size_t stream, struct span bytes)
{
    writer_add_to_trace(((struct record_trace *)context)->writer, (uint32_t)stream, bytes);
}

static void make_plan(struct record_trace *trace, bool with_stacks)
{
    providers_free(trace->plan.providers);
    trace->plan = trace_plan_for(trace->choice, with_stacks);
    trace->plan.begin = begin;
    trace->plan.take = take;
    trace->plan.context = trace;
    trace->views = trace->choice->providers ? TRACE_EVENTS : 0;
}

const struct trace_plan *record_trace_beside_agent(struct record_trace *trace)
{
    make_plan(trace, false);
    return trace->choice->providers ? &trace->plan : NULL;
}

bool record_trace_can_stand_in(const char *collectors)
{
    bool has_any = false;
    for (size_t i = 0; i < COUNT_OF(stand_ins); i++)
        has_any |= stand_ins[i].view && settings_find(collectors, stand_ins[i].collector).data;
    return has_any && settings_role(collectors) == ROLE_NOTIFIED;
}

const struct trace_plan *record_trace_instead_of_agent(void *context, const char *why)
{
    struct record_trace *trace = context;
    struct buffer note = {0};
    make_plan(trace, true);
    buffer_add_text(
        &note,
        "This recording is made through EventPipe, without the agent. Stacks have at most 100 "
        "frames and no source lines, and threads no names.");
    for (size_t i = 0; i < COUNT_OF(stand_ins); i++) {
        if (!settings_find(trace->collectors, stand_ins[i].collector).data ||
            (trace->views & stand_ins[i].view))
            continue;
        trace->views |= stand_ins[i].view;
        providers_add(&trace->plan.providers, RUNTIME_PROVIDER, stand_ins[i].keywords,
                      LEVEL_VERBOSE, "");
        if (stand_ins[i].loss)
            buffer_add_format(&note, " %s", stand_ins[i].loss);
    }
    if (trace->views & TRACE_WALL)
        providers_add(&trace->plan.providers, SAMPLER_PROVIDER, 0, LEVEL_INFORMATIONAL, "");
    trace->why_no_agent = why ? xstrdup(why) : NULL;
    trace->note = buffer_take(&note);
    return &trace->plan;
}

void record_trace_free(struct record_trace *trace)
{
    providers_free(trace->plan.providers);
    free(trace->why_no_agent);
    free(trace->note);
}
