#include "analysis/gate.h"

#include "support/memory.h"

#include <math.h>

/* Of the later total, below which a method does not count. */
#define REAL_SHARE 0.05
/* In standard deviations. Dozens of methods are judged at once, so the usual two would not do. */
#define CERTAINTY 3.5

enum { CHANGE, BEFORE, AFTER, NOISE, VERDICT, MEASURE, FRAME };
#define COLUMNS(change, amount)                                                                 \
    {                                                                                           \
        {"change", "Change", change}, {"before", "Before", amount}, {"after", "After", amount}, \
            {"noise", "Noise", amount}, {"verdict", "Verdict", COLUMN_TEXT},                    \
            {"measure", "Of", COLUMN_TEXT}, {"frame", "Frame", COLUMN_TEXT}, {0},               \
    }
static const struct column columns[][FRAME + 2] = {
    [UNIT_NANOSECONDS] = COLUMNS(COLUMN_DURATION_CHANGE, COLUMN_DURATION),
    [UNIT_COUNT] = COLUMNS(COLUMN_COUNT_CHANGE, COLUMN_COUNT),
    [UNIT_BYTES] = COLUMNS(COLUMN_BYTES_CHANGE, COLUMN_BYTES),
};
#define TABLE_TYPE(unit) [unit] = {"gate", "Over the limit", TABLE_HEADLINE, columns[unit]}
static const struct table_type table_types[] = {TABLE_TYPE(UNIT_NANOSECONDS),
                                                TABLE_TYPE(UNIT_COUNT), TABLE_TYPE(UNIT_BYTES)};

/* A method's own weight includes that of the framework's code and the native code that it calls. */
struct weights {
    const char *key;
    struct method_weights {
        uint64_t own[2];
        uint64_t total[2];
    } value;
};

static void add_side(struct weights **methods, const struct profile *profile, int side)
{
    uint32_t *sites = profile_sites(profile);
    uint64_t *own = xcalloc(arrlenu(profile->frames), sizeof(*own));
    for (size_t i = 1; i < arrlenu(profile->nodes); i++)
        own[sites[i]] += profile->nodes[i].self;
    for (size_t i = 0; i < arrlenu(profile->frames); i++) {
        const struct profile_frame *frame = &profile->frames[i];
        struct method_weights weights = shget(*methods, frame->label);
        weights.own[side] = own[i];
        weights.total[side] = frame->total;
        shput(*methods, frame->label, weights);
    }
    free(own);
    free(sites);
}

/*
 * A clock's samples fall one in each period, so each thread's total is right to a sample, and
 * chance only shares it out. Allocations are sampled independently. The other views count
 * everything.
 */
static double variance_of(const struct view *view, uint64_t weight)
{
    const struct view_type *type = view_type_named(view->name);
    double total = (double)profile_total(&view->profile);
    double each = view->samples ? total / (double)view->samples : 0;
    if (type == &alloc_view || type == &live_view)
        return (double)weight * each;
    if ((type != &cpu_view && type != &wall_view) || total == 0)
        return 0;
    double share = (double)weight / total;
    return (double)weight * each * (1 - share) +
           each * each * (1 + share * (double)arrlenu(view->threads) / 4);
}

struct judging {
    const struct view *views[2];
    double limit;
    struct table *table;
};

static const struct cell *judge(const struct judging *j, const char *frame, const char *measure,
                                const uint64_t weights[2])
{
    if ((double)weights[1] <= (double)weights[0] * (1 + j->limit) ||
        (double)weights[1] < REAL_SHARE * (double)profile_total(&j->views[1]->profile))
        return NULL;
    uint64_t change = weights[1] - weights[0];
    double noise = CERTAINTY * sqrt(variance_of(j->views[0], weights[0]) +
                                    variance_of(j->views[1], weights[1]));
    bool fails = (double)change > noise;
    struct cell *row = table_add(j->table, TEXTS(fails ? "failed" : "noise", measure, frame));
    row[CHANGE].number = change;
    row[BEFORE].number = weights[0];
    row[AFTER].number = weights[1];
    row[NOISE].number = noise < (double)INT64_MAX ? (uint64_t)noise : NOT_KNOWN;
    return fails ? row : NULL;
}

static void add_growth(struct buffer *out, enum unit unit, const uint64_t weights[2])
{
    buffer_add_format(out, "from %s to %s", format_weight(unit, weights[0]).text,
                      format_weight(unit, weights[1]).text);
    if (weights[0])
        buffer_add_format(out, " (%+.0f%%)", 100 * ((double)weights[1] / (double)weights[0] - 1));
}

static int64_t growth(const uint64_t weights[2])
{
    return (int64_t)(weights[1] - weights[0]);
}

struct verdict gate_judge(const struct view *before, const struct view *after, double limit)
{
    struct judging j = {{before, after}, limit, table_new(&table_types[after->unit])};
    const uint64_t totals[] = {profile_total(&before->profile), profile_total(&after->profile)};
    bool failed = judge(&j, "", "everything", totals);
    struct weights *methods = NULL;
    add_side(&methods, &before->profile, 0);
    add_side(&methods, &after->profile, 1);
    const struct weights *grew_most = NULL;
    const struct cell *culprit = NULL;
    const struct cell *innermost = NULL;
    for (const struct weights *method = methods; method < methods + shlenu(methods); method++) {
        const struct method_weights *weights = &method->value;
        const struct cell *own = judge(&j, method->key, "own", weights->own);
        bool has_callees = memcmp(weights->own, weights->total, sizeof(weights->own)) != 0;
        const struct cell *total =
            has_callees ? judge(&j, method->key, "total", weights->total) : NULL;
        culprit = own && (!culprit || own[CHANGE].number > culprit[CHANGE].number) ? own : culprit;
        innermost = total && (!innermost || total[AFTER].number < innermost[AFTER].number)
                        ? total
                        : innermost;
        grew_most =
            !grew_most || growth(weights->own) > growth(grew_most->value.own) ? method : grew_most;
    }
    /* If the total failed, so did every caller up to Main, and they tell nothing. */
    culprit = culprit || failed ? culprit : innermost;
    struct buffer text = {0};
    buffer_add_text(&text, failed || culprit ? "failed: " : "passed: ");
    if (culprit || (failed && grew_most)) {
        buffer_add_format(&text, "%s grew ", culprit ? culprit[FRAME].text : grew_most->key);
        add_growth(&text, after->unit,
                   culprit ? (uint64_t[]){culprit[BEFORE].number, culprit[AFTER].number}
                           : grew_most->value.own);
        buffer_add_text(&text, ", and ");
    }
    buffer_add_text(&text, "the total went ");
    add_growth(&text, after->unit, totals);
    buffer_add_format(&text, "; the limit is %g%%", 100 * limit);
    if (!failed && !culprit && j.table->rows)
        buffer_add_text(
            &text, ", and what is over it may be sampling noise. Longer recordings would tell");
    table_sort(j.table, CHANGE, true);
    shfree(methods);
    return (struct verdict){failed || culprit, buffer_take(&text), j.table};
}
