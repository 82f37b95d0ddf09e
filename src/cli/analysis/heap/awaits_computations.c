/*
 * Finds pending F# `async {}` blocks. F# has no object for a call of one. Instead, the code that
 * follows a `let!` or a `do!` becomes a closure, and FSharp.Core makes a binding object that joins
 * this closure to the context in which it will continue.
 */
#include "cli/analysis/heap/awaits_finder.h"

#include "cli/support/memory.h"
#include "shared/naming/spelling.h"

#define CONTEXT_TYPE "Microsoft.FSharp.Control.AsyncActivationContents<"
#define TASK_SOURCE_TYPE "System.Threading.Tasks.TaskCompletionSource<"

enum { MAX_WRAPPERS = 64 };

/*
 * One `let!` or `do!` that is in progress. A call may have several. `outer` and `operation` are
 * indexes that count from one.
 */
struct binding {
    uint32_t object;
    const char *function;
    uint32_t outer;
    uint32_t task;
    uint32_t operation;
};

struct bindings {
    struct binding *all;
    struct idmap numbers; /* from an object to its binding's index, counted from one */
};

static bool is_fsharp_core(const struct recorded_type *type)
{
    return strcmp(type->method, LAMBDA) == 0 ||
           span_starts_with(span_of_string(type->name), "Microsoft.FSharp.");
}

static bool is_own_closure(const struct recorded_type *type)
{
    return type->form == HEAP_FORM_PLAIN && *type->method && !is_fsharp_core(type);
}

/*
 * Returns the name of the function that the closure was written in, because the programmer sees the
 * closure as the rest of that function.
 */
static const char *function_of(struct finder *f, const struct recorded_type *closure)
{
    const char *ending = strstr(closure->method, "." LAMBDA);
    if (!ending)
        return closure->method;
    uint64_t key = (uintptr_t)closure;
    if (!idmap_get(&f->awaits->names, key))
        must(idmap_put_pointer(&f->awaits->names, key,
                               xformat("%.*s", (int)(ending - closure->method), closure->method)));
    return idmap_get_pointer(&f->awaits->names, key);
}

/*
 * Searches breadth first and takes the nearest closure, because those farther away may be only
 * arguments.
 */
const char *awaits_closure_function(struct finder *f, uint32_t closure)
{
    const struct heap_graph *graph = f->graph;
    uint32_t queue[MAX_WRAPPERS] = {closure};
    for (size_t next = 0, count = closure != 0; next < count; next++) {
        uint32_t object = queue[next];
        const struct recorded_type *type = heap_type_of(graph, object);
        if (is_own_closure(type))
            return function_of(f, type);
        for (uint32_t link = graph->links.starts[object];
             is_fsharp_core(type) && link < graph->links.starts[object + 1] && count < MAX_WRAPPERS;
             link++)
            queue[count++] = graph->links.targets[link];
    }
    return NULL;
}

/*
 * A computation that has not started also has a field `part2`, so we require the field `ctxt` too.
 */
static void list_bindings(struct finder *f, struct bindings *bindings)
{
    const struct heap_graph *graph = f->graph;
    const struct recorded_type *types = graph->snapshot->types;
    enum kind { OTHER, CONTEXT, BINDING } *kinds = xcalloc(arrlenu(types) + 1, sizeof(*kinds));
    for (size_t i = 0; i < arrlenu(types); i++) {
        if (span_starts_with(span_of_string(types[i].name), CONTEXT_TYPE))
            kinds[i] = CONTEXT;
        else if (heap_type_has_field(&types[i], "ctxt") && heap_type_has_field(&types[i], "part2"))
            kinds[i] = BINDING;
    }
    for (uint32_t object = 1; object < graph->links.count; object++) {
        enum kind kind = kinds[graph->types[object]];
        f->awaits->has_computations |= kind == CONTEXT;
        uint32_t rest = kind == BINDING ? heap_object_in(graph, object, "part2") : 0;
        if (!rest || !is_own_closure(heap_type_of(graph, rest)))
            continue;
        arrput(bindings->all,
               ((struct binding){.object = object,
                                 .function = function_of(f, heap_type_of(graph, rest))}));
        must(idmap_put(&bindings->numbers, object, arrlenu(bindings->all)));
    }
    free(kinds);
}

/*
 * Follows the binding's context, through loops and exception handlers, until it reaches another
 * binding or a TaskCompletionSource.
 */
static void find_outer(const struct heap_graph *graph, const struct bindings *bindings,
                       struct binding *binding)
{
    uint32_t queue[MAX_WRAPPERS] = {heap_object_in(graph, binding->object, "ctxt")};
    for (size_t next = 0, count = queue[0] != 0; next < count && !binding->outer && !binding->task;
         next++) {
        uint32_t object = queue[next];
        const struct recorded_type *type = heap_type_of(graph, object);
        binding->outer = (uint32_t)idmap_get(&bindings->numbers, object);
        if (span_starts_with(span_of_string(type->name), TASK_SOURCE_TYPE))
            binding->task = heap_object_in(graph, object, "_task");
        for (uint32_t link = graph->links.starts[object];
             is_fsharp_core(type) && link < graph->links.starts[object + 1] && count < MAX_WRAPPERS;
             link++) {
            struct span field = spell_field(heap_field_name(graph, object, link));
            if (!span_is(field, "aux") && !span_is(field, "part2"))
                queue[count++] = graph->links.targets[link];
        }
    }
}

static bool is_inside_same_function(const struct bindings *bindings, const struct binding *binding)
{
    return binding->outer &&
           strcmp(bindings->all[binding->outer - 1].function, binding->function) == 0;
}

/*
 * A call has one operation, which we make for the outermost of its bindings and share with the
 * others.
 */
static void add_operation(struct finder *f, struct bindings *bindings, struct binding *first)
{
    struct binding *last = first;
    for (size_t steps = 0; !last->operation && is_inside_same_function(bindings, last) &&
                           steps < arrlenu(bindings->all);
         steps++)
        last = &bindings->all[last->outer - 1];
    if (!last->operation)
        last->operation =
            awaits_add(f, (struct operation){.frame.method = last->function, .task = last->task});
    for (struct binding *at = first; !at->operation; at = &bindings->all[at->outer - 1])
        at->operation = last->operation;
    must(idmap_put(&f->resumers, first->object, first->operation));
}

void awaits_list_computations(struct finder *f)
{
    struct bindings bindings = {0};
    list_bindings(f, &bindings);
    size_t count = arrlenu(bindings.all);
    for (size_t i = 0; i < count; i++)
        find_outer(f->graph, &bindings, &bindings.all[i]);
    for (size_t i = 0; i < count; i++)
        add_operation(f, &bindings, &bindings.all[i]);
    for (size_t i = 0; i < count; i++) {
        const struct binding *binding = &bindings.all[i];
        if (binding->outer && !is_inside_same_function(&bindings, binding))
            f->operations[binding->operation - 1].outer =
                bindings.all[binding->outer - 1].operation;
    }
    arrfree(bindings.all);
    idmap_free(&bindings.numbers);
}
