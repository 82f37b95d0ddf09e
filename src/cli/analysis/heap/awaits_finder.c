#include "cli/analysis/heap/awaits_finder.h"

#include "cli/support/memory.h"

uint32_t awaits_add(struct finder *f, struct operation operation)
{
    arrput(f->operations, operation);
    uint32_t number = (uint32_t)arrlenu(f->operations);
    f->awaits->has_unknown |= strcmp(operation.frame.method, UNKNOWN_METHOD) == 0;
    must(!operation.awaited || idmap_put(&f->awaiters, operation.awaited, number));
    must(!operation.resumed || idmap_put(&f->resumers, operation.resumed, number));
    return number;
}

static uint64_t use_key(uint32_t object, const char *method)
{
    return hash_bytes(object, method, strlen(method)) | 1;
}

void awaits_list_objects_in_use(struct finder *f)
{
    const struct heap_graph *graph = f->graph;
    for (uint32_t link = 0; link < graph->links.starts[1]; link++) {
        const struct recorded_root *root = heap_root_of(graph, link);
        must(root->kind != ROOT_STACK ||
             idmap_put(&f->running, use_key(graph->links.targets[link], root->name), true));
    }
}

bool awaits_is_in_use(const struct finder *f, uint32_t object, const char *method)
{
    return idmap_get(&f->running, use_key(object, method));
}

/* When a task completes, the runtime replaces its callbacks with a plain object. */
bool awaits_is_unfinished(const struct heap_graph *graph, uint32_t awaited)
{
    uint32_t callbacks = heap_object_in(graph, awaited, CALLBACKS);
    return !callbacks || strcmp(heap_type_of(graph, callbacks)->name, "object") != 0;
}
