#include "cli/analysis/heap/awaits.h"

#include "cli/analysis/heap/awaits_finder.h"
#include "cli/support/memory.h"
#include "shared/naming/spelling.h"

enum { MAX_HOPS = 16, MAX_FRAMES = 1000, MAX_CALLBACKS = 1000 };

/*
 * Whether the field can lead from a task to its awaiter. The first step must be the task's own
 * field. Later steps may go through lists, delegates, wrappers and F#'s contexts.
 */
static bool is_callback(struct span field, unsigned hops)
{
    static const char *const fields[] = {CALLBACKS,       "_items", "_target", "m_action",
                                         "_continuation", "m_task", "ctxt",    "cont"};
    for (size_t i = 0; i < (hops ? COUNT_OF(fields) : 1); i++) {
        if (span_is(field, fields[i]))
            return true;
    }
    return false;
}

/*
 * Finds the operation that awaits an object. The search takes several steps, because WhenAll,
 * WhenAny, Task.Run and timeouts put a task of their own between two methods.
 */
static uint32_t find_awaiter(const struct finder *f, uint32_t object, unsigned hops,
                             unsigned *budget)
{
    const struct heap_graph *graph = f->graph;
    uint32_t awaiter = hops ? (uint32_t)idmap_get(&f->resumers, object) : 0;
    awaiter = awaiter ? awaiter : (uint32_t)idmap_get(&f->awaiters, object);
    bool is_list = heap_type_of(graph, object)->form == HEAP_FORM_ARRAY;
    for (uint32_t link = graph->links.starts[object];
         !awaiter && hops < MAX_HOPS && *budget && link < graph->links.starts[object + 1]; link++) {
        --*budget;
        if (is_list || is_callback(spell_field(heap_field_name(graph, object, link)), hops))
            awaiter = find_awaiter(f, graph->links.targets[link], hops + 1, budget);
    }
    return awaiter;
}

static uint32_t find_resumed(const struct finder *f, uint32_t callback, unsigned hops,
                             unsigned *budget)
{
    const struct heap_graph *graph = f->graph;
    uint32_t resumed = (uint32_t)idmap_get(&f->resumers, callback);
    for (uint32_t link = graph->links.starts[callback];
         !resumed && hops < MAX_HOPS && *budget && link < graph->links.starts[callback + 1];
         link++) {
        --*budget;
        struct span field = spell_field(heap_field_name(graph, callback, link));
        if (is_callback(field, hops) && !span_is(field, CALLBACKS))
            resumed = find_resumed(f, graph->links.targets[link], hops + 1, budget);
    }
    return resumed;
}

static void note_awaited(struct finder *f, uint32_t task, uint32_t callback)
{
    uint32_t resumed = find_resumed(f, callback, 1, &(unsigned){MAX_CALLBACKS});
    struct operation *operation = resumed ? &f->operations[resumed - 1] : NULL;
    if (operation && !operation->awaited && !operation->frame.is_running)
        operation->awaited = task;
}

/*
 * Some operations do not store their awaiter. For those, we look for the task that has the
 * operation among its callbacks.
 */
static void find_awaited(struct finder *f)
{
    const struct heap_graph *graph = f->graph;
    bool *is_task = xcalloc(arrlenu(graph->snapshot->types) + 1, sizeof(*is_task));
    for (size_t i = 0; i < arrlenu(graph->snapshot->types); i++)
        is_task[i] = heap_type_has_field(&graph->snapshot->types[i], CALLBACKS);
    for (uint32_t task = 1; task < graph->links.count; task++) {
        uint32_t callback =
            is_task[graph->types[task]] ? heap_object_in(graph, task, CALLBACKS) : 0;
        uint32_t list = heap_object_in(graph, callback, "_items");
        if (callback && !list)
            note_awaited(f, task, callback);
        for (uint32_t link = graph->links.starts[list];
             list && link < graph->links.starts[list + 1]; link++)
            note_awaited(f, task, graph->links.targets[link]);
    }
    free(is_task);
}

static void link_operations(struct finder *f)
{
    for (size_t i = 0; i < arrlenu(f->operations); i++) {
        struct operation *operation = &f->operations[i];
        must(!operation->task || idmap_put(&f->tasks, operation->task, i + 1));
        if (!operation->outer && operation->iterator)
            operation->outer = (uint32_t)idmap_get(&f->awaiters, operation->iterator);
        if (!operation->outer && operation->task)
            operation->outer = find_awaiter(f, operation->task, 0, &(unsigned){MAX_CALLBACKS});
        if (operation->outer)
            f->operations[operation->outer - 1].has_inner = true;
    }
}

/*
 * Names what an innermost operation awaits. If several operations await one task, only one is
 * linked to it, and the others get the name of the task's method here.
 */
static const char *name_awaited(const struct finder *f, const struct operation *operation)
{
    const struct recorded_type *type =
        operation->awaited ? heap_type_of(f->graph, operation->awaited) : NULL;
    if (!type || operation->has_inner)
        return "";
    uint64_t inner = idmap_get(&f->tasks, operation->awaited);
    return inner                                            ? f->operations[inner - 1].frame.method
           : type->form == HEAP_FORM_ASYNC && *type->method ? type->method
                                                            : type->name;
}

static struct await_chain follow(struct finder *f, uint32_t first)
{
    struct await_chain chain = {.count = 1, .awaited = name_awaited(f, &f->operations[first - 1])};
    for (uint32_t at = first; at; at = f->operations[at - 1].outer) {
        struct operation *operation = &f->operations[at - 1];
        chain.is_cycle = operation->last_chain == first;
        chain.is_cut = arrlenu(chain.frames) == MAX_FRAMES;
        if (chain.is_cycle || (chain.is_cut && operation->last_chain))
            break;
        operation->last_chain = first;
        if (!chain.is_cut)
            arrput(chain.frames, operation->frame);
    }
    return chain;
}

static uint64_t key_of(const struct await_chain *chain)
{
    uint64_t key =
        hash_bytes(chain->is_cycle + 2U * chain->is_cut, chain->awaited, strlen(chain->awaited));
    for (size_t i = 0; i < arrlenu(chain->frames); i++)
        key = hash_bytes(key + 2ULL * chain->frames[i].await + chain->frames[i].is_running,
                         chain->frames[i].method, strlen(chain->frames[i].method));
    return key | 1;
}

static int compare_chains(const void *a, const void *b)
{
    const struct await_chain *left = a;
    const struct await_chain *right = b;
    int order = COMPARE(right->is_cycle, left->is_cycle);
    order = order ? order : COMPARE(right->count, left->count);
    return order ? order : strcmp(left->frames->method, right->frames->method);
}

void awaits_find(struct awaits *awaits, const struct heap_graph *graph)
{
    struct finder f = {.graph = graph, .awaits = awaits};
    struct idmap places = {0};
    *awaits = (struct awaits){0};
    awaits_list_objects_in_use(&f);
    awaits_list_machines(&f);
    awaits_list_continuations(&f);
    awaits_list_computations(&f);
    link_operations(&f);
    find_awaited(&f);
    awaits->pending = arrlenu(f.operations);
    /*
     * The first pass follows each innermost operation outwards. An operation that it does not reach
     * must be part of a cycle, which the second pass follows.
     */
    for (int cycles = 0; cycles < 2; cycles++) {
        for (uint32_t first = 1; first <= arrlenu(f.operations); first++) {
            if (cycles ? f.operations[first - 1].last_chain : f.operations[first - 1].has_inner)
                continue;
            struct await_chain chain = follow(&f, first);
            uint64_t place = idmap_get(&places, key_of(&chain));
            if (place) {
                awaits->chains[place - 1].count++;
                arrfree(chain.frames);
            } else {
                arrput(awaits->chains, chain);
                must(idmap_put(&places, key_of(&chain), arrlenu(awaits->chains)));
            }
        }
    }
    ARRAY_SORT(awaits->chains, compare_chains);
    struct idmap *maps[] = {&places, &f.awaiters, &f.resumers, &f.tasks, &f.running};
    for (size_t i = 0; i < COUNT_OF(maps); i++)
        idmap_free(maps[i]);
    arrfree(f.operations);
}

void awaits_free(struct awaits *awaits)
{
    idmap_free_with_values(&awaits->names);
    for (size_t i = 0; i < arrlenu(awaits->chains); i++)
        arrfree(awaits->chains[i].frames);
    arrfree(awaits->chains);
}
