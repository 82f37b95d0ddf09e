#include "cli/analysis/heap/kept_alive.h"

#include "cli/support/memory.h"
#include "shared/base/idmap.h"

/* An object's mark is zero, one of these, or the index of the list that keeps it, plus one. */
#define REACHED UINT32_MAX
#define NOT_COUNTED (UINT32_MAX - 1)

struct cut_lists cut_lists_start(const struct heap_paths *paths)
{
    const struct links *links = &paths->graph->links;
    return (struct cut_lists){paths, xcalloc(links->starts[links->count], sizeof(bool)), NULL};
}

void cut_lists_free(struct cut_lists *lists)
{
    free(lists->is_cut);
    arrfree(lists->entries);
}

static void mark_reached(const struct cut_lists *lists, uint32_t *marks)
{
    const struct links *links = &lists->paths->graph->links;
    uint32_t *queue = xcalloc(links->count, sizeof(*queue));
    marks[0] = REACHED;
    for (uint32_t next = 0, end = 1; next < end; next++) {
        for (uint32_t link = links->starts[queue[next]]; link < links->starts[queue[next] + 1];
             link++) {
            uint32_t target = links->targets[link];
            if (!lists->is_cut[link] && !marks[target]) {
                marks[target] = REACHED;
                queue[end++] = target;
            }
        }
    }
    free(queue);
}

/* This is Boyer and Moore's majority vote. */
static void count_entry(const struct heap_graph *graph, struct kept_alive *kept, uint32_t example)
{
    kept->entries++;
    if (!kept->lead)
        kept->example = example;
    if (graph->types[kept->example] == graph->types[example])
        kept->lead++;
    else
        kept->lead--;
}

struct kept_alive *cut_lists_measure(const struct cut_lists *lists)
{
    const struct heap_paths *paths = lists->paths;
    uint32_t *marks = xcalloc(paths->graph->links.count, sizeof(*marks));
    mark_reached(lists, marks);
    struct kept_alive *all = NULL;
    struct idmap places = {0};
    for (size_t i = 0; i < arrlenu(lists->entries); i++) {
        const struct list_entry *entry = &lists->entries[i];
        if (marks[entry->object])
            continue;
        marks[entry->object] = NOT_COUNTED;
        if (marks[entry->subject] == REACHED || paths->links[entry->object] == NO_LINK)
            continue;
        uint64_t place = idmap_get(&places, entry->list + UINT64_C(1));
        if (!place) {
            arrput(all, ((struct kept_alive){.list = entry->list}));
            must(idmap_put(&places, entry->list + UINT64_C(1), place = arrlenu(all)));
        }
        marks[entry->object] = (uint32_t)place;
        count_entry(paths->graph, &all[place - 1], entry->example);
    }
    for (uint32_t i = 1; all && i < paths->reached; i++) {
        uint32_t object = paths->order[i];
        if (!marks[object])
            marks[object] = marks[paths->holders[object]];
        if (marks[object] < NOT_COUNTED)
            all[marks[object] - 1].bytes += paths->graph->sizes[object];
    }
    idmap_free(&places);
    free(marks);
    return all;
}
