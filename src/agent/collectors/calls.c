/* Counts and times every call of the selected methods, with hooks at launch or with probes. */
#include "agent/collectors/collector.h"
#include "agent/events/event_aggregate.h"
#include "agent/probes/call_probes.h"
#include "agent/probes/call_tree.h"
#include "agent/probes/hooks.h"
#include "agent/probes/unreached.h"
#include "agent/symbols/definitions.h"
#include "agent/symbols/stacks.h"
#include "call_hooks.h"
#include "machine.h"
#include "shared/base/clock.h"
#include "shared/format/settings.h"

#define REPORT_INTERVAL_NS NS_PER_S

/* The state of one client's --calls. */
static struct tracer {
    struct traced_methods traced;
    struct prober prober;
    bool has_finished;
    double ticks_inside; /* what tracing a call adds to its own time, and to its caller's */
    double ticks_outside;
    uint64_t first_ticks;
    uint64_t first_time;
    uint64_t last_report;
    struct idmap code_by_name;
    struct buffer lower_bounds; /* see call_probes_start() */
} tracers[MAX_CLIENTS];

static uint64_t ticks_in_trial(uint32_t generation)
{
    for (const struct call_tree *tree = call_trees_first(generation); tree; tree = tree->next) {
        if (tree->generation == generation && tree->node_count > 1)
            return tree->nodes[1].ticks;
    }
    return 0;
}

/* Takes the fastest of several tries, since interruptions can only make a try slower. */
static void measure_cost(const struct client *client, uint32_t generation)
{
    struct tracer *tracer = &tracers[client->index];
    enum { TRIES = 20, CALLS = 100 };
    const uint64_t cookie = call_cookie(generation, 1, CALL_WHOLE);
    uint64_t least = UINT64_MAX;
    for (int try = 0; try < TRIES; try++) {
        uint64_t inside_before = ticks_in_trial(generation);
        uint64_t start = machine_ticks();
        for (int i = 0; i < CALLS; i++) {
            if (client->is_attached)
                call_probe_leave(call_probe_enter(cookie));
            else
                machine_call_hooks(cookie);
        }
        uint64_t ticks = machine_ticks() - start;
        if (ticks < least) {
            least = ticks;
            tracer->ticks_inside = (double)(ticks_in_trial(generation) - inside_before) / CALLS;
            tracer->ticks_outside = (double)ticks / CALLS - tracer->ticks_inside;
        }
    }
}

static enum code_kind kind_of(uint32_t name)
{
    return name == NAME_TRUNCATED     ? CODE_TRUNCATED
           : name == NAME_ASYNC_BEGIN ? CODE_ASYNC_BEGIN
           : name == NAME_ASYNC_END   ? CODE_ASYNC_END
                                      : CODE_JIT;
}

static uint32_t code_of(struct tracer *tracer, uint32_t name)
{
    uint32_t code = (uint32_t)idmap_get(&tracer->code_by_name, name + 1);
    if (!code) {
        struct buffer text = {0};
        if (kind_of(name) == CODE_JIT)
            traced_methods_add_name(&tracer->traced, name, &text);
        code = definitions_add_name(kind_of(name), buffer_span(&text));
        idmap_put(&tracer->code_by_name, name + 1, code);
        buffer_free(&text);
    }
    return code;
}

static void report_tree(struct client *client, struct call_tree *tree, double ns_per_tick,
                        uint64_t now)
{
    struct tracer *tracer = &tracers[client->index];
    /* The call that is running now also gets the time since the last switch. */
    uint32_t current = tree->state == TREE_IN_USE ? tree->current : 0;
    for (uint32_t i = 1, count = tree->node_count; i < count; i++) {
        struct call_node *node = &tree->nodes[i];
        if (!node->reported.node)
            node->reported.node = stacks_add_node(tree->nodes[node->parent].reported.node,
                                                  code_of(tracer, node->name));
        double ticks = (double)node->ticks - (double)node->switches * tracer->ticks_outside -
                       (double)node->calls * (tracer->ticks_inside - tracer->ticks_outside);
        if (i == current) {
            uint64_t last_switch = tree->last_switch;
            uint64_t ticks_now = machine_ticks();
            ticks += tree->current == i && ticks_now > last_switch
                         ? (double)(ticks_now - last_switch)
                         : 0;
        }
        uint64_t time = ticks > 0 ? (uint64_t)(ticks * ns_per_tick) : 0;
        struct event_aggregate aggregate = {
            .key = {.kind = AGGREGATE_CALLS, .thread = tree->tid},
            .time = now,
            .count = node->calls - node->reported.calls,
            .amount = time > node->reported.time ? time - node->reported.time : 0,
        };
        if (aggregate.count || aggregate.amount)
            aggregate_encode_at(client_bit(client), &aggregate, node->reported.node);
        node->reported.calls += aggregate.count;
        node->reported.time += aggregate.amount;
    }
}

static double ns_per_tick(const struct tracer *tracer)
{
    return (double)(now_ns() - tracer->first_time) /
           (double)(machine_ticks() - tracer->first_ticks);
}

/* Each report repeats these, so that every file of a series has them. */
static void report_lower_bounds(struct client *client)
{
    struct tracer *tracer = &tracers[client->index];
    struct event_aggregate aggregate = {.key = {.kind = AGGREGATE_CALLS, .detail = true},
                                        .time = now_ns()};
    for (struct cursor c = cursor_over(buffer_span(&tracer->lower_bounds)); cursor_more(&c);)
        aggregate_encode_at(client_bit(client), &aggregate,
                            stacks_add_node(0, code_of(tracer, cursor_u32(&c))));
}

static void report_lost(struct client *client, uint64_t calls)
{
    if (calls)
        record_write_fields(&client->out, RECORD_EVENTS_LOST, &(struct number_record){calls});
}

/* The tree of a thread that has ended is always reported, before the thread's name is forgotten. */
static void report(struct client *client, bool all)
{
    struct tracer *tracer = &tracers[client->index];
    uint32_t generation = tracer->traced.generation;
    uint64_t now = now_ns();
    double scale = ns_per_tick(tracer);
    for (struct call_tree *tree = call_trees_first(generation); tree; tree = tree->next) {
        bool orphaned = tree->state == TREE_ORPHANED;
        if ((all || orphaned) && tree->generation == generation)
            report_tree(client, tree, scale, now);
        if (orphaned)
            call_tree_recycle(generation, tree);
    }
    if (all)
        report_lower_bounds(client);
    report_lost(client, call_trees_take_lost(generation));
    tracer->last_report = all ? now : tracer->last_report;
}

static void flush(struct client *client)
{
    struct tracer *tracer = &tracers[client->index];
    if (!tracer->has_finished)
        report(client, now_ns() - tracer->last_report >= REPORT_INTERVAL_NS);
    refusals_write(&tracer->traced.refusals, client, false);
}

static void stop(struct client *client)
{
    uint32_t generation = tracers[client->index].traced.generation;
    if (generation)
        call_trees_set_methods(generation, NULL);
    if (client->is_attached)
        rejit_stop(&tracers[client->index].prober, client);
    else
        hooks_stop();
}

static void end_part(struct client *client)
{
    const struct tracer *tracer = &tracers[client->index];
    report(client, true);
    uint64_t picoseconds =
        (uint64_t)(1000 * (tracer->ticks_inside + tracer->ticks_outside) * ns_per_tick(tracer));
    struct event_aggregate cost = {
        .key = {.kind = AGGREGATE_CALL_COST, .detail = (uint32_t)picoseconds}, .time = now_ns()};
    aggregate_encode_at(client_bit(client), &cost, 0);
}

static void finish(struct client *client)
{
    struct tracer *tracer = &tracers[client->index];
    end_part(client);
    tracer->has_finished = true;
    refusals_write(&tracer->traced.refusals, client, true);
    method_filter_note_unmatched(&tracer->traced.filter, client, "");
}

static const char *start(struct client *client, struct span value)
{
    struct tracer *tracer = &tracers[client->index];
    tracer->first_time = tracer->last_report = now_ns();
    tracer->first_ticks = machine_ticks();
    uint32_t trial = call_trees_start();
    if (trial) {
        measure_cost(client, trial);
        call_trees_stop(trial);
    }
    uint32_t generation = call_trees_start();
    struct buffer patterns = {0};
    settings_bytes(value, &patterns);
    bool ready = traced_methods_start(&tracer->traced, buffer_span(&patterns), generation) &&
                 generation && !patterns.failed;
    buffer_free(&patterns);
    if (!ready)
        return "Calls are not traced: the process is out of memory.";
    call_trees_set_methods(generation, &tracer->traced);
    return client->is_attached
               ? call_probes_start(&tracer->prober, &tracer->traced, client, &tracer->lower_bounds)
               : hooks_start(&tracer->traced);
}

static void hold(struct client *client, struct definition_table *definitions)
{
    uint32_t generation = tracers[client->index].traced.generation;
    for (const struct call_tree *tree = call_trees_first(generation); tree; tree = tree->next) {
        uint32_t count = tree->generation == generation ? tree->node_count : 0;
        for (uint32_t i = 1; i < count; i++)
            definition_table_hold(definitions, DEFINITION_NODE, tree->nodes[i].reported.node);
    }
}

static void release(struct client *client)
{
    struct tracer *tracer = &tracers[client->index];
    if (tracer->traced.generation)
        call_trees_stop(tracer->traced.generation);
    traced_methods_free(&tracer->traced);
    idmap_free(&tracer->code_by_name);
    buffer_free(&tracer->lower_bounds);
    memset(tracer, 0, sizeof(*tracer));
}

static struct event_mask events_for(const struct client *client, struct span value)
{
    (void)value;
    return (struct event_mask){.low = client->is_attached ? COR_PRF_ENABLE_REJIT | UNREACHED_EVENTS
                                                          : COR_PRF_MONITOR_ENTERLEAVE |
                                                                COR_PRF_MONITOR_EXCEPTIONS};
}

const struct collector calls_collector = {
    .uses_events = true,
    .measures_time = true,
    .add_callbacks = hooks_wrap,
    .events_for = events_for,
    .start = start,
    .stop = stop,
    .finish = finish,
    .flush = flush,
    .release = release,
    .end_part = end_part,
    .hold = hold,
};
