/*
 * Imports JIT compilation, and the loading of types and assemblies. These steps nest. As in the
 * agent, a step's time excludes that of the steps inside it.
 */
#include "cli/eventpipe/import/imported.h"

#include "cli/support/memory.h"

enum { MAX_STEPS = 200 };

static void begin(const struct reading *reading, enum aggregate_kind kind, uint64_t id)
{
    struct imported_thread *thread = reading->thread;
    /* A step that fails reports no end, so when the stack is full we drop the oldest steps. */
    if (arrlenu(thread->steps) == MAX_STEPS)
        arrdeln(thread->steps, 0, MAX_STEPS / 2);
    arrput(thread->steps,
           ((struct loading_step){.kind = kind, .id = id, .start = reading->event->time}));
}

/* Returns false if the trace lacks the step's start. */
static bool end(const struct reading *reading, struct recorded_aggregate aggregate, uint64_t id)
{
    struct loading_step *steps = reading->thread->steps;
    size_t place = arrlenu(steps);
    while (place && (steps[place - 1].kind != aggregate.kind || steps[place - 1].id != id))
        place--;
    if (!place)
        return false;
    struct loading_step step = steps[--place];
    bool compiled = aggregate.kind == AGGREGATE_COMPILE;
    uint64_t elapsed = aggregate.time - step.start;
    aggregate.duration = elapsed - (compiled ? step.nested_compiling : step.nested);
    imported_add(reading->into, aggregate);
    if (compiled && step.nested > step.nested_compiling) {
        struct recorded_aggregate loads = aggregate_of(reading, AGGREGATE_COMPILE_LOADS);
        loads.duration = step.nested - step.nested_compiling;
        imported_add(reading->into, loads);
    }
    arrsetlen(reading->thread->steps, place);
    if (place) {
        steps[place - 1].nested += elapsed;
        steps[place - 1].nested_compiling += compiled ? elapsed : step.nested_compiling;
    }
    return true;
}

static struct recorded_aggregate aggregate_of_method(const struct reading *reading,
                                                     enum aggregate_kind kind, const char *prefix)
{
    struct recorded_aggregate aggregate = aggregate_of(reading, kind);
    aggregate.subject = imported_own_name(
        reading->into, method_in_fields(&reading->into->shared->code_names, reading->event->pid,
                                        reading->payload, prefix));
    return aggregate;
}

static bool end_compiling(const struct reading *reading)
{
    const struct payload *payload = reading->payload;
    struct recorded_aggregate aggregate = aggregate_of_method(reading, AGGREGATE_COMPILE, "Method");
    aggregate.other = imported_assembly_name(reading->into, payload_integer(payload, "ModuleID"));
    aggregate.detail = tier_of_method_flags(payload_integer(payload, "MethodFlags"));
    return end(reading, aggregate, payload_integer(payload, "MethodID"));
}

static void end_assembly(const struct reading *reading)
{
    const char *name = payload_text(reading->payload, "ResultAssemblyName");
    struct recorded_aggregate aggregate = aggregate_of(reading, AGGREGATE_ASSEMBLY_LOAD);
    aggregate.subject =
        imported_own_name(reading->into, xformat("%.*s", (int)strcspn(name, ","), name));
    /* A request for an assembly that is already loaded adds time, but is not a load. */
    aggregate.count = *name && !payload_integer(reading->payload, "Cached");
    end(reading, aggregate, 0);
}

/*
 * The runtime raises this event for every lookup, even one that finds no code or repeats an earlier
 * one.
 */
static void count_precompiled(const struct reading *reading)
{
    uint64_t method = payload_integer(reading->payload, "MethodID");
    if (!method || !payload_integer(reading->payload, "EntryPoint") ||
        idmap_get(&reading->into->precompiled, method))
        return;
    must(idmap_put(&reading->into->precompiled, method, 1));
    imported_add(reading->into, aggregate_of_method(reading, AGGREGATE_PRECOMPILED, "Method"));
}

bool import_loading(const struct reading *reading)
{
    struct payload *payload = reading->payload;
    struct recorded_aggregate aggregate;
    switch (reading->event->type->id) {
    case EVENT_COMPILING:
        begin(reading, AGGREGATE_COMPILE, payload_integer(payload, "MethodID"));
        return false;
    case EVENT_METHOD_LOADED:
        return end_compiling(reading);
    case EVENT_INLINING_SUCCEEDED:
        aggregate = aggregate_of_method(reading, AGGREGATE_INLINE, "MethodBeingCompiled");
        aggregate.other = imported_own_name(
            reading->into, method_in_fields(&reading->into->shared->code_names, reading->event->pid,
                                            payload, "Inlinee"));
        imported_add(reading->into, aggregate);
        return false;
    case EVENT_PRECOMPILED_ENTRY_POINT:
        count_precompiled(reading);
        return false;
    case EVENT_TYPE_LOAD_START:
        begin(reading, AGGREGATE_TYPE_LOAD, payload_integer(payload, "TypeLoadStartID"));
        return false;
    case EVENT_TYPE_LOAD_STOP:
        aggregate = aggregate_of(reading, AGGREGATE_TYPE_LOAD);
        aggregate.subject = imported_type_name(reading, "TypeName");
        end(reading, aggregate, payload_integer(payload, "TypeLoadStartID"));
        return false;
    case EVENT_ASSEMBLY_LOAD_START:
        begin(reading, AGGREGATE_ASSEMBLY_LOAD, 0);
        return false;
    case EVENT_ASSEMBLY_LOAD_STOP:
        end_assembly(reading);
        return false;
    default:
        return false;
    }
}
