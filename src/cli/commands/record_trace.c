#include "cli/commands/record_trace.h"

#include "cli/support/memory.h"
#include "cli/support/message.h"
#include "cli/target/target.h"
#include "shared/format/agent_protocol.h"
#include "shared/format/collector_descriptor.h"
#include "shared/format/runtime_facts.h"
#include "shared/format/settings.h"

#define SAMPLES_LOSE                                                                               \
    "Samples are thread time instead of CPU time, have no native frames, and slow the process by " \
    "a tenth or more."

/* The collectors whose views can also be made from a trace. */
static const struct {
    const char *collector;
    enum trace_view view;
    uint64_t keywords; /* of the runtime's events */
    const char *loss;
} replacements[] = {
    {"cpu", TRACE_WALL, 0, SAMPLES_LOSE},
    {"wall", TRACE_WALL, 0, SAMPLES_LOSE},
    {"alloc", TRACE_ALLOC, KEYWORD_GC | KEYWORD_ALLOCATION_SAMPLING, "Allocations are sampled."},
    {"gc", TRACE_GC, KEYWORD_GC, NULL},
    {"exceptions", TRACE_EXCEPTIONS, KEYWORD_EXCEPTION, "An unhandled exception is not marked."},
    {"locks", TRACE_LOCKS, KEYWORD_CONTENTION | KEYWORD_WAIT_HANDLE | KEYWORD_THREAD_LIVES,
     "Locks have no type."},
    {"jit", TRACE_JIT, KEYWORD_JIT_TRACING | KEYWORD_BINDER | KEYWORD_TYPE_DIAGNOSTIC, NULL},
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
    for (size_t i = 0; i < COUNT_OF(replacements); i++)
        has_any |= settings_find(collectors, replacements[i].collector).data != NULL;
    return has_any &&
           (settings_role(collectors) == ROLE_NOTIFIED || settings_may_spare_slot(collectors));
}

/* Whether the settings turn this collector on, and no trace can replace it. */
static bool needs_agent(const char *collectors, const struct collector_descriptor *descriptor)
{
    for (size_t i = 0; i < COUNT_OF(replacements); i++) {
        if (strcmp(replacements[i].collector, descriptor->name) == 0)
            return false;
    }
    return settings_find(collectors, descriptor->name).data;
}

void record_trace_explain_refusal(const char *collectors)
{
    for (size_t i = 0; i < DESCRIPTOR_COUNT; i++) {
        const struct collector_descriptor *descriptor = &collector_descriptors[i];
        bool is_named_below = descriptor == DESCRIPTOR_OF(calls) ||
                              descriptor == DESCRIPTOR_OF(callbacks) ||
                              descriptor == DESCRIPTOR_OF(live);
        if (descriptor->option.help && !is_named_below && needs_agent(collectors, descriptor)) {
            say("--%s needs the agent. Leave it out, or --no-agent.", descriptor->name);
            return;
        }
    }
    say("--calls, --callbacks and exact --live need the agent. Leave them out, or --no-agent.");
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
    for (size_t i = 0; i < COUNT_OF(replacements); i++) {
        if (!settings_find(trace->collectors, replacements[i].collector).data ||
            (trace->views & replacements[i].view))
            continue;
        trace->views |= replacements[i].view;
        providers_add(&trace->plan.providers, RUNTIME_PROVIDER, replacements[i].keywords,
                      LEVEL_VERBOSE, "");
        if (replacements[i].loss)
            buffer_add_format(&note, " %s", replacements[i].loss);
    }
    for (size_t i = 0; i < DESCRIPTOR_COUNT; i++) {
        if (needs_agent(trace->collectors, &collector_descriptors[i]))
            buffer_add_format(&note, " --%s is not recorded.", collector_descriptors[i].name);
    }
    if (settings_find(trace->collectors, KERNEL_FRAMES_SETTING).data)
        buffer_add_text(&note, " --kernel is not recorded.");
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
