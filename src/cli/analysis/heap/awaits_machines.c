/*
 * Finds pending async state machines. A state machine is a struct inside its task, except in a
 * Debug build, where it is an object of its own.
 */
#include "cli/analysis/heap/awaits_finder.h"

#include "cli/support/memory.h"
#include "shared/image/generated.h"

/* The state of a running method in C# and Visual Basic, which number their awaits from zero. */
enum { RUNNING = -1 };

static bool has_builder(const struct recorded_type *type)
{
    for (size_t i = 0; i < arrlenu(type->fields); i++) {
        const char *last = strrchr(type->fields[i].name, HEAP_FIELD_SEPARATOR);
        if (generated_field(span_of_string(last ? last + 1 : type->fields[i].name)).role ==
            GENERATED_BUILDER)
            return true;
    }
    return false;
}

static uint32_t object_with_role(const struct heap_graph *graph, uint32_t machine,
                                 enum generated_role role)
{
    for (uint32_t link = graph->links.starts[machine]; link < graph->links.starts[machine + 1];
         link++) {
        if (generated_field(heap_field_name(graph, machine, link)).role == role)
            return graph->links.targets[link];
    }
    return 0;
}

/*
 * The machine's builder has a task from the first await until the method ends. The machine has an
 * awaiter only during an await.
 */
static void add_machine(struct finder *f, uint32_t machine, int64_t state)
{
    const struct heap_graph *graph = f->graph;
    uint32_t task = object_with_role(graph, machine, GENERATED_BUILDER);
    if (state < RUNNING || !task)
        return;
    bool is_running = state == RUNNING;
    awaits_add(
        f, (struct operation){
               .frame = {heap_type_of(graph, machine)->method, (uint32_t)(state + 1), is_running},
               .resumed = task,
               .task = task,
               .awaited = is_running ? 0 : object_with_role(graph, machine, GENERATED_AWAITER)});
    /* The caller of an async iterator awaits the iterator itself, and not its task. */
    arrlast(f->operations).iterator = machine;
}

/*
 * F# does not change the state when it resumes, and does not clear the awaiters of earlier awaits.
 * The machine's `Data` field holds the result as well as the builder, so we recognise the builder's
 * task as the reference to the machine's own object.
 */
static void add_fsharp_machine(struct finder *f, uint32_t machine, int64_t state)
{
    const struct heap_graph *graph = f->graph;
    struct operation operation = {
        .frame = {heap_type_of(graph, machine)->method, (uint32_t)state, false},
        .resumed = machine};
    for (uint32_t link = graph->links.starts[machine]; link < graph->links.starts[machine + 1];
         link++) {
        uint32_t target = graph->links.targets[link];
        enum generated_role role =
            generated_machine_field(heap_field_name(graph, machine, link)).role;
        if (role == GENERATED_BUILDER && target == machine)
            operation.task = machine;
        if (role == GENERATED_AWAITER && awaits_is_unfinished(graph, target))
            operation.awaited = target;
    }
    if (!operation.awaited && awaits_is_in_use(f, machine, operation.frame.method))
        operation.frame = (struct await_frame){operation.frame.method, .is_running = true};
    if (operation.task)
        awaits_add(f, operation);
}

/*
 * When F# cannot compile a `task {}` to a state machine, it uses a general one that holds a closure
 * and a boxed awaiter.
 */
static void add_interpreted_machine(struct finder *f, uint32_t machine)
{
    const struct heap_graph *graph = f->graph;
    uint32_t info = heap_object_in(graph, machine, "ResumptionDynamicInfo");
    if (!info || heap_object_in(graph, machine, "MethodBuilder") != machine)
        return;
    const char *method = awaits_closure_function(f, heap_object_in(graph, info, "ResumptionFunc"));
    uint32_t awaiter = heap_object_in(graph, info, "ResumptionData");
    bool refers = awaiter && graph->links.starts[awaiter] < graph->links.starts[awaiter + 1];
    awaits_add(f, (struct operation){
                      .frame = {method ? method : UNKNOWN_METHOD, .is_running = !awaiter},
                      .resumed = machine,
                      .task = machine,
                      .awaited = refers ? graph->links.targets[graph->links.starts[awaiter]] : 0});
}

void awaits_list_machines(struct finder *f)
{
    const struct heap_graph *graph = f->graph;
    for (size_t i = 0; i < arrlenu(graph->machines); i++) {
        uint32_t machine = graph->machines[i].object;
        int64_t state = (int64_t)graph->machines[i].value;
        const struct recorded_type *type = heap_type_of(graph, machine);
        if (has_builder(type))
            add_machine(f, machine, state);
        else if (!*type->method)
            add_interpreted_machine(f, machine);
        else
            add_fsharp_machine(f, machine, state);
    }
}
