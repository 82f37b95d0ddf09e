/* What the parts of the heap view have in common. */
#include "cli/analysis/heap/heap_tables.h"

#include "cli/analysis/heap/checks.h"

uint32_t heap_site_node(const struct heap_graph *graph, uint32_t object)
{
    return graph->sites && graph->sites[object] ? graph->snapshot->sites[graph->sites[object] - 1]
                                                : 0;
}

const char *heap_site_of(const struct heap_reader *reader, uint32_t object)
{
    return event_reader_site(reader->events, heap_site_node(&reader->graph, object));
}

uint8_t heap_traits_of_root(const struct heap_reader *reader, uint32_t link)
{
    if (link == NO_LINK || heap_root_of(&reader->graph, link)->kind != ROOT_STATIC)
        return 0;
    struct buffer name = {0};
    heap_root_add_name(heap_root_of(&reader->graph, link), "", &name);
    const char *text = buffer_text(&name);
    /* Users give the field's name with or without the word before it. */
    unsigned traits = traits_of_name(reader->events->selection, text) |
                      traits_of_name(reader->events->selection, strchr(text, ' ') + 1);
    buffer_free(&name);
    return (uint8_t)traits;
}

const char *heap_owner_of(const struct heap_reader *reader, uint32_t object)
{
    return reader->tree.profile->frames[path_tree_owner(&reader->tree, object)].label;
}

void heap_add_check(struct heap_reader *reader, struct check_result result)
{
    struct cell *row =
        table_find(reader->tables[HEAP_CHECKS], TEXTS(result.check, result.type, result.owner));
    if (!row[CHECK_OBJECTS].number)
        row[CHECK_PATH] = heap_paths_cell(&reader->paths, result.example);
    row[CHECK_BYTES].number += result.bytes;
    row[CHECK_OBJECTS].number += result.objects;
}

void heap_weigh(struct heap_reader *reader, uint32_t node, uint64_t objects, uint64_t bytes)
{
    struct view *view = reader->events->view;
    struct cell *totals = reader->tables[HEAP_TOTALS]->rows[0];
    view->profile.nodes[node].self += view->unit == UNIT_COUNT ? objects : bytes;
    reader->events->row->weight += view->unit == UNIT_COUNT ? objects : bytes;
    view->samples += objects;
    totals[TOTAL_OBJECTS].number += objects;
    totals[TOTAL_BYTES].number += bytes;
}
