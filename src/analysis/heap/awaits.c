#include "analysis/heap/awaits.h"

#include "base/idmap.h"
#include "support/memory.h"

enum { RUNNING = -1, MAX_HOPS = 6, MAX_FRAMES = 1000 };

/* A state machine, which lies in its task, or is an object of its own in a Debug build. */
struct operation {
    uint32_t machine;
    uint32_t task;
    uint32_t awaited;
    struct await_frame frame;
    uint32_t outer; /* these count from one */
    uint32_t last_chain;
    bool has_inner;
};

struct finder {
    const struct heap_graph *graph;
    struct operation *operations;
    struct idmap awaiters; /* from an object to the operation that awaits it */
};

static bool is_in_field(const struct heap_graph *graph, uint32_t object, uint32_t link,
                        const char *prefix)
{
    const struct recorded_field *field = heap_field_of(graph, object, link);
    const char *last = field ? strrchr(field->name, HEAP_FIELD_SEPARATOR) : NULL;
    return field && span_starts_with(span_of_string(last ? last + 1 : field->name), prefix);
}

static uint32_t object_in(const struct heap_graph *graph, uint32_t object, const char *field)
{
    for (uint32_t link = graph->links.starts[object]; link < graph->links.starts[object + 1];
         link++) {
        if (is_in_field(graph, object, link, field))
            return graph->links.targets[link];
    }
    return 0;
}

/* Its builder has a task from the first await until the end, and an awaiter only during an await.
 */
static void list_operations(struct finder *f)
{
    const struct heap_graph *graph = f->graph;
    for (size_t i = 0; i < arrlenu(graph->machines); i++) {
        uint32_t machine = graph->machines[i].object;
        int64_t state = (int64_t)graph->machines[i].value;
        struct operation operation = {.machine = machine,
                                      .task = object_in(graph, machine, "<>t__builder")};
        if (state < RUNNING || !operation.task)
            continue;
        operation.awaited = state == RUNNING ? 0 : object_in(graph, machine, "<>u__");
        operation.frame =
            (struct await_frame){heap_type_of(graph, machine)->method, (uint32_t)(state + 1)};
        arrput(f->operations, operation);
        must(!operation.awaited ||
             idmap_put(&f->awaiters, operation.awaited, arrlenu(f->operations)));
    }
}

/* WhenAll, WhenAny, Task.Run and timeouts put a task of their own between two methods. */
static uint32_t find_awaiter(const struct finder *f, uint32_t object, unsigned hops,
                             unsigned *budget)
{
    const struct heap_graph *graph = f->graph;
    uint32_t awaiter = (uint32_t)idmap_get(&f->awaiters, object);
    bool is_list = heap_type_of(graph, object)->form == HEAP_FORM_ARRAY;
    for (uint32_t link = graph->links.starts[object];
         !awaiter && hops < MAX_HOPS && *budget && link < graph->links.starts[object + 1]; link++) {
        --*budget;
        if (is_list || is_in_field(graph, object, link, "m_continuationObject") ||
            (hops && is_in_field(graph, object, link, "_items")))
            awaiter = find_awaiter(f, graph->links.targets[link], hops + 1, budget);
    }
    return awaiter;
}

static void link_operations(struct finder *f)
{
    for (size_t i = 0; i < arrlenu(f->operations); i++) {
        struct operation *operation = &f->operations[i];
        /* An async iterator is awaited itself, and not its task. */
        operation->outer = (uint32_t)idmap_get(&f->awaiters, operation->machine);
        if (!operation->outer)
            operation->outer = find_awaiter(f, operation->task, 0, &(unsigned){MAX_FRAMES});
        if (operation->outer)
            f->operations[operation->outer - 1].has_inner = true;
    }
}

/* Of several that await one task, only one is linked to it. The others still name its method. */
static const char *name_awaited(const struct finder *f, const struct operation *operation)
{
    const struct recorded_type *type =
        operation->awaited ? heap_type_of(f->graph, operation->awaited) : NULL;
    return !type || operation->has_inner   ? ""
           : type->form == HEAP_FORM_ASYNC ? type->method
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
        key = hash_bytes(key + chain->frames[i].await, chain->frames[i].method,
                         strlen(chain->frames[i].method));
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
    struct finder f = {.graph = graph};
    struct idmap places = {0};
    list_operations(&f);
    link_operations(&f);
    *awaits = (struct awaits){.pending = arrlenu(f.operations)};
    /* What is left after the innermost ones have been followed outwards awaits itself. */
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
    idmap_free(&places);
    idmap_free(&f.awaiters);
    arrfree(f.operations);
}

void awaits_free(struct awaits *awaits)
{
    for (size_t i = 0; i < arrlenu(awaits->chains); i++)
        arrfree(awaits->chains[i].frames);
    arrfree(awaits->chains);
}
