#include "agent/requests/found_roots.h"

#include "agent/async/async_context.h"
#include "agent/async/chain.h"
#include "agent/async/request_key.h"
#include "agent/core/modules.h"
#include "agent/requests/awaited.h"
#include "agent/requests/heap_search.h"
#include "agent/requests/lifetimes.h"
#include "agent/requests/request_fields.h"
#include "agent/requests/request_notes.h"
#include "agent/requests/task_links.h"
#include "shared/base/clock.h"
#include "shared/image/members.h"

#define SLICE_NS (2 * NS_PER_MS)
#define HURRIED_COST_NS (500 * NS_PER_MS)
#define SHORTEST_REST_NS (50 * NS_PER_MS)

/* After each slice we rest this many times as long as it took. */
enum { REST_AT_FIRST = 1, REST_WITHOUT_REQUESTS = 10, USUAL_REST = 100 };

enum { MAX_ROOTS = 2 * MAX_OPEN_REQUESTS, MAX_OUTERMOST = 1024, MAX_STEPS = 512, MAX_NEAR = 32 };

static struct {
    struct search_plan plan;
    struct idmap roots; /* by the high half of a key, which a connection's requests share */
    struct buffer outermost;
    bool is_wanted;
    bool is_midway;
    bool has_searched;
    bool has_server;
    bool has_activities;
    uint64_t cost;
    uint64_t due;
    uint64_t pass_start;
    uint64_t pass_interval;
    unsigned near_searches_left;
    unsigned near_visits;
    struct frame frames[MAX_ASYNC_CALLERS];
} found;

void found_roots_start(struct search_plan plan)
{
    found.plan = plan;
    found.is_wanted = true;
    found.pass_start = now_ns();
}

void found_roots_stop(void)
{
    idmap_free(&found.roots);
    buffer_free(&found.outermost);
    memset(&found, 0, offsetof(__typeof__(found), frames));
}

static void remember(uint64_t key, ObjectID task)
{
    if (found.roots.count >= MAX_ROOTS)
        idmap_free(&found.roots);
    idmap_put(&found.roots, (key >> 32) + 1, task);
}

static void adopt(struct open_request entry, struct trace_ids ids)
{
    struct request_notes *notes = request_notes_get(entry.key);
    if (!notes || !open_requests_add(&entry))
        return;
    notes->is_adopted = true;
    notes->route = entry.route;
    notes->ids = ids;
}

void found_roots_adopt(struct heap_reader *reader, ObjectID request, uint64_t key)
{
    if (!key || open_requests_find(key) || request_key_of(reader, request) != key ||
        !request_is_open(reader, request))
        return;
    struct open_request entry = earlier_request(key, request_start_time(reader, request, now_ns()));
    struct trace_ids ids = request_ids(reader, request);
    entry.route = request_route(reader, request, false);
    entry.span = ids.span;
    has_seen_requests = true;
    adopt(entry, ids);
}

static void adopt_activity(struct heap_reader *reader, ObjectID activity, uint64_t key)
{
    if (!found.plan.adopts_activities || open_requests_find(key) ||
        field_word(reader, activity, FIELD_DURATION))
        return;
    struct open_request entry =
        earlier_request(key, activity_start_time(reader, activity, now_ns()));
    struct trace_ids ids = {0};
    activity_read_ids(reader, activity, activity, &ids);
    entry.route = activity_route(reader, activity);
    entry.flags |= OPEN_IS_ACTIVITY;
    has_seen_activities = true;
    adopt(entry, ids);
}

/* A box has the context of its last await. Each runtime-async method has its own. */
static ObjectID context_of(struct heap_reader *reader, ObjectID task)
{
    enum { CONTINUATIONS_SEARCHED = 4 };
    ObjectID state = field_word(reader, task, FIELD_TASK_STATE);
    for (int i = 0; i < CONTINUATIONS_SEARCHED && field_address(reader, state, FIELD_RESUME_INFO);
         i++) {
        struct words words = words_of(reader, state);
        for (uintptr_t at = words.first; at < words.end; at += sizeof(at)) {
            if (field_address(reader, heap_peek(reader, at), FIELD_LOCAL_VALUES))
                return heap_peek(reader, at);
        }
        state = field_word(reader, state, FIELD_NEXT_CONTINUATION);
    }
    return state;
}

static ObjectID root_activity_of(struct heap_reader *reader, ObjectID task)
{
    ObjectID root =
        activity_root_of(reader, async_locals_in(reader, context_of(reader, task)).activity);
    return activity_is_root(reader, root) ? root : 0;
}

/* What one task is, and the next async method that awaits it. */
struct rung {
    ObjectID request; /* if the task is the one with which Kestrel serves a connection */
    ObjectID awaiter;
};

static struct rung look_up_from(struct heap_reader *reader, ObjectID task)
{
    enum { STEPS_TO_AWAITER = 16 };
    struct chain chain = {.reader = reader, .callers = found.frames};
    ObjectID next = chain_pass(&chain, task);
    struct rung rung = {.request = chain.request};
    for (int step = 0; next && !rung.request && step < STEPS_TO_AWAITER; step++) {
        if (heap_search_is_pending(reader, next))
            return (struct rung){.awaiter = next};
        next = chain_pass(&chain, next);
    }
    return rung;
}

static bool follows_outermost(void)
{
    return found.plan.follows_outermost && !found.has_server && !has_seen_requests &&
           !has_seen_activities;
}

static void add_outermost(ObjectID task)
{
    struct outermost_call *calls;
    size_t count = found_outermost_calls(&calls);
    for (size_t i = 0; i < count; i++) {
        if (calls[i].task == task)
            return;
    }
    struct outermost_call call = {task, found.pass_interval / 2};
    if (count < MAX_OUTERMOST)
        buffer_add(&found.outermost, &call, sizeof(call));
}

static void note_if_root(struct heap_reader *reader, ObjectID task, struct rung rung)
{
    uint64_t key = request_key_of(reader, rung.request);
    if (key) {
        remember(key, task);
        found_roots_adopt(reader, rung.request, key);
        return;
    }
    ObjectID activity = root_activity_of(reader, task);
    if (activity && (!rung.awaiter || root_activity_of(reader, rung.awaiter) != activity)) {
        key = activity_span_of(reader, activity);
        adopt_activity(reader, activity, key);
        if (open_requests_find(key))
            remember(key, task);
    }
}

static void visit_anywhere(struct heap_reader *reader, ObjectID task)
{
    struct rung rung = look_up_from(reader, task);
    task_links_add_found(reader, task);
    note_if_root(reader, task, rung);
    if (!rung.awaiter && follows_outermost())
        add_outermost(task);
}

static void visit_near(struct heap_reader *reader, ObjectID task)
{
    for (int step = 0; task && step < MAX_STEPS && found.near_visits < MAX_NEAR; step++) {
        struct rung rung = look_up_from(reader, task);
        note_if_root(reader, task, rung);
        task = rung.awaiter;
    }
    found.near_visits++;
}

static bool is_root_of(struct heap_reader *reader, ObjectID task,
                       const struct open_request *request)
{
    if (!task || !heap_search_is_pending(reader, task))
        return false;
    /* A running task of runtime-async methods has nothing to tell by. */
    if (field_address(reader, task, FIELD_FIRST_CONTINUATION) &&
        !field_word(reader, task, FIELD_FIRST_CONTINUATION))
        return true;
    if (request->flags & OPEN_IS_ACTIVITY)
        return activity_span_of(reader, root_activity_of(reader, task)) == request->key;
    uint64_t key = request_key_of(reader, look_up_from(reader, task).request);
    /* The connection has gone on to a later request, so we have missed the end of this one. */
    if (key != request->key && key >> 32 == request->key >> 32)
        open_requests_remove(request->key, &(struct open_request){0});
    return key == request->key;
}

static ObjectID known_root_of(struct heap_reader *reader, const struct open_request *request)
{
    ObjectID task = idmap_get(&found.roots, (request->key >> 32) + 1);
    return is_root_of(reader, task, request) ? task : 0;
}

void found_roots_allow_searches(unsigned count)
{
    found.near_searches_left = count;
}

ObjectID found_root_of(struct heap_reader *reader, const struct open_request *request)
{
    ObjectID task = known_root_of(reader, request);
    if (task || !found.near_searches_left)
        return task;
    ObjectID anchor = open_request_object(reader, request, request->anchor);
    ObjectID activity =
        request->flags & OPEN_IS_ACTIVITY ? anchor : request_activity(reader, anchor);
    if (!activity)
        return 0;
    found.near_searches_left--;
    found.near_visits = 0;
    heap_search_near(activity, visit_near);
    return known_root_of(reader, request);
}

size_t found_outermost_calls(struct outermost_call **calls)
{
    *calls = (void *)found.outermost.data;
    size_t count = 0;
    for (size_t i = 0; follows_outermost() && i < found.outermost.size / sizeof(**calls); i++) {
        if ((*calls)[i].task)
            (*calls)[count++] = (*calls)[i];
    }
    buffer_truncate(&found.outermost, count * sizeof(**calls));
    return count;
}

static void note_libraries(struct module *module, void *unused)
{
    (void)unused;
    struct span name = metadata_assembly_name(&module->metadata);
    found.has_server |= span_is(name, "Microsoft.AspNetCore.Server.Kestrel.Core");
    found.has_activities |= span_is(name, "System.Diagnostics.DiagnosticSource");
}

static void begin_pass(uint64_t now)
{
    if (!found.has_server)
        modules_each(note_libraries, NULL);
    found.pass_interval = found.has_searched ? now - found.pass_start : 0;
    found.pass_start = now;
    found.is_wanted = false;
    found.is_midway = found.has_server || found.has_activities || follows_outermost();
}

uint64_t found_roots_poll(uint64_t now)
{
    if (!found.is_midway && !found.is_wanted && !follows_outermost())
        return UINT64_MAX;
    if (now < found.due)
        return found.due;
    if (!found.is_midway)
        begin_pass(now);
    while (found.is_midway && now_ns() < now + SLICE_NS)
        found.is_midway = !heap_search_step(visit_anywhere);
    uint64_t cost = now_ns() - now;
    found.cost += cost;
    uint64_t rest = cost * (!found.has_searched && found.cost < HURRIED_COST_NS ? REST_AT_FIRST
                            : !found.has_searched || follows_outermost() ? REST_WITHOUT_REQUESTS
                                                                         : USUAL_REST);
    found.has_searched |= !found.is_midway;
    found.due = now + cost + (found.is_midway || rest > SHORTEST_REST_NS ? rest : SHORTEST_REST_NS);
    return found.due;
}

bool found_roots_have_searched(void)
{
    return found.has_searched;
}

void found_roots_want_search(void)
{
    found.is_wanted = true;
}
