#include "agent/requests/await_walk.h"

#include "agent/async/chain.h"
#include "agent/requests/awaited.h"
#include "agent/requests/outgoing_calls.h"
#include "agent/requests/task_links.h"
#include "shared/base/idmap.h"
#include "shared/platform/pages.h"

/* Tasks that wait for each other form a circle, so a walk needs a limit. */
enum { MAX_STEPS = 2048, MAX_FORKS = 16 };

static struct walker {
    struct await_walk result;
    struct heap_reader *reader;
    bool has_links;
    uint64_t random;
    struct frame path[MAX_ASYNC_CALLERS]; /* root first */
    /* The words that led us down. The application may change them as we go. */
    struct link {
        uintptr_t address;
        uintptr_t value;
        uint32_t depth;
    } links[MAX_STEPS];
    uint32_t upward_depth;
    struct frame upward[MAX_ASYNC_CALLERS];
    struct frame methods[MAX_ASYNC_CALLERS];
} * walker;

/* How far one branch has come. */
struct place {
    uint32_t first; /* in the path; the frames above Kestrel's are of the connection */
    uint32_t depth;
    uint32_t steps;
    uint32_t forks;
    uint16_t call;
    size_t branches; /* that it may split into */
    double share;
};

bool await_walk_start(void)
{
    walker = pages_reserve(sizeof(*walker));
    return walker;
}

void await_walk_stop(void)
{
    pages_release(walker, sizeof(*walker));
    walker = NULL;
}

static void add_frame(struct place *place, struct frame frame, bool serves_requests)
{
    if (serves_requests)
        place->first = place->depth;
    if (place->depth < MAX_ASYNC_CALLERS)
        walker->path[place->depth++] = frame;
    else
        walker->path[place->depth - 1] = (struct frame){&marker_code[CODE_TRUNCATED], 0};
}

/* If a word has changed, its method has been resumed, and what we read below it may be another's.
 */
static void end_branch(struct place place, enum request_state state, enum await_reason reason)
{
    for (const struct link *link = walker->links; link < walker->links + place.steps; link++) {
        if (link->address && heap_peek(walker->reader, link->address) != link->value) {
            place.depth = link->depth;
            place.call = 0;
            state = REQUEST_RUNNING;
            break;
        }
    }
    struct branch *branch = &walker->result.branches[walker->result.count++];
    branch->share = place.share;
    branch->state = state;
    branch->reason = state == REQUEST_AWAITING ? reason : AWAIT_OTHER;
    branch->call = place.call;
    branch->depth = 0;
    while (place.depth > place.first)
        branch->frames[branch->depth++] = walker->path[--place.depth];
}

static void note_call(struct place *place, ObjectID object)
{
    uint16_t call = outgoing_call_of(walker->reader, object);
    place->call = call ? call : place->call;
}

static struct awaited pass_machine(struct place *place, ObjectID object)
{
    struct heap_reader *reader = walker->reader;
    ObjectID machine = field_address(reader, object, FIELD_STATE)
                           ? object
                           : field_word(reader, object, FIELD_MACHINE);
    if (!machine)
        return (struct awaited){.state = REQUEST_QUEUED};
    add_frame(place, chain_frame_of_machine(reader, machine),
              object_fact(reader, object, FACT_SERVES_REQUESTS));
    note_call(place, field_word(reader, machine, FIELD_CALL));
    return awaited_by_machine(reader, machine);
}

/* A continuation has no metadata that would say which of its words is a call. */
static void find_call_among(struct place *place, ObjectID continuation)
{
    enum { SEARCHED = 8 };
    struct heap_reader *reader = walker->reader;
    for (int i = 0; continuation && i < SEARCHED; i++) {
        struct words words = words_of(reader, continuation);
        for (uintptr_t at = words.first; at < words.end; at += sizeof(at)) {
            uint16_t call = outgoing_call_of(reader, heap_peek(reader, at));
            if (call) {
                place->call = call;
                return;
            }
        }
        continuation = field_word(reader, continuation, FIELD_NEXT_CONTINUATION);
    }
}

static struct awaited pass_continuations(struct place *place, ObjectID task)
{
    struct heap_reader *reader = walker->reader;
    uintptr_t field = field_address(reader, task, FIELD_FIRST_CONTINUATION);
    ObjectID first = heap_peek(reader, field);
    if (!first)
        return (struct awaited){.state = REQUEST_RUNNING};
    walker->links[place->steps++] = (struct link){field, first, place->depth};
    uint32_t count = 0;
    ObjectID each = first;
    for (int step = 0; each && step < MAX_STEPS && count < MAX_ASYNC_CALLERS; step++) {
        walker->methods[count] = chain_frame_of_continuation(reader, each);
        count += walker->methods[count].code != NULL;
        each = field_word(reader, each, FIELD_NEXT_CONTINUATION);
    }
    while (count-- > 0)
        add_frame(place, walker->methods[count],
                  frame_role_of(walker->methods[count]).serves_requests);
    struct awaited awaited = awaited_by_continuation(reader, task, first);
    if (awaited.object)
        find_call_among(place, first);
    return awaited;
}

static void descend(struct place place, ObjectID object);

static uint64_t next_random(void)
{
    return hash_u64(++walker->random);
}

static void split(struct place place, const struct joined *joined)
{
    size_t taken = joined->count < place.branches ? joined->count : place.branches;
    double share = place.share;
    place.forks++;
    /* The tasks that we could not find have their part of the time too. */
    if (joined->missing) {
        bool has_room = taken < place.branches;
        double part = (double)joined->missing / (double)(joined->missing + joined->count);
        if (has_room || (double)(next_random() >> 11) * 0x1p-53 < part) {
            place.share = has_room ? share * part : share;
            end_branch(place, REQUEST_AWAITING, AWAIT_TASKS);
            share -= place.share;
            taken = has_room ? taken : 0;
            place.branches--;
        }
    }
    size_t first = taken ? next_random() % joined->count : 0;
    for (size_t i = 0; i < taken; i++) {
        struct place child = place;
        child.share = share / (double)taken;
        child.branches = place.branches / taken;
        descend(child, joined->tasks[(first + i * joined->count / taken) % joined->count]);
    }
}

/* Returns false if it has ended the branch, or has split it. */
static bool step_down(struct place *place, ObjectID *object)
{
    struct heap_reader *reader = walker->reader;
    struct awaited next;
    struct joined joined;
    uint16_t call = walker->has_links ? task_links_call(*object) : 0;
    if (task_has_completed(reader, *object)) {
        next = (struct awaited){.state = REQUEST_QUEUED};
    } else if (call) {
        place->call = call;
        next = (struct awaited){.state = REQUEST_AWAITING, .reason = AWAIT_COMMAND};
    } else if (field_address(reader, *object, FIELD_MACHINE) ||
               field_address(reader, *object, FIELD_STATE)) {
        next = pass_machine(place, *object);
    } else if (field_address(reader, *object, FIELD_FIRST_CONTINUATION)) {
        next = pass_continuations(place, *object);
    } else if (place->forks < MAX_FORKS &&
               joined_tasks_of(reader, *object, walker->has_links, next_random(), &joined)) {
        if (joined.count || joined.missing) {
            split(*place, &joined);
            return false;
        }
        next = (struct awaited){.state = REQUEST_QUEUED};
    } else {
        next = awaited_by_leaf(reader, *object);
    }
    if (!next.object || place->steps + 2 > MAX_STEPS) {
        end_branch(*place, next.object ? REQUEST_AWAITING : next.state, next.reason);
        return false;
    }
    walker->links[place->steps++] = (struct link){next.field, next.object, place->depth};
    *object = next.object;
    return true;
}

static void descend(struct place place, ObjectID object)
{
    while (place.steps + 2 <= MAX_STEPS) {
        if (!step_down(&place, &object))
            return;
    }
    end_branch(place, REQUEST_AWAITING, AWAIT_OTHER);
}

/* A running stack starts with Kestrel's method, so these stacks should too. */
static void find_server(struct place *place, ObjectID task)
{
    enum { STEPS_TO_SERVER = 6 };
    struct chain chain = {.reader = walker->reader, .callers = walker->upward};
    for (int step = 0; task && step < STEPS_TO_SERVER && !chain.is_whole; step++)
        task = chain_pass(&chain, task);
    walker->upward_depth = chain.depth;
    walker->result.request = chain.request;
    if (chain.is_whole)
        add_frame(place, chain.callers[chain.depth - 1], true);
}

const struct await_walk *await_walk_from(struct heap_reader *reader, ObjectID task, bool has_links)
{
    struct place place = {.branches = MAX_BRANCHES, .share = 1};
    walker->reader = reader;
    walker->has_links = has_links;
    walker->result.count = 0;
    find_server(&place, task);
    walker->result.has_completed = task_has_completed(reader, task);
    descend(place, task);
    return &walker->result;
}

bool await_walk_learn_roles(void)
{
    return frame_roles_learn(walker->upward, walker->upward_depth);
}
