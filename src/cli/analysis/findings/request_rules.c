/* Rules about why requests are slow. They read the tables of the requests view. */
#include "cli/analysis/findings/rules.h"
#include "shared/base/clock.h"

enum { MOST_OF_A_RULE = 3, LONGEST_QUOTE = 200, ENOUGH_SAMPLES = 40 };

/* A route that is faster than this is not worth a finding about its time. */
#define SLOW_NS (20 * NS_PER_MS)

/* A tail that takes less in all has too few samples, and is mostly some other process's doing. */
#define LEAST_TAIL_NS (250 * NS_PER_MS)

/* A row of one of the view's tables. Its cells are unknown if `table` has no such row. */
struct row {
    const struct table *table;
    size_t index;
};

static uint64_t number_in(struct row row, const char *key)
{
    return table_cell(row.table, row.index, key)->number;
}

static const char *text_in(struct row row, const char *key)
{
    return table_cell(row.table, row.index, key)->text;
}

static bool exists(struct row row)
{
    return row.index < arrlenu(row.table->rows);
}

static bool is_of_kind(struct row row, const char *kind)
{
    return strcmp(text_in(row, "kind"), kind) == 0;
}

/* Returns the route's first row from this one on. The tables have their heaviest rows first. */
static struct row next_of_route(struct row row, struct row route)
{
    while (exists(row) && strcmp(text_in(row, "route"), text_in(route, "route")) != 0)
        row.index++;
    return row;
}

#define FOR_EACH_OF_ROUTE(each, view, key, route)                                        \
    for (struct row each = next_of_route((struct row){view_table(view, key), 0}, route); \
         exists(each);                                                                   \
         (each) = next_of_route((struct row){(each).table, (each).index + 1}, route))

/* The route's time in causes of one kind, and the heaviest of those. */
struct kind_time {
    uint64_t time;
    struct row heaviest;
};

static struct kind_time time_in_kind(const struct view *view, struct row route, const char *kind)
{
    struct kind_time found = {0, {view_table(view, "causes"), SIZE_MAX}};
    FOR_EACH_OF_ROUTE (cause, view, "causes", route) {
        if (!is_of_kind(cause, kind))
            continue;
        found.heaviest = found.time ? found.heaviest : cause;
        found.time += number_in(cause, "time_ns");
    }
    return found;
}

static bool is_at_least(uint64_t part, uint64_t whole, unsigned percent)
{
    return part && (double)part * 100 >= (double)whole * percent;
}

static bool is_slow(struct row route)
{
    return number_in(route, "p99_ns") != NOT_KNOWN && number_in(route, "p99_ns") >= SLOW_NS &&
           number_in(route, "samples") >= ENOUGH_SAMPLES;
}

static void add_cut(struct buffer *out, const char *text)
{
    size_t start = out->size;
    buffer_add_text(out, text);
    text_shorten(out, start, LONGEST_QUOTE);
}

/* A statement is long and has no full stop, so it comes last. */
static void add_cause(struct buffer *out, struct row cause)
{
    bool is_statement = is_of_kind(cause, "sql") && *text_in(cause, "call");
    add_cut(out, is_statement ? "in one SQL statement" : text_in(cause, "what"));
    add_if_known(out, *text_in(cause, "call") ? ", from " : ", in ", text_in(cause, "site"));
    buffer_add_text(out, is_statement ? ": " : ".");
    add_cut(out, is_statement ? text_in(cause, "call") : "");
}

struct finding_text {
    const char *rule;
    struct row cause;
    struct buffer text;
};

typedef void route_rule(const struct view *view, struct row route, struct finding_text *out);

static void find_hang(const struct view *view, struct row route, struct finding_text *out)
{
    uint64_t usual = number_in(route, "p50_ns");
    bool has_usual = !table_cell(route.table, route.index, "p50_ns")->is_lower_bound;
    FOR_EACH_OF_ROUTE (oldest, view, "requests", route) {
        uint64_t age = number_in(oldest, "duration_ns");
        if (strcmp(text_in(oldest, "outcome"), "open") != 0 || age < 2 * NS_PER_S ||
            (has_usual && age / 10 < usual))
            return;
        out->rule = "open_request";
        buffer_add_format(&out->text, "%s has a request that was still open at the end, after %s%s",
                          text_in(route, "route"),
                          strchr(text_in(oldest, "started"), ':') ? "" : "at least ",
                          format_duration(age).text);
        if (number_in(route, "open") > 1)
            buffer_add_format(&out->text, " (%s were open)",
                              format_count(number_in(route, "open")).text);
        buffer_add_text(&out->text, *text_in(oldest, "what") ? ". It was mostly " : ".");
        FOR_EACH_OF_ROUTE (cause, view, "causes", route) {
            if (!out->cause.table && strcmp(text_in(cause, "what"), text_in(oldest, "what")) == 0 &&
                strcmp(text_in(cause, "site"), text_in(oldest, "site")) == 0)
                out->cause = cause;
        }
        add_cause(&out->text, out->cause.table ? out->cause : oldest);
        return;
    }
}

static void find_tail(const struct view *view, struct row route, struct finding_text *out)
{
    uint64_t count = number_in(route, "slow_count");
    struct row cause = next_of_route((struct row){view_table(view, "slow"), 0}, route);
    uint64_t each = number_in(cause, "slow_total_ns");
    /* One slow request is mostly the first, which waited for the compiler. */
    if (!exists(cause) || count < number_in(route, "open") + 2 || each < SLOW_NS ||
        each * count < LEAST_TAIL_NS ||
        !is_at_least(each * count, number_in(route, "weight"), 10) ||
        !is_at_least(number_in(cause, "slow_each_ns"), each, 25))
        return;
    bool is_in_p99 = number_in(route, "p99_ns") >= number_in(route, "slow_from_ns");
    out->rule = is_of_kind(cause, "gc") ? "slow_tail_by_pauses" : "slow_tail";
    out->cause = cause;
    buffer_add_format(
        &out->text,
        "%s is slow now and then: p50 %s, %s %s. In its %s slowest requests, %s of the time was ",
        text_in(route, "route"), format_duration(number_in(route, "p50_ns")).text,
        is_in_p99 ? "p99" : "longest",
        format_duration(number_in(route, is_in_p99 ? "p99_ns" : "max_ns")).text,
        format_count(count).text, format_whole_share(number_in(cause, "slow_each_ns"), each).text);
    add_cause(&out->text, cause);
    if (is_of_kind(cause, "gc"))
        buffer_add_text(&out->text,
                        " Record with --gc --alloc to see what causes the collections.");
}

static void find_repeated_call(const struct view *view, struct row route, struct finding_text *out)
{
    enum { MANY = 10 };
    FOR_EACH_OF_ROUTE (call, view, "calls", route) {
        uint64_t requests = number_in(call, "requests");
        if (!requests || requests == NOT_KNOWN || number_in(call, "calls") / requests < MANY ||
            text_in(call, "call")[0] == '[')
            continue;
        bool is_sql = is_of_kind(call, "sql");
        out->rule = "n_plus_one";
        out->cause = call;
        buffer_add_format(&out->text, "%s %s %s times a request", text_in(route, "route"),
                          is_sql ? "runs one statement" : "makes one HTTP call",
                          format_count((number_in(call, "calls") + requests / 2) / requests).text);
        add_if_known(&out->text, ", from ", text_in(call, "site"));
        buffer_add_text(&out->text, ": ");
        add_cut(&out->text, text_in(call, "call"));
        return;
    }
}

/* Returns false, and adds nothing, if the kind takes less than a fifth of the route's time. */
static bool add_kind(const struct view *view, struct row route, const char *kind, const char *words,
                     struct finding_text *out)
{
    struct kind_time found = time_in_kind(view, route, kind);
    if (!is_slow(route) || !is_at_least(found.time, number_in(route, "weight"), 20))
        return false;
    out->cause = found.heaviest;
    buffer_add_format(&out->text, "%s spends %s of its time %s", text_in(route, "route"),
                      format_whole_share(found.time, number_in(route, "weight")).text, words);
    add_if_known(&out->text, ", in ", text_in(found.heaviest, "site"));
    buffer_add_text(&out->text, ". ");
    return true;
}

static void find_sync_over_async(const struct view *view, struct row route,
                                 struct finding_text *out)
{
    if (!add_kind(view, route, "blocked_on_task", "blocking a thread on a task", out))
        return;
    out->rule = "sync_over_async";
    buffer_add_text(&out->text, "Await the task, in place of Result or Wait().");
}

static void find_exhausted_pool(const struct view *view, struct row route, struct finding_text *out)
{
    const char *remedy = NULL;
    if (add_kind(view, route, "sql_pool", "waiting for a pooled database connection", out))
        remedy =
            "The pool is exhausted: hold connections for less time, or raise its maximum size.";
    else if (add_kind(view, route, "http_pool", "waiting for an HTTP connection", out))
        remedy = "Either MaxConnectionsPerServer is too low, or connections are not being reused.";
    out->rule = remedy ? "connection_pool" : NULL;
    buffer_add_text(&out->text, remedy ? remedy : "");
}

static void find_sequential_awaits(const struct view *view, struct row route,
                                   struct finding_text *out)
{
    enum { MOST_NAMED = 4 };
    uint64_t weight = number_in(route, "weight");
    uint64_t sum = 0;
    size_t count = 0;
    struct buffer list = {0};
    FOR_EACH_OF_ROUTE (cause, view, "causes", route) {
        uint64_t time = number_in(cause, "time_ns");
        if (!(is_of_kind(cause, "sql") || is_of_kind(cause, "http")) ||
            !is_at_least(time, weight, 10) || is_at_least(time, weight, 65) ||
            number_in(cause, "parallel_ns") > time / 10 || !*text_in(cause, "site") ||
            count == MOST_NAMED)
            continue;
        out->cause = count++ ? out->cause : cause;
        sum += time;
        buffer_add_format(&list, "%s%s in %s", list.size ? ", " : "",
                          format_duration(number_in(cause, "each_ns")).text,
                          text_in(cause, "site"));
    }
    uint64_t median = number_in(route, "p50_ns");
    if (count >= 2 && is_at_least(sum, weight, 70) && median != NOT_KNOWN && median >= SLOW_NS &&
        is_slow(route) && number_in(route, "slow_count") * 10 < number_in(route, "count")) {
        out->rule = "sequential_awaits";
        buffer_add_format(
            &out->text,
            "%s awaits %zu calls one after another, for %s of its time: %s. If they do not depend "
            "on each other, start them together and await Task.WhenAll.",
            text_in(route, "route"), count, format_whole_share(sum, weight).text,
            buffer_text(&list));
    }
    buffer_free(&list);
}

static void find_main_cause(const struct view *view, struct row route, struct finding_text *out)
{
    struct row cause = next_of_route((struct row){view_table(view, "causes"), 0}, route);
    uint64_t median = number_in(route, "p50_ns");
    uint64_t time = number_in(cause, "time_ns");
    bool has_requests = median != NOT_KNOWN;
    if (!exists(cause) || (has_requests ? median < 100 * NS_PER_MS : time < NS_PER_S) ||
        number_in(route, "open") == number_in(route, "count") ||
        !is_at_least(time, number_in(route, "weight"), 50) || is_of_kind(cause, "not_seen"))
        return;
    out->rule = "slow_route";
    out->cause = cause;
    if (has_requests)
        buffer_add_format(&out->text, "%s usually takes %s, and %s of its time is ",
                          text_in(route, "route"), format_duration(median).text,
                          format_whole_share(time, number_in(route, "weight")).text);
    else
        buffer_add_format(&out->text, "The program's async calls spend %s of %s ",
                          format_duration(time).text,
                          format_duration(number_in(route, "weight")).text);
    add_cause(&out->text, cause);
}

static bool has_finding(const struct evidence *evidence, struct row route)
{
    for (size_t i = 0; i < arrlenu(evidence->findings); i++) {
        if (strcmp(evidence->findings[i].route, text_in(route, "route")) == 0)
            return true;
    }
    return false;
}

static void apply(struct evidence *evidence, const struct view *view, route_rule *rule)
{
    size_t found = 0;
    for (struct row route = {view->routes, 0}; exists(route) && found < MOST_OF_A_RULE;
         route.index++) {
        struct finding_text out = {0};
        if (rule != find_main_cause || !has_finding(evidence, route))
            rule(view, route, &out);
        if (out.rule)
            evidence_report(
                evidence,
                (struct finding){out.rule, view->name,
                                 out.cause.table ? (char *)text_in(out.cause, "method") : NULL,
                                 buffer_take(&out.text), (char *)text_in(route, "route")});
        found += out.rule != NULL;
        buffer_free(&out.text);
    }
}

/* The routes that starve are seldom those that hold the threads, so this looks at all together. */
static void find_starvation(struct evidence *evidence, const struct view *view)
{
    struct row victim = {view->routes, 0};
    for (; exists(victim); victim.index++) {
        uint64_t queued = number_in(victim, "queued_ns");
        if (is_slow(victim) && queued != NOT_KNOWN &&
            is_at_least(queued, number_in(victim, "weight"), 20))
            break;
    }
    if (!exists(victim))
        return;
    struct row holder = {view_table(view, "causes"), 0};
    while (exists(holder) &&
           !span_starts_with(span_of_string(text_in(holder, "kind")), "blocked") &&
           !is_of_kind(holder, "running"))
        holder.index++;
    struct buffer text = {0};
    buffer_add_format(
        &text, "The thread pool is starved: %s spends %s of its time queued for a thread.",
        text_in(victim, "route"),
        format_whole_share(number_in(victim, "queued_ns"), number_in(victim, "weight")).text);
    if (exists(holder)) {
        buffer_add_format(&text, " The threads are mostly with %s, ", text_in(holder, "route"));
        add_cause(&text, holder);
    }
    evidence_report(
        evidence, (struct finding){"pool_starvation", view->name, (char *)text_in(holder, "method"),
                                   buffer_take(&text), (char *)text_in(victim, "route")});
}

void find_slow_requests(struct evidence *evidence)
{
    static route_rule *const rules[] = {find_hang,           find_tail,
                                        find_repeated_call,  find_sync_over_async,
                                        find_exhausted_pool, find_sequential_awaits};
    const struct view *view = evidence_view(evidence, &requests_view);
    if (!view)
        return;
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        apply(evidence, view, rules[i]);
    find_starvation(evidence, view);
    apply(evidence, view, find_main_cause);
}
