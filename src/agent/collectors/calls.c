/* Exact counts and times of the chosen methods' calls: by hooks at launch, and by probes after. */
#include "agent/collectors/collector.h"
#include "agent/events/event_aggregate.h"
#include "agent/probes/call_probes.h"
#include "agent/probes/call_tree.h"
#include "agent/probes/hooks.h"
#include "agent/probes/method_filter.h"
#include "agent/probes/refusals.h"
#include "agent/probes/traced_methods.h"
#include "agent/probes/unreached.h"
#include "agent/symbols/definitions.h"
#include "agent/symbols/stacks.h"
#include "call_hooks.h"
#include "machine.h"
#include "shared/base/clock.h"
#include "shared/format/settings.h"

#define REPORT_INTERVAL_NS NS_PER_S

static struct {
    uint32_t generation;
    double ticks_inside; /* what tracing a call adds to its own time, and to its caller's */
    double ticks_outside;
    uint64_t first_ticks;
    uint64_t first_time;
    uint64_t last_report;
    struct idmap code_by_name;
    struct buffer lower_bounds; /* see call_probes_start() */
} calls;

static uint64_t ticks_in_trial(uint32_t generation)
{
    for (const struct call_tree *tree = call_trees_first(); tree; tree = tree->next) {
        if (tree->generation == generation && tree->node_count > 1)
            return tree->nodes[1].ticks;
    }
    return 0;
}

/* The least of several tries, since whatever else happens only adds to it. */
static void measure_cost(uint32_t generation)
{
    enum { TRIES = 20, CALLS = 100 };
    const uint64_t cookie = call_cookie(generation, 1, CALL_WHOLE);
    uint64_t least = UINT64_MAX;
    for (int try = 0; try < TRIES; try++) {
        uint64_t inside_before = ticks_in_trial(generation);
        uint64_t start = machine_ticks();
        for (int i = 0; i < CALLS; i++) {
            if (probing_client->is_attached)
                call_probe_leave(call_probe_enter(cookie));
            else
                machine_call_hooks(cookie);
        }
        uint64_t ticks = machine_ticks() - start;
        if (ticks < least) {
            least = ticks;
            calls.ticks_inside = (double)(ticks_in_trial(generation) - inside_before) / CALLS;
            calls.ticks_outside = (double)ticks / CALLS - calls.ticks_inside;
        }
    }
}

static uint32_t code_of(uint32_t name)
{
    uint32_t code = (uint32_t)idmap_get(&calls.code_by_name, name + 1);
    if (!code) {
        struct buffer text = {0};
        if (name != NAME_TRUNCATED)
            traced_add_name(name, &text);
        code = definitions_add_name(name == NAME_TRUNCATED ? CODE_TRUNCATED : CODE_JIT,
                                    buffer_span(&text));
        idmap_put(&calls.code_by_name, name + 1, code);
        buffer_free(&text);
    }
    return code;
}

static void report_tree(struct call_tree *tree, double ns_per_tick, uint64_t now)
{
    /* The call that is running has had the time since the last switch as well. */
    uint32_t current = tree->state == TREE_IN_USE ? tree->current : 0;
    for (uint32_t i = 1, count = tree->node_count; i < count; i++) {
        struct call_node *node = &tree->nodes[i];
        if (!node->reported.node)
            node->reported.node =
                stacks_add_node(tree->nodes[node->parent].reported.node, code_of(node->name));
        double ticks = (double)node->ticks - (double)node->switches * calls.ticks_outside -
                       (double)node->calls * (calls.ticks_inside - calls.ticks_outside);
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
            aggregate_encode_at(client_bit(probing_client), &aggregate, node->reported.node);
        node->reported.calls += aggregate.count;
        node->reported.time += aggregate.amount;
    }
}

static double ns_per_tick(void)
{
    return (double)(now_ns() - calls.first_time) / (double)(machine_ticks() - calls.first_ticks);
}

/* With each report, so that any part of a series says so. */
static void report_lower_bounds(void)
{
    struct event_aggregate aggregate = {.key = {.kind = AGGREGATE_CALLS, .detail = true},
                                        .time = now_ns()};
    for (struct cursor c = cursor_over(buffer_span(&calls.lower_bounds)); cursor_more(&c);)
        aggregate_encode_at(client_bit(probing_client), &aggregate,
                            stacks_add_node(0, code_of(cursor_u32(&c))));
}

/* A thread's name is known only for a moment after its end, so its tree cannot wait. */
static void report(bool all)
{
    uint64_t now = now_ns();
    double scale = ns_per_tick();
    for (struct call_tree *tree = call_trees_first(); tree; tree = tree->next) {
        bool orphaned = tree->state == TREE_ORPHANED;
        if ((all || orphaned) && tree->generation == calls.generation)
            report_tree(tree, scale, now);
        if (orphaned)
            call_tree_recycle(tree);
    }
    if (all)
        report_lower_bounds();
    event_queue_lost += call_trees_take_lost();
    calls.last_report = all ? now : calls.last_report;
}

static void flush(struct client *client)
{
    (void)client;
    if (calls.generation)
        report(now_ns() - calls.last_report >= REPORT_INTERVAL_NS);
    refusals_write(false);
}

static void stop_tracing(struct client *client)
{
    if (probing_client != client)
        return;
    if (probing_client->is_attached)
        rejit_stop();
    else
        hooks_stop();
}

static void end_part(struct client *client)
{
    (void)client;
    report(true);
    uint64_t picoseconds =
        (uint64_t)(1000 * (calls.ticks_inside + calls.ticks_outside) * ns_per_tick());
    aggregate_encode_at(client_bit(probing_client),
                        &(struct event_aggregate){
                            .key = {.kind = AGGREGATE_CALL_COST, .detail = (uint32_t)picoseconds},
                            .time = now_ns()},
                        0);
}

static void finish(struct client *client)
{
    (void)client;
    end_part(client);
    calls.generation = 0;
    refusals_write(true);
    method_filter_note_unmatched("");
}

static const char *start(struct client *client, struct span value)
{
    if (probing_client)
        return "No probe is in: another client is probing the process.";
    probing_client = client;
    calls.first_time = calls.last_report = now_ns();
    calls.first_ticks = machine_ticks();
    uint32_t trial = call_trees_start();
    if (trial)
        measure_cost(trial);
    calls.generation = call_trees_start();
    struct buffer patterns = {0};
    settings_bytes(value, &patterns);
    bool ready =
        calls.generation && !patterns.failed && method_filter_start(buffer_span(&patterns));
    traced_start(calls.generation);
    buffer_free(&patterns);
    if (!ready)
        return "Calls are not traced: the process is out of memory.";
    return probing_client->is_attached ? call_probes_start(&calls.lower_bounds) : hooks_start();
}

static void hold(struct client *client, struct definition_table *definitions)
{
    (void)client;
    for (const struct call_tree *tree = call_trees_first(); tree; tree = tree->next) {
        uint32_t count = tree->generation == calls.generation ? tree->node_count : 0;
        for (uint32_t i = 1; i < count; i++)
            definition_table_hold(definitions, DEFINITION_NODE, tree->nodes[i].reported.node);
    }
}

static void release(struct client *client)
{
    if (probing_client != client)
        return;
    probing_client = NULL;
    call_trees_stop();
    method_filter_stop();
    traced_stop();
    refusals_clear();
    idmap_free(&calls.code_by_name);
    buffer_free(&calls.lower_bounds);
    memset(&calls, 0, sizeof(calls));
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
    .events_for = events_for,
    .add_callbacks = hooks_wrap,
    .start = start,
    .stop = stop_tracing,
    .finish = finish,
    .flush = flush,
    .release = release,
    .end_part = end_part,
    .hold = hold,
};
