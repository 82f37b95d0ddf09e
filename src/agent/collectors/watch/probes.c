#include "agent/collectors/watch/probes.h"

#include "agent/collectors/watch/layout_requests.h"
#include "agent/collectors/watch/probe_points.h"
#include "agent/collectors/watch/probe_thread.h"
#include "agent/collectors/watch/watcher.h"
#include "agent/core/callback_guard.h"

#include <stdlib.h>

enum { INDEX_BITS = 16, IS_STUB = 1 << INDEX_BITS, VARIABLES_SHIFT = INDEX_BITS + 1 };

uint64_t probe_cookie(const struct site *site, uint32_t index)
{
    return (uint64_t)site->watcher->id << 32 | site->variable_count << VARIABLES_SHIFT |
           (site->kind == SITE_ASYNC ? IS_STUB : 0U) | index;
}

static size_t client_of(uint64_t cookie)
{
    return (cookie >> 32) % MAX_CLIENTS;
}

static struct watcher *watcher_of(uint64_t cookie)
{
    return &watchers[client_of(cookie)];
}

static bool is_current(uint64_t cookie)
{
    return cookie >> 32 == watcher_of(cookie)->generation;
}

static const struct site *site_of(uint64_t cookie)
{
    return watcher_of(cookie)->sites.each[cookie % (1 << INDEX_BITS)];
}

static void count_as_unreadable(uint64_t cookie)
{
    IN_SESSION_IF(is_current(cookie), hits_miss(&watcher_of(cookie)->hits, MISSED_UNREADABLE));
}

static struct probe_frame *open_frame(uint64_t cookie)
{
    int saved_errno = errno;
    size_t variables = (uint32_t)cookie >> VARIABLES_SHIFT;
    struct probe_thread *thread = cookie & IS_STUB ? probe_thread_get() : NULL;
    struct probe_frame *frame = malloc(sizeof(*frame) + variables * sizeof(*frame->slots));
    errno = saved_errno;
    if (!frame) {
        count_as_unreadable(cookie);
        return NULL;
    }
    /* The compiler copies with vector moves, but would clear with a slow string instruction. */
    static struct probe_frame empty;
    memcpy(frame, &empty, sizeof(*frame));
    frame->cookie = cookie;
    if (thread) {
        frame->stub_thread = thread;
        frame->outer_stub = thread->stubs[client_of(cookie)];
        thread->stubs[client_of(cookie)] = frame;
    }
    return frame;
}

static void close_frame(struct probe_frame *frame)
{
    int saved_errno = errno;
    if (frame->stub_thread)
        frame->stub_thread->stubs[client_of(frame->cookie)] = frame->outer_stub;
    if (frame->has_call && frame->identity)
        operation_unlist(&watcher_of(frame->cookie)->operations, frame);
    if (frame->call.variables.data)
        buffer_free(&frame->call.variables);
    free(frame);
    errno = saved_errno;
}

static struct probe_frame *open_shared_step(uint64_t cookie, struct probe_frame *stub)
{
    if (!stub || !stub->starts_task)
        return NULL;
    stub->has_stepped = true;
    struct probe_frame *frame = stub->has_call ? open_frame(cookie) : NULL;
    if (frame) {
        frame->has_stepped = true;
        frame->call = stub->call;
        stub->call = (struct call){0};
    }
    stub->has_call = false;
    return frame;
}

static struct probe_frame *open_first_step(uint64_t cookie)
{
    const struct site *site = site_of(cookie);
    struct probe_thread *thread = probe_thread_get();
    struct probe_frame *stub = thread ? thread->stubs[client_of(cookie)] : NULL;
    stub = stub && !stub->has_stepped && is_current(stub->cookie) ? stub : NULL;
    if (site->is_shared_step)
        return open_shared_step(cookie, stub);
    bool was_seen = stub && site_of(stub->cookie)->module == site->module &&
                    site_of(stub->cookie)->method == site->stub;
    struct probe_frame *frame = was_seen ? stub : open_frame(cookie);
    if (frame)
        frame->has_stepped = true;
    return was_seen ? NULL : frame;
}

uint64_t probe_open(uint64_t cookie)
{
    return is_current(cookie) ? (uintptr_t)open_frame(cookie) : 0;
}

uint64_t probe_open_first_step(uint64_t cookie)
{
    struct probe_frame *frame = NULL;
    IN_SESSION_IF(is_current(cookie), frame = open_first_step(cookie));
    return (uintptr_t)frame;
}

uint64_t probe_open_last_step(uint64_t cookie)
{
    return operations_are_under_way(&watcher_of(cookie)->operations) ? probe_open(cookie) : 0;
}

struct handler_call {
    probe_handler *handle;
    enum probe_point point;
    struct probe_frame *frame;
    unsigned bits;
};

static void run_handler(void *argument)
{
    struct handler_call *call = argument;
    struct probe_frame *frame = call->frame;
    if (frame->request && !layout_requests_wait(frame->request)) {
        call->bits = PROBE_AGAIN;
        return;
    }
    enum probe_answer answer = call->handle(frame, site_of(frame->cookie), call->point);
    frame->request = answer == PROBE_NEEDS_LAYOUTS ? layout_requests_add(&frame->missing_types) : 0;
    frame->layout_requests = frame->request ? frame->layout_requests : 0;
    if (frame->missing_types.data)
        buffer_free(&frame->missing_types);
    call->bits = answer == PROBE_NEEDS_HANDLE ? PROBE_AGAIN | PROBE_WANTS_HANDLE
                 : frame->request             ? PROBE_AGAIN
                                              : 0;
}

static uint64_t probe(uint64_t address, probe_handler *handle, enum probe_point point)
{
    struct probe_frame *frame = (struct probe_frame *)(uintptr_t)(address & ~(uint64_t)PROBE_BITS);
    struct handler_call call = {handle, point, frame, 0};
    IN_SESSION_IF(is_current(frame->cookie),
                  if (!probe_thread_run(run_handler, &call)) count_as_unreadable(frame->cookie));
    /* A stub keeps its frame for a rejected call too, or the first step would count that call. */
    if (call.bits || (point == AT_START && (frame->has_call || frame->stub_thread)))
        return (uintptr_t)frame | call.bits;
    IN_SESSION_IF(frame->is_admitted && is_current(frame->cookie),
                  operation_dismiss(&watcher_of(frame->cookie)->operations));
    close_frame(frame);
    return 0;
}

uint64_t probe_enter(uint64_t address)
{
    return probe(address, handle_enter, AT_START);
}

uint64_t probe_return(uint64_t address)
{
    return probe(address, handle_leave, AT_RETURN);
}

uint64_t probe_throw(uint64_t address)
{
    return probe(address, handle_leave, AT_THROW);
}

uint64_t probe_complete(uint64_t address)
{
    return probe(address, handle_complete, AT_RETURN);
}

uint64_t probe_fail(uint64_t address)
{
    return probe(address, handle_complete, AT_THROW);
}

uint64_t probe_pass(uint64_t address)
{
    return probe(address, handle_pass, AT_RETURN);
}
