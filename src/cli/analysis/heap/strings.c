/* Finds duplicated strings by comparing 64-bit hashes of their contents. */
#include "cli/analysis/heap/heap_tables.h"
#include "cli/support/memory.h"

/* The agent sends a string's text only if its copies waste at least this many bytes. */
enum { LEAST_WASTE = 1000 };

static int compare_hashes(const void *a, const void *b)
{
    return COMPARE(((const struct heap_object_value *)a)->value,
                   ((const struct heap_object_value *)b)->value);
}

void heap_add_duplicated_strings(struct heap_reader *reader)
{
    struct heap_object_value *strings = reader->graph.strings;
    const struct recorded_string *texts = reader->graph.snapshot->strings;
    struct idmap texts_by_hash = {0};
    for (size_t i = 0; i < arrlenu(texts); i++)
        must(idmap_put_pointer(&texts_by_hash, texts[i].hash | 1, texts[i].text));
    ARRAY_SORT(strings, compare_hashes);
    for (size_t first = 0, end = 0; first < arrlenu(strings); first = end) {
        while (end < arrlenu(strings) && strings[end].value == strings[first].value)
            end++;
        uint64_t waste = (end - first - 1) * reader->graph.sizes[strings[first].object];
        reader->tables[HEAP_TOTALS]->rows[0][TOTAL_DUPLICATED].number += waste;
        if (waste < LEAST_WASTE)
            continue;
        const char *text = idmap_get_pointer(&texts_by_hash, strings[first].value | 1);
        struct cell *row =
            table_add(reader->tables[HEAP_STRINGS], TEXTS(text ? text : "[text not kept]"));
        row[ROW_BYTES].number = waste;
        row[ROW_OBJECTS].number = end - first;
    }
    idmap_free(&texts_by_hash);
}
