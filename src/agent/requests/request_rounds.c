#include "agent/requests/request_rounds.h"

#include "agent/requests/blocked_threads.h"
#include "agent/requests/found_roots.h"
#include "agent/requests/gc_pauses.h"
#include "agent/requests/request_fields.h"
#include "agent/requests/request_log.h"
#include "agent/requests/request_reading.h"
#include "agent/requests/task_links.h"
#include "agent/symbols/stacks.h"
#include "shared/base/clock.h"
#include "shared/base/idmap.h"

/* Older requests have a subset of their own, so that a crowd of quick ones cannot hide them. */
#define OLD_AGE_NS (100 * NS_PER_MS)
#define SHORTEST_PAUSE_SHOWN_NS (5 * NS_PER_MS)

/* A step of a request that is on a thread, or that may be. */
struct undecided {
    struct request_notes *notes;
    struct request_step step;
};

static struct buffer undecided;
static uint64_t random_state;

static uint64_t random_below(uint64_t limit)
{
    return hash_u64(++random_state) % limit;
}

static void add_step(struct request_notes *notes, struct request_step step)
{
    if (step.state == REQUEST_RUNNING || step.reason == AWAIT_NOT_SEEN ||
        step.reason == AWAIT_RESPONSE)
        buffer_add(&undecided, &(struct undecided){notes, step}, sizeof(struct undecided));
    else
        request_notes_add_step(notes, step);
}

static void add_branches(struct request_notes *notes, const struct await_walk *walk,
                         struct request_step whole)
{
    for (const struct branch *branch = walk->branches; branch < walk->branches + walk->count;
         branch++) {
        struct request_step step = whole;
        step.weight = (uint64_t)((double)whole.weight * branch->share);
        step.node = stacks_intern_suspended(branch->frames, branch->depth, now_ns());
        step.call = branch->call;
        step.state = (uint8_t)branch->state;
        step.reason = (uint8_t)branch->reason;
        step.flags = walk->count > 1 ? REQUEST_IN_PARALLEL : 0;
        add_step(notes, step);
    }
}

/* The server usually needs microseconds to finish, and takes longer only if it has to wait. */
static void add_finishing(struct request_notes *notes, struct request_step step)
{
    step.state = notes->was_finishing ? REQUEST_AWAITING : REQUEST_RUNNING;
    step.reason = notes->was_finishing ? AWAIT_RESPONSE : AWAIT_OTHER;
    notes->was_finishing = true;
    add_step(notes, step);
}

static void add_pause(const struct open_request *request, struct request_notes *notes,
                      uint64_t time)
{
    uint64_t before =
        notes->paused_at_last_step ? notes->paused_at_last_step : request->paused_before;
    uint64_t paused = gc_pauses_until(now_ns());
    if (paused < before + SHORTEST_PAUSE_SHOWN_NS)
        return;
    uint64_t length = paused - before;
    notes->paused_at_last_step = paused;
    request_notes_add_step(
        notes,
        (struct request_step){time > request->start + length ? time - length : request->start,
                              length, length, .state = REQUEST_PAUSED});
}

static bool lacks_tasks(const struct await_walk *walk)
{
    for (size_t i = 0; i < walk->count; i++) {
        if (walk->branches[i].reason == AWAIT_TASKS)
            return true;
    }
    return false;
}

static void look_at(const struct open_request *request, struct request_step step)
{
    struct request_notes *notes = request_notes_get(request->key);
    const struct await_walk *walk = NULL;
    enum reading reading = notes ? request_read(request, notes, &walk) : READ_NOTHING;
    if (reading == READ_NOTHING)
        return;
    add_pause(request, notes, step.time);
    bool is_probed = request->flags & OPEN_IS_PROBED;
    if ((request->flags & OPEN_HAS_RETURNED) || (reading == READ_WALK && walk->has_completed)) {
        add_finishing(notes, step);
    } else if (reading == READ_WALK) {
        add_branches(notes, walk, step);
    } else {
        step.state = is_probed ? REQUEST_RUNNING : REQUEST_AWAITING;
        step.reason = is_probed ? AWAIT_OTHER : AWAIT_NOT_SEEN;
        add_step(notes, step);
    }
    if (now_ns() > request->start + OLD_AGE_NS &&
        (reading == READ_WALK ? lacks_tasks(walk) && !is_probed : !is_probed))
        found_roots_want_search();
}

/*
 * If the agent's thread was held up, a round stands for a long time. A request that is much younger
 * than that would then outweigh all others of its route.
 */
static struct request_step step_for(uint64_t start, struct round round, uint64_t now, double scale)
{
    uint64_t age = now > start ? now - start : 0;
    uint64_t most = age > 3 * round.usual_interval ? age : 3 * round.usual_interval;
    uint64_t interval = round.interval < most ? round.interval : most;
    uint64_t length = interval < age ? interval : age;
    return (struct request_step){
        .time = now - length, .weight = (uint64_t)((double)interval * scale), .length = length};
}

/* Takes evenly spaced ones from a random start, which gives each the same chance. */
static void look_at_some(const struct open_request *requests, size_t count, struct round round)
{
    enum { SEARCHES = 3 };
    found_roots_allow_searches(SEARCHES);
    size_t taken = count < round.most ? count : round.most;
    size_t first = taken ? random_below(count) : 0;
    uint64_t now = now_ns();
    for (size_t i = 0; i < taken; i++) {
        const struct open_request *request = &requests[(first + i * count / taken) % count];
        look_at(request, step_for(request->start, round, now, (double)count / (double)taken));
    }
}

static void look_at_outermost(struct round round)
{
    struct outermost_call *calls;
    size_t count = found_outermost_calls(&calls);
    size_t taken = count < 2 * round.most ? count : 2 * round.most;
    size_t first = taken ? random_below(count) : 0;
    struct request_notes *notes = taken ? request_notes_get(KEY_OF_NO_REQUEST) : NULL;
    for (size_t i = 0; notes && i < taken; i++) {
        struct outermost_call *call = &calls[(first + i * count / taken) % count];
        const struct await_walk *walk;
        struct request_step step = step_for(0, round, now_ns(), (double)count / (double)taken);
        enum reading reading = found_task_read(call->task, &walk);
        step.weight += call->time_missed;
        call->time_missed = 0;
        if (reading == READ_WALK)
            add_branches(notes, walk, step);
        else if (reading == READ_NO_ROOT)
            call->task = 0;
    }
}

static void decide_by_threads(void)
{
    struct undecided *steps = (void *)undecided.data;
    size_t count = undecided.size / sizeof(*steps);
    struct blocked_thread *threads = NULL;
    size_t thread_count = count ? blocked_threads_list(&threads) : 0;
    for (struct undecided *each = steps; each < steps + count; each++) {
        struct blocked_thread *thread = threads;
        while (thread < threads + thread_count && thread->request.key != each->notes->key)
            thread++;
        if (thread < threads + thread_count) {
            each->step.state = REQUEST_BLOCKED;
            each->step.reason = AWAIT_OTHER;
            each->step.node = thread->node;
            each->notes->route = each->notes->route ? each->notes->route : thread->request.route;
            thread->request.key = 0;
        }
        request_notes_add_step(each->notes, each->step);
    }
    buffer_truncate(&undecided, 0);
}

/* Moves the old ones to the front, and returns their number. */
static size_t put_old_first(struct open_request *requests, size_t count)
{
    uint64_t now = now_ns();
    size_t old = 0;
    for (size_t i = 0; i < count; i++) {
        if (requests[i].start + OLD_AGE_NS > now)
            continue;
        struct open_request moved = requests[old];
        requests[old++] = requests[i];
        requests[i] = moved;
    }
    return old;
}

void request_round_run(struct round round)
{
    if (task_links_are_queued())
        request_log_drain();
    task_links_refresh(false);
    struct open_request *requests;
    size_t count = open_requests_list(&requests);
    size_t old = put_old_first(requests, count);
    look_at_some(requests + old, count - old, round);
    look_at_some(requests, old, round);
    look_at_outermost(round);
    decide_by_threads();
}

void request_rounds_adopt_blocked(void)
{
    struct blocked_thread *threads;
    for (size_t i = 0, count = blocked_threads_list(&threads); i < count; i++)
        request_adopt(threads[i].request.request, threads[i].request.key);
}

void request_rounds_take_cpu_sample(const struct sample *sample, struct sample_ids ids)
{
    struct outermost_call *calls;
    if (ids.request.key == KEY_OF_NO_REQUEST && !found_outermost_calls(&calls))
        return;
    struct request_notes *notes = ids.node ? request_notes_get(ids.request.key) : NULL;
    if (!notes)
        return;
    notes->route = notes->route ? notes->route : ids.request.route;
    bool is_aside = sample->deferred_at || ids.request.is_detached;
    /* A request that has had a sample before, and is not among the open ones, began before we came.
     */
    if (notes->steps.size)
        request_adopt(ids.request.request, ids.request.key);
    request_notes_add_step(
        notes, (struct request_step){.time = sample->time,
                                     .weight = sample->cpu_time,
                                     .node = ids.node,
                                     .state = is_aside ? REQUEST_ON_CPU_ASIDE : REQUEST_ON_CPU});
}

void request_rounds_clear(void)
{
    buffer_free(&undecided);
}
