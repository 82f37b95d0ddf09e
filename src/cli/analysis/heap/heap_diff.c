#include "cli/analysis/heap/heap_diff.h"

#include "cli/analysis/heap/heap_tables.h"
#include "cli/analysis/heap/holdings.h"
#include "cli/support/memory.h"
#include "cli/support/text.h"

enum {
    BYTES_CHANGE,
    OBJECTS_CHANGE,
    RETAINED_CHANGE,
    BYTES_BEFORE,
    BYTES_AFTER,
    OBJECTS_BEFORE,
    OBJECTS_AFTER
};
static const struct column columns[] = {
    {"bytes_change", "Own", COLUMN_BYTES_CHANGE},
    {"objects_change", "Objects", COLUMN_COUNT_CHANGE},
    {"retained_bytes_change", "Retained", COLUMN_BYTES_CHANGE},
    {"bytes_before", "Before", COLUMN_BYTES},
    {"bytes_after", "After", COLUMN_BYTES},
    {"objects_before", NULL, COLUMN_COUNT},
    {"objects_after", NULL, COLUMN_COUNT},
    {"type", "Type", COLUMN_TEXT},
    {0},
};

enum { TOTALS, GROWN, SHRUNK, TABLES };
static const struct table_type table_types[TABLES] = {
    {"totals", NULL, TABLE_FACTS, columns},
    {"grown", "Types that grew", TABLE_HEADLINE, columns},
    {"shrunk", "Types that shrank", TABLE_HEADLINE, columns},
};

static void add_types(struct table *changes, struct cell *totals, const struct view *view,
                      bool is_after)
{
    const struct table *types = view->tables[HEAP_TYPES];
    for (size_t i = 0; i < arrlenu(types->rows); i++) {
        const struct cell *type = types->rows[i];
        struct cell *rows[] = {totals, table_find(changes, TEXTS(type[TYPE_NAME].text))};
        uint64_t sign = is_after ? 1 : UINT64_MAX;
        for (size_t n = 0; n < COUNT_OF(rows); n++) {
            rows[n][BYTES_CHANGE].number += sign * type[TYPE_BYTES].number;
            rows[n][OBJECTS_CHANGE].number += sign * type[TYPE_OBJECTS].number;
            rows[n][RETAINED_CHANGE].number +=
                sign * type[rows[n] == totals ? TYPE_BYTES : TYPE_RETAINED].number;
            rows[n][BYTES_BEFORE + is_after].number += type[TYPE_BYTES].number;
            rows[n][OBJECTS_BEFORE + is_after].number += type[TYPE_OBJECTS].number;
        }
    }
}

void heap_compare_types(struct view *result, const struct view *before, const struct view *after)
{
    holdings_compare(*view_add_tables(result, &holders_table_type, 1), before->holdings,
                     after->holdings);
    struct table *changes = table_new(&table_types[GROWN]);
    struct table **tables = view_add_tables(result, table_types, TABLES);
    struct cell *totals = table_add(tables[TOTALS], TEXTS(""));
    add_types(changes, totals, before, false);
    add_types(changes, totals, after, true);
    table_split_changes(changes, (size_t[]){BYTES_CHANGE, RETAINED_CHANGE, OBJECTS_CHANGE}, 3,
                        tables[GROWN], tables[SHRUNK]);
    table_free(changes);
    view_add_fact(result, "Heap",
                  xformat("from %s in %s objects to %s in %s",
                          format_bytes(totals[BYTES_BEFORE].number).text,
                          format_count(totals[OBJECTS_BEFORE].number).text,
                          format_bytes(totals[BYTES_AFTER].number).text,
                          format_count(totals[OBJECTS_AFTER].number).text));
}
