/* The checks for memory that is alive, but holds nothing of use. */
#include "cli/analysis/heap/checks.h"
#include "cli/support/memory.h"

/* If the agent is asked for texts, it sends those whose copies waste at least this many bytes. */
enum { LEAST_WASTE_OF_STRING = 1000 };

/* An owner is reported if it wastes both this many bytes and this share of the heap. */
enum { LEAST_WASTE = 2 << 20, LEAST_PERCENT = 5 };

/* A few pinned objects always have gaps before them. */
enum { LEAST_PINNED = 50, LEAST_GAPS = 8 << 20, LEAST_PERCENT_OF_GAPS = 25 };

/* Sums waste by its owner. */
struct waste {
    struct heap_reader *reader;
    const char *check;
    struct idmap of_nodes; /* these two lead to an index of `owners`, plus one */
    struct idmap of_frames;
    struct check_result *owners;
};

static void add_waste(struct waste *waste, uint32_t object, uint64_t bytes)
{
    const struct heap_reader *reader = waste->reader;
    uint64_t node = reader->tree.nodes[object];
    uint64_t place = idmap_get(&waste->of_nodes, node);
    if (!place) {
        uint64_t frame = path_tree_owner(&reader->tree, object);
        place = idmap_get(&waste->of_frames, frame + 1);
        if (!place) {
            struct check_result result = {.check = waste->check,
                                          .type = heap_type_of(&reader->graph, object)->name,
                                          .owner = heap_owner_of(reader, object),
                                          .example = object};
            arrput(waste->owners, result);
            must(idmap_put(&waste->of_frames, frame + 1, place = arrlenu(waste->owners)));
        }
        must(idmap_put(&waste->of_nodes, node, place));
    }
    must(waste->owners);
    waste->owners[place - 1].objects++;
    waste->owners[place - 1].bytes += bytes;
}

static void report_waste(struct waste *waste, uint64_t objects, uint64_t bytes, uint64_t percent)
{
    for (size_t i = 0; i < arrlenu(waste->owners); i++) {
        const struct check_result *owner = &waste->owners[i];
        if (owner->objects >= objects && owner->bytes >= bytes &&
            owner->bytes >= waste->reader->retained[0] / 100 * percent)
            heap_add_check(waste->reader, *owner);
    }
    idmap_free(&waste->of_nodes);
    idmap_free(&waste->of_frames);
    arrfree(waste->owners);
}

static int compare_hashes(const void *a, const void *b)
{
    const struct heap_object_value *left = a;
    const struct heap_object_value *right = b;
    return left->value == right->value ? COMPARE(left->object, right->object)
                                       : COMPARE(left->value, right->value);
}

/* Equal strings are found by the 64-bit hashes that the agent made of their contents. */
static void check_strings(struct heap_reader *reader)
{
    struct heap_object_value *strings = reader->graph.strings;
    const struct recorded_string *texts = reader->graph.snapshot->strings;
    struct waste waste = {.reader = reader, .check = CHECK_STRINGS};
    struct idmap texts_by_hash = {0};
    for (size_t i = 0; i < arrlenu(texts); i++)
        must(idmap_put_pointer(&texts_by_hash, texts[i].hash | 1, texts[i].text));
    ARRAY_SORT(strings, compare_hashes);
    for (size_t first = 0, end = 0; first < arrlenu(strings); first = end) {
        uint64_t size = reader->graph.sizes[strings[first].object];
        for (end++; end < arrlenu(strings) && strings[end].value == strings[first].value; end++)
            add_waste(&waste, strings[end].object, size);
        uint64_t wasted = (end - first - 1) * size;
        reader->tables[HEAP_TOTALS]->rows[0][TOTAL_DUPLICATED].number += wasted;
        if (wasted < LEAST_WASTE_OF_STRING)
            continue;
        const char *text = idmap_get_pointer(&texts_by_hash, strings[first].value | 1);
        struct cell *row =
            table_add(reader->tables[HEAP_STRINGS],
                      TEXTS(text    ? text
                            : texts ? "[text not kept]"
                                    : "",
                            heap_owner_of(reader, strings[first + (end - first) / 2].object)));
        row[ROW_BYTES].number = wasted;
        row[ROW_OBJECTS].number = end - first;
    }
    idmap_free(&texts_by_hash);
    report_waste(&waste, 1, LEAST_WASTE, LEAST_PERCENT);
}

static void check_capacity(struct heap_reader *reader)
{
    const struct heap_detail_entry *details = reader->graph.snapshot->details;
    struct waste waste = {.reader = reader, .check = CHECK_CAPACITY};
    for (size_t i = 0; i < arrlenu(details); i++) {
        if (details[i].kind == HEAP_DETAIL_SPARE_BYTES && details[i].object &&
            details[i].object < reader->graph.links.count)
            add_waste(&waste, (uint32_t)details[i].object, details[i].value);
    }
    report_waste(&waste, 1, LEAST_WASTE, LEAST_PERCENT);
}

static void check_pinned(struct heap_reader *reader)
{
    const struct heap_object_value *pinned = reader->graph.pinned;
    struct waste waste = {.reader = reader, .check = CHECK_PINNED};
    for (size_t i = 0; i < arrlenu(pinned); i++)
        add_waste(&waste, pinned[i].object, pinned[i].value);
    report_waste(&waste, LEAST_PINNED, LEAST_GAPS, LEAST_PERCENT_OF_GAPS);
}

void heap_check_waste(struct heap_reader *reader)
{
    check_strings(reader);
    check_capacity(reader);
    check_pinned(reader);
}
