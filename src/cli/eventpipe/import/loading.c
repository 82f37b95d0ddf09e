/* Imports JIT compilation, and the loading of types and assemblies. */
#include "cli/eventpipe/import/imported.h"

#include "cli/support/memory.h"

/* One is added to each id, since a step's id of zero would stand for any. */
static void begin(const struct import_context *context, enum aggregate_kind kind, uint64_t id)
{
    struct imported_thread *thread = context->thread;
    if (!thread->steps)
        thread->steps = xcalloc(1, sizeof(*thread->steps));
    load_steps_begin(thread->steps, kind, id + 1, context->event->time);
}

/* Returns false if the trace lacks the step's start. */
static bool end(const struct import_context *context, struct recorded_aggregate aggregate,
                uint64_t id)
{
    struct load_steps *steps = context->thread->steps;
    struct load_step *step = steps ? load_steps_find(steps, aggregate.kind, id + 1) : NULL;
    if (!step)
        return false;
    struct load_times times = load_steps_end(steps, step, aggregate.time);
    aggregate.amount = times.own;
    imported_add(context->into, aggregate);
    if (times.loading) {
        struct recorded_aggregate loads = aggregate_of(context, AGGREGATE_COMPILE_LOADS);
        loads.amount = times.loading;
        imported_add(context->into, loads);
    }
    return true;
}

static struct recorded_aggregate aggregate_of_method(const struct import_context *context,
                                                     enum aggregate_kind kind, const char *prefix)
{
    struct recorded_aggregate aggregate = aggregate_of(context, kind);
    aggregate.subject = imported_own_name(
        context->into, method_in_fields(&context->into->shared->code_names, context->event->pid,
                                        context->payload, prefix));
    return aggregate;
}

static bool end_compiling(const struct import_context *context)
{
    const struct payload *payload = context->payload;
    struct recorded_aggregate aggregate = aggregate_of_method(context, AGGREGATE_COMPILE, "Method");
    aggregate.other = imported_assembly_name(context->into, payload_integer(payload, "ModuleID"));
    aggregate.detail = tier_of_method_flags(payload_integer(payload, "MethodFlags"));
    return end(context, aggregate, payload_integer(payload, "MethodID"));
}

static void end_assembly(const struct import_context *context)
{
    const char *name = payload_text(context->payload, "ResultAssemblyName");
    struct recorded_aggregate aggregate = aggregate_of(context, AGGREGATE_ASSEMBLY_LOAD);
    aggregate.subject =
        imported_own_name(context->into, xformat("%.*s", (int)strcspn(name, ","), name));
    /* A request for an assembly that is already loaded adds time, but is not a load. */
    aggregate.count = *name && !payload_integer(context->payload, "Cached");
    end(context, aggregate, 0);
}

/*
 * The runtime raises this event for every lookup, even one that finds no code or repeats an earlier
 * one.
 */
static void count_precompiled(const struct import_context *context)
{
    uint64_t method = payload_integer(context->payload, "MethodID");
    if (!method || !payload_integer(context->payload, "EntryPoint") ||
        idmap_get(&context->into->precompiled, method))
        return;
    must(idmap_put(&context->into->precompiled, method, 1));
    imported_add(context->into, aggregate_of_method(context, AGGREGATE_PRECOMPILED, "Method"));
}

bool import_loading(const struct import_context *context)
{
    struct payload *payload = context->payload;
    struct recorded_aggregate aggregate;
    switch (context->event->type->id) {
    case EVENT_COMPILING:
        begin(context, AGGREGATE_COMPILE, payload_integer(payload, "MethodID"));
        return false;
    case EVENT_METHOD_LOADED:
        return end_compiling(context);
    case EVENT_INLINING_SUCCEEDED:
        aggregate = aggregate_of_method(context, AGGREGATE_INLINE, "MethodBeingCompiled");
        aggregate.other = imported_own_name(
            context->into, method_in_fields(&context->into->shared->code_names, context->event->pid,
                                            payload, "Inlinee"));
        imported_add(context->into, aggregate);
        return false;
    case EVENT_PRECOMPILED_ENTRY_POINT:
        count_precompiled(context);
        return false;
    case EVENT_TYPE_LOAD_START:
        begin(context, AGGREGATE_TYPE_LOAD, payload_integer(payload, "TypeLoadStartID"));
        return false;
    case EVENT_TYPE_LOAD_STOP:
        aggregate = aggregate_of(context, AGGREGATE_TYPE_LOAD);
        aggregate.subject = imported_type_name(context, "TypeName");
        end(context, aggregate, payload_integer(payload, "TypeLoadStartID"));
        return false;
    case EVENT_ASSEMBLY_LOAD_START:
        begin(context, AGGREGATE_ASSEMBLY_LOAD, 0);
        return false;
    case EVENT_ASSEMBLY_LOAD_STOP:
        end_assembly(context);
        return false;
    default:
        return false;
    }
}
