#include "cli/analysis/regression_check.h"

#include "cli/analysis/regression_noise.h"
#include "cli/support/memory.h"

#include <math.h>

/* We check only the methods that have at least this share of the later total. */
#define REAL_SHARE 0.05
/* We follow weight that moves between methods only if it is this share of the earlier total. */
#define LEAST_MOVED_SHARE 0.002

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

enum measure { OWN, TOTAL, EVERYTHING };

/* A method's mean weights over the runs of each side, the earlier side first. */
struct method {
    const char *key;
    double own[2];
    double total[2];
    double self; /* of both sides together */
    bool is_applications;
    bool is_frameworks;
};

struct comparison {
    struct regression_run *sides[2];
    double totals[2];
    double limit;
    bool has_same_code;
    struct method *methods; /* a hash table */
    /* The methods that lost weight, which may have moved to another. */
    const struct method **shrunken;
    struct table *table;
    const struct cell *closest_call; /* the row that came nearest to failing */
};

static void add_side(struct comparison *c, size_t side)
{
    double runs = (double)arrlenu(c->sides[side]);
    for (const struct regression_run *run = c->sides[side]; run < c->sides[side] + (size_t)runs;
         run++) {
        c->totals[side] += run->total.weight / runs;
        for (size_t i = 0; i < shlenu(run->methods); i++) {
            const struct run_method *found = &run->methods[i].value;
            const char *key = run->methods[i].key;
            if (shgeti(c->methods, key) < 0)
                shputs(c->methods, ((struct method){.key = key,
                                                    .is_applications = found->is_applications,
                                                    .is_frameworks = found->is_frameworks}));
            struct method *method = shgetp(c->methods, key);
            method->own[side] += found->own.weight / runs;
            method->self += found->self / runs;
            method->total[side] += found->total.weight / runs;
        }
    }
}

/*
 * Whether a method is practically absent from the other side. We allow a tenth, because an inlined
 * method still runs by itself until the JIT has optimised its caller.
 */
static bool is_only_in(const struct method *method, size_t side)
{
    return method->is_applications && method->total[!side] <= method->total[side] / 10;
}

/*
 * A faster machine makes every method a little lighter. So in a view that depends on speed, a
 * method must have lost a fifth of its weight.
 */
static void find_shrunken(struct comparison *c)
{
    double kept = regression_depends_on_speed(c->sides[0]->type) ? 0.8 : 1;
    for (const struct method *method = c->methods; method < c->methods + shlenu(c->methods);
         method++) {
        if (method->is_applications && method->own[1] < method->own[0] * kept &&
            method->own[0] - method->own[1] >= LEAST_MOVED_SHARE * c->totals[0])
            arrput(c->shrunken, method);
    }
}

static bool calls(const struct comparison *c, const struct method *caller,
                  const struct method *callee)
{
    for (size_t side = 0; side < 2; side++) {
        for (size_t i = 0; i < arrlenu(c->sides[side]); i++) {
            if (regression_run_has_call(&c->sides[side][i], caller->key, callee->key))
                return true;
        }
    }
    return false;
}

enum direction { TO_CALLERS, TO_CALLEES };

static bool leads_to(const struct comparison *c, const struct method *from, const struct method *to,
                     enum direction direction)
{
    return direction == TO_CALLEES ? calls(c, from, to) : calls(c, to, from);
}

static bool is_next_to(const struct comparison *c, const struct method **chain,
                       const struct method *other, enum direction direction)
{
    for (size_t i = 0; i < arrlenu(chain); i++) {
        if (leads_to(c, chain[i], other, direction))
            return true;
    }
    return false;
}

/*
 * Inlining can be several calls deep, and the methods in between then have frames on one side only.
 * Returns the method, and all such methods that lead to it or away from it.
 */
static const struct method **inlined_chain(const struct comparison *c, const struct method *method,
                                           enum direction direction)
{
    const struct method **chain = NULL;
    const struct method **candidates = NULL;
    arrput(chain, method);
    for (const struct method *each = c->methods; each < c->methods + shlenu(c->methods); each++) {
        if ((is_only_in(each, 0) || is_only_in(each, 1)) &&
            each->total[0] + each->total[1] >= LEAST_MOVED_SHARE * c->totals[0])
            arrput(candidates, each);
    }
    for (size_t known = 0; known < arrlenu(chain); known++) {
        const struct method *end = chain[known];
        for (size_t i = arrlenu(candidates); i-- > 0;) {
            if (leads_to(c, end, candidates[i], direction)) {
                arrput(chain, candidates[i]);
                arrdelswap(candidates, i);
            }
        }
    }
    arrfree(candidates);
    return chain;
}

/*
 * Returns the methods that we check together with this one, so that weight that has only moved
 * among them does not count as growth. Inlining moves weight between a caller and its callee.
 * Renaming moves it from a method that has gone to a new one, and since we cannot tell which new
 * one, we include them all.
 */
static const struct method **partners_of(const struct comparison *c, const struct method *method,
                                         enum measure measure)
{
    const struct method **partners = NULL;
    const struct method **callers = inlined_chain(c, method, TO_CALLERS);
    const struct method **callees = measure == OWN ? inlined_chain(c, method, TO_CALLEES) : NULL;
    bool is_renamed = false;
    for (size_t i = 0; i < arrlenu(c->shrunken); i++) {
        const struct method *smaller = c->shrunken[i];
        bool has_gone = !c->has_same_code && is_only_in(method, 1) && is_only_in(smaller, 0);
        is_renamed |= has_gone;
        if (smaller != method && (has_gone || is_next_to(c, callers, smaller, TO_CALLERS) ||
                                  is_next_to(c, callees, smaller, TO_CALLEES)))
            arrput(partners, smaller);
    }
    for (size_t i = 0; is_renamed && i < shlenu(c->methods); i++) {
        if (&c->methods[i] != method && is_only_in(&c->methods[i], 1))
            arrput(partners, &c->methods[i]);
    }
    arrfree(callers);
    arrfree(callees);
    return partners;
}

static struct observations observe(const struct comparison *c, const struct method *method,
                                   enum measure measure)
{
    struct observations observed = {.is_applications = method && method->is_applications};
    if (method) {
        const double *weights = measure == OWN ? method->own : method->total;
        observed.is_own_code = method->self > (weights[0] + weights[1]) / 2;
    }
    const struct method **partners = method ? partners_of(c, method, measure) : NULL;
    for (size_t side = 0; side < 2; side++) {
        for (size_t i = 0; i < arrlenu(c->sides[side]); i++) {
            struct regression_run *run = &c->sides[side][i];
            struct estimate part = !method          ? run->total
                                   : measure == OWN ? regression_run_method(run, method->key).own
                                                    : regression_run_method(run, method->key).total;
            for (size_t n = 0; n < arrlenu(partners); n++) {
                struct estimate more = regression_run_method(run, partners[n]->key).own;
                part = (struct estimate){part.weight + more.weight, part.variance + more.variance};
            }
            arrput(observed.sides[side], ((struct observation){part, run}));
        }
    }
    arrfree(partners);
    return observed;
}

static uint64_t whole_number(double weight)
{
    return weight <= 0 ? 0 : weight < (double)INT64_MAX ? (uint64_t)llround(weight) : INT64_MAX;
}

static double nearness(const struct cell *row)
{
    return (double)row[CHANGE].number / ((double)row[NOISE].number + 1);
}

/*
 * Checks one method, or the total if `method` is NULL. Returns the row that it added if the check
 * fails, and otherwise NULL.
 */
static const struct cell *check_growth(struct comparison *c, const struct method *method,
                                       enum measure measure)
{
    static const char *const measures[] = {"own", "total", "everything"};
    const double *alone = !method ? c->totals : measure == OWN ? method->own : method->total;
    if (alone[1] <= alone[0] * (1 + c->limit) || alone[1] < REAL_SHARE * c->totals[1])
        return NULL;
    struct observations observed = observe(c, method, measure);
    double before = regression_mean(observed.sides[0]);
    double after = regression_mean(observed.sides[1]);
    struct expectation expected = regression_expect(&observed);
    arrfree(observed.sides[0]);
    arrfree(observed.sides[1]);
    /* The method's earlier weight, plus all that has moved to it from its partners. */
    double had = fmax(before - (after - alone[1]), 0);
    double limit = c->limit * had;
    /*
     * The thread pool often decides which caller a piece of work runs under. So a method's total
     * counts as grown only if this share of the growth also shows in the overall total.
     */
    double in_total = c->sides[1]->is_parallel ? 0.9 : 0.5;
    bool has_moved =
        after - before <= limit || (measure == TOTAL && !is_only_in(method, 1) &&
                                    c->totals[1] - c->totals[0] < (after - before) * in_total);
    double allowed = expected.weight + fmax(expected.noise, limit) - before;
    bool fails = !has_moved && after - before > allowed;
    struct cell *row = table_add(c->table, TEXTS(fails       ? "failed"
                                                 : has_moved ? "moved"
                                                             : "noise",
                                                 measures[measure], method ? method->key : ""));
    row[BEFORE].number = whole_number(has_moved ? alone[0] : had);
    row[AFTER].number = whole_number(alone[1]);
    row[CHANGE].number = row[AFTER].number - row[BEFORE].number;
    row[NOISE].number = has_moved ? NOT_KNOWN : whole_number(allowed);
    if (!fails && !has_moved && (!c->closest_call || nearness(row) > nearness(c->closest_call)))
        c->closest_call = row;
    return fails ? row : NULL;
}

static void add_growth(struct buffer *out, enum unit unit, uint64_t before, uint64_t after)
{
    buffer_add_format(out, "from %s to %s", format_weight(unit, before).text,
                      format_weight(unit, after).text);
    if (before)
        buffer_add_format(out, " (%+.0f%%)", 100 * ((double)after / (double)before - 1));
}

/*
 * Checks the number of compilations, which is the same in equal runs even though their time is not.
 * Returns whether the check failed.
 */
static bool check_compilations(const struct comparison *c, struct buffer *out)
{
    /* Timers and races make a few methods run in one run and not in the next. */
    const double least = 25;
    double counts[2] = {0};
    for (size_t side = 0; side < 2; side++) {
        for (size_t i = 0; i < arrlenu(c->sides[side]); i++)
            counts[side] += c->sides[side][i].first_compilations / (double)arrlenu(c->sides[side]);
    }
    if (counts[1] - counts[0] <= fmax(counts[0] * fmax(c->limit, 0.03), least))
        return false;
    buffer_add_text(out, "the methods that needed compiling grew ");
    add_growth(out, UNIT_COUNT, whole_number(counts[0]), whole_number(counts[1]));
    buffer_add_text(out, ", and ");
    return true;
}

/*
 * Checks every method. If one is to blame, it writes that method's name and growth to `out` and
 * returns true.
 */
static bool check_methods(struct comparison *c, bool total_failed, struct buffer *out)
{
    const struct method *grew_most = NULL;
    const struct cell *culprit = NULL;
    const struct cell *innermost = NULL;
    for (const struct method *method = c->methods; method < c->methods + shlenu(c->methods);
         method++) {
        const struct cell *own = check_growth(c, method, OWN);
        bool has_callees = method->own[0] < method->total[0] || method->own[1] < method->total[1];
        /*
         * A method that was only renamed has a total that looks new. We skip that, and check its
         * callees by themselves.
         */
        bool may_be_renamed = !c->has_same_code && is_only_in(method, 1);
        const struct cell *total = has_callees && !method->is_frameworks && !may_be_renamed
                                       ? check_growth(c, method, TOTAL)
                                       : NULL;
        culprit = own && (!culprit || own[CHANGE].number > culprit[CHANGE].number) ? own : culprit;
        if (total && (!innermost || total[AFTER].number < innermost[AFTER].number))
            innermost = total;
        if (!grew_most || method->own[1] - method->own[0] > grew_most->own[1] - grew_most->own[0])
            grew_most = method;
    }
    /*
     * If the overall total failed, then so did every caller up to Main, and naming one of those
     * would not help.
     */
    culprit = culprit || total_failed ? culprit : innermost;
    if (!culprit && !(total_failed && grew_most))
        return false;
    buffer_add_format(out, "%s grew ", culprit ? culprit[FRAME].text : grew_most->key);
    add_growth(out, c->sides[0]->unit,
               culprit ? culprit[BEFORE].number : whole_number(grew_most->own[0]),
               culprit ? culprit[AFTER].number : whole_number(grew_most->own[1]));
    buffer_add_text(out, ", and ");
    return true;
}

static void add_closest_call(const struct comparison *c, struct buffer *out)
{
    enum unit unit = c->sides[0]->unit;
    const struct cell *row = c->closest_call;
    buffer_add_format(out, ". %s grew by %s, but noise could explain up to %s. %s would tell",
                      *row[FRAME].text ? row[FRAME].text : "The total",
                      format_weight(unit, row[CHANGE].number).text,
                      format_weight(unit, row[NOISE].number).text,
                      arrlenu(c->sides[0]) + arrlenu(c->sides[1]) > 2
                          ? "More runs, or longer ones,"
                          : "Several runs a side, with --versus between them,");
}

struct verdict regression_check(struct regression_run *before, struct regression_run *after,
                                double limit, bool has_same_code)
{
    struct comparison c = {.sides = {before, after},
                           .limit = limit,
                           .has_same_code = has_same_code,
                           .table = table_new(&table_types[after->unit])};
    add_side(&c, 0);
    add_side(&c, 1);
    find_shrunken(&c);
    struct buffer causes = {0};
    bool failed = check_growth(&c, NULL, EVERYTHING);
    failed |= check_methods(&c, failed, &causes);
    failed |= check_compilations(&c, &causes);

    struct buffer text = {0};
    buffer_add_format(&text, "%s: %sthe total went ", failed ? "failed" : "passed",
                      buffer_text(&causes));
    add_growth(&text, after->unit, whole_number(c.totals[0]), whole_number(c.totals[1]));
    if (arrlenu(before) + arrlenu(after) > 2)
        buffer_add_format(&text, ", as means of %zu and %zu runs", arrlenu(before), arrlenu(after));
    buffer_add_format(&text, "; the limit is %g%%", 100 * limit);
    bool is_in_doubt = !failed && c.closest_call;
    if (is_in_doubt)
        add_closest_call(&c, &text);
    table_sort(c.table, CHANGE, true);
    buffer_free(&causes);
    arrfree(c.shrunken);
    shfree(c.methods);
    return (struct verdict){failed, is_in_doubt, buffer_take(&text), c.table};
}
