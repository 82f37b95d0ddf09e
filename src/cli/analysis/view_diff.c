#include "cli/analysis/view_diff.h"

#include "cli/analysis/heap/heap_diff.h"
#include "cli/analysis/view_types.h"
#include "cli/support/memory.h"
#include "cli/support/text.h"

enum { SELF_CHANGE, TOTAL_CHANGE, BEFORE, AFTER };
#define COLUMNS(change, amount)                                                 \
    {                                                                           \
        {"self_change", "Self", change}, {"total_change", "Total", change},     \
            {"self_before", "Before", amount}, {"self_after", "After", amount}, \
            {"frame", "Frame", COLUMN_TEXT}, {0},                               \
    }
static const struct column columns[][AFTER + 3] = {
    [UNIT_NANOSECONDS] = COLUMNS(COLUMN_DURATION_CHANGE, COLUMN_DURATION),
    [UNIT_COUNT] = COLUMNS(COLUMN_COUNT_CHANGE, COLUMN_COUNT),
    [UNIT_BYTES] = COLUMNS(COLUMN_BYTES_CHANGE, COLUMN_BYTES),
};

enum { TOTALS, GROWN, SHRUNK, TABLES };
#define TABLE_TYPES(unit)                                                   \
    [unit] = {{"totals", NULL, TABLE_FACTS, columns[unit]},                 \
              {"grown", "Frames that grew", TABLE_HEADLINE, columns[unit]}, \
              {"shrunk", "Frames that shrank", TABLE_HEADLINE, columns[unit]}}
static const struct table_type table_types[][TABLES] = {
    TABLE_TYPES(UNIT_NANOSECONDS), TABLE_TYPES(UNIT_COUNT), TABLE_TYPES(UNIT_BYTES)};

static void add_change(struct cell *row, uint64_t self, uint64_t total, bool is_after)
{
    row[SELF_CHANGE].number += is_after ? self : -self;
    row[TOTAL_CHANGE].number += is_after ? total : -total;
    row[BEFORE + is_after].number += self;
}

static void add_frames(struct table *changes, struct cell *totals, const struct profile *profile,
                       bool is_after)
{
    add_change(totals, profile_total(profile), profile_total(profile), is_after);
    for (size_t i = 0; i < arrlenu(profile->frames); i++) {
        const struct profile_frame *frame = &profile->frames[i];
        add_change(table_find(changes, TEXTS(frame->label)), frame->self, frame->total, is_after);
    }
}

static void compare_frames(struct view *result, const struct view *before, const struct view *after)
{
    struct table **tables = view_add_tables(result, table_types[after->unit], TABLES);
    struct table *changes = table_new(tables[GROWN]->type);
    struct cell *totals = table_add(tables[TOTALS], TEXTS(""));
    add_frames(changes, totals, &before->profile, false);
    add_frames(changes, totals, &after->profile, true);
    table_split_changes(changes, (size_t[]){SELF_CHANGE, TOTAL_CHANGE}, 2, tables[GROWN],
                        tables[SHRUNK]);
    table_free(changes);
    view_add_fact(result, "Total",
                  xformat("from %s to %s in the %s view",
                          format_weight(after->unit, totals[BEFORE].number).text,
                          format_weight(after->unit, totals[AFTER].number).text, after->name));
}

static void keep_growth(struct profile *both)
{
    for (size_t i = 0; i < arrlenu(both->timeline); i++) {
        struct timed_weight before = both->timeline[i];
        uint64_t *self = &both->nodes[before.node].self;
        uint64_t after = *self - before.weight;
        if (before.time == 0)
            *self = after > before.weight ? after - before.weight : 0;
    }
    arrfree(both->timeline);
    profile_scale(both, 1);
}

void view_diff(struct view *after, const struct view *before, bool as_pair)
{
    struct view result = {0};
    view_add_fact(&result, "Before", xstrdup(before->facts->text));
    view_add_fact(&result, "After", xstrdup(after->facts->text));
    if (after->type == &heap_view)
        heap_compare_types(&result, before, after);
    else
        compare_frames(&result, before, after);
    profile_pair(&before->profile, &after->profile, &result.profile);
    if (!as_pair)
        keep_growth(&result.profile);
    after->is_comparison = as_pair;

    for (size_t i = 0; i < arrlenu(before->notes); i++)
        view_add_note(after, xstrdup(before->notes[i]));
    after->lost_samples += before->lost_samples;
    after->may_have_lost |= before->may_have_lost;
    after->is_lower_bound = false; /* the difference of two lower bounds is not a lower bound */
    after->complete &= before->complete;
    struct view discarded = {
        .profile = after->profile, .tables = after->tables, .facts = after->facts};
    after->profile = result.profile;
    after->tables = result.tables;
    after->facts = result.facts;
    view_free(&discarded);
}
