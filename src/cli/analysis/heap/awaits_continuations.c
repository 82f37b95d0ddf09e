/*
 * Finds pending methods that use the runtime's own async support, as most of .NET 11's libraries
 * do. Methods that await each other share one task, which holds a list of their continuations,
 * innermost first.
 */
#include "cli/analysis/heap/awaits_finder.h"

#include "cli/support/memory.h"

#define TASK_TYPE "System.Runtime.CompilerServices.AsyncHelpers.RuntimeAsyncTask<"

struct lists {
    struct finder *f;
    bool *is_task;       /* indexed by type */
    struct idmap states; /* from each continuation that is not yet listed to its state, plus one */
};

static uint32_t next_of(const struct heap_graph *graph, uint32_t continuation)
{
    return heap_object_in(graph, continuation, "Next");
}

/*
 * When a method awaits a task or a value task, the runtime puts a continuation of its own at the
 * head of the list, and that one refers to what is awaited.
 */
static uint32_t awaited_by(const struct heap_graph *graph, uint32_t first)
{
    uint32_t task = heap_object_in(graph, first, "Task");
    return task ? task : heap_object_in(graph, first, "Source");
}

/* Adds an operation for each method's continuation in the list. Returns whether there was any. */
static bool add_list(struct lists *lists, uint32_t first, uint32_t task)
{
    struct finder *f = lists->f;
    const struct heap_graph *graph = f->graph;
    uint32_t inner = 0;
    uint32_t steps = 0;
    for (uint32_t at = first; at && steps++ < graph->links.count; at = next_of(graph, at)) {
        uint64_t state = idmap_remove(&lists->states, at);
        if (!state && *heap_type_of(graph, at)->method)
            break;
        if (!state)
            continue;
        struct operation operation = {
            .frame = {heap_type_of(graph, at)->method, (uint32_t)state, false}};
        if (at == first && awaits_is_in_use(f, at, operation.frame.method))
            operation.frame = (struct await_frame){operation.frame.method, .is_running = true};
        if (!inner) {
            operation.resumed = task;
            operation.awaited = awaited_by(graph, first);
        }
        uint32_t number = awaits_add(f, operation);
        if (inner)
            f->operations[inner - 1].outer = number;
        inner = number;
    }
    if (inner)
        f->operations[inner - 1].task = task;
    return inner;
}

static bool is_continuation(const struct recorded_type *type)
{
    return *type->method && type->fields && strcmp(arrlast(type->fields).name, "{variable}") == 0;
}

static void add_waiting(struct lists *lists)
{
    const struct heap_graph *graph = lists->f->graph;
    for (uint32_t task = 1; task < graph->links.count; task++) {
        uint32_t first =
            lists->is_task[graph->types[task]] ? heap_object_in(graph, task, "m_stateObject") : 0;
        if (first && !add_list(lists, first, task))
            awaits_add(lists->f, (struct operation){.frame.method = UNKNOWN_METHOD,
                                                    .resumed = task,
                                                    .task = task,
                                                    .awaited = awaited_by(graph, first)});
    }
}

static const struct recorded_root *root_of(const struct heap_graph *graph, uint32_t link)
{
    return &graph->snapshot->roots[graph->places[link]];
}

/*
 * Returns the task that is running the frame of this root. The snapshot lists stack roots frame by
 * frame, innermost first, so that is the next task from this frame on.
 */
static uint32_t task_on_stack(const struct lists *lists, uint32_t link)
{
    const struct heap_graph *graph = lists->f->graph;
    while (link && strcmp(root_of(graph, link - 1)->name, root_of(graph, link)->name) == 0)
        link--;
    for (; link < graph->links.starts[1] && root_of(graph, link)->kind == ROOT_STACK; link++) {
        uint32_t object = graph->links.targets[link];
        if (lists->is_task[graph->types[object]] &&
            span_starts_with(span_of_string(root_of(graph, link)->name), TASK_TYPE))
            return object;
    }
    return 0;
}

/*
 * While its innermost method is running, a list of continuations is held by that thread's stack and
 * not by its task.
 */
static void add_running(struct lists *lists)
{
    const struct heap_graph *graph = lists->f->graph;
    for (uint32_t link = 0; link < graph->links.starts[1]; link++) {
        uint32_t object = graph->links.targets[link];
        if (root_of(graph, link)->kind == ROOT_STACK && idmap_get(&lists->states, object))
            add_list(lists, object, task_on_stack(lists, link));
    }
}

void awaits_list_continuations(struct finder *f)
{
    const struct heap_graph *graph = f->graph;
    const struct recorded_type *types = graph->snapshot->types;
    struct lists lists = {f, xcalloc(arrlenu(types) + 1, sizeof(bool)), {0}};
    for (size_t i = 0; i < arrlenu(types); i++)
        lists.is_task[i] = span_starts_with(span_of_string(types[i].name), TASK_TYPE);
    for (size_t i = 0; i < arrlenu(graph->machines); i++) {
        struct heap_object_value machine = graph->machines[i];
        if (is_continuation(heap_type_of(graph, machine.object)))
            must(idmap_put(&lists.states, machine.object, (uint64_t)(uint32_t)machine.value + 1));
    }
    add_waiting(&lists);
    add_running(&lists);
    idmap_free(&lists.states);
    free(lists.is_task);
}
