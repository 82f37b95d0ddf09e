#include "agent/collectors/watch/probes.h"

#include "agent/collectors/watch/hits.h"
#include "agent/collectors/watch/layout_requests.h"
#include "agent/collectors/watch/operations.h"
#include "agent/collectors/watch/probe_points.h"
#include "agent/collectors/watch/probe_thread.h"
#include "agent/core/callback_guard.h"

#include <stdlib.h>

struct watching watching;

enum { INDEX_BITS = 16, IS_STUB = 1 << INDEX_BITS, VARIABLES_SHIFT = INDEX_BITS + 1 };

uint64_t probe_cookie(const struct site *site, uint32_t index)
{
    return (uint64_t)watching.generation << 32 | site->variable_count << VARIABLES_SHIFT |
           (site->kind == SITE_ASYNC ? IS_STUB : 0U) | index;
}

static bool is_current(uint64_t cookie)
{
    return cookie >> 32 == watching.generation;
}

static const struct site *site_of(uint64_t cookie)
{
    return watching.sites[cookie % (1 << INDEX_BITS)];
}

static struct probe_frame *open_frame(uint64_t cookie)
{
    int saved_errno = errno;
    size_t variables = (uint32_t)cookie >> VARIABLES_SHIFT;
    struct probe_thread *thread = cookie & IS_STUB ? probe_thread_get() : NULL;
    struct probe_frame *frame = malloc(sizeof(*frame) + variables * sizeof(*frame->slots));
    errno = saved_errno;
    if (!frame) {
        hits_miss(MISSED_UNREADABLE);
        return NULL;
    }
    /* A copy of zeros takes vector moves, where clearing takes a slow string instruction. */
    static struct probe_frame empty;
    memcpy(frame, &empty, sizeof(*frame));
    frame->cookie = cookie;
    if (thread) {
        frame->stub_thread = thread;
        frame->outer_stub = thread->stub;
        thread->stub = frame;
    }
    return frame;
}

static void close_frame(struct probe_frame *frame)
{
    int saved_errno = errno;
    if (frame->stub_thread)
        frame->stub_thread->stub = frame->outer_stub;
    if (frame->has_call && frame->identity)
        operation_unlist(frame);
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
    struct probe_frame *stub = thread ? thread->stub : NULL;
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
    return operations_are_under_way() ? probe_open(cookie) : 0;
}

struct errand {
    probe_handler *handle;
    enum probe_point point;
    struct probe_frame *frame;
    unsigned bits;
};

static void run_errand(void *argument)
{
    struct errand *errand = argument;
    struct probe_frame *frame = errand->frame;
    if (frame->request && !layout_requests_wait(frame->request)) {
        errand->bits = PROBE_AGAIN;
        return;
    }
    enum probe_answer answer = errand->handle(frame, site_of(frame->cookie), errand->point);
    frame->request = answer == PROBE_NEEDS_LAYOUTS ? layout_requests_add(&frame->missing_types) : 0;
    frame->layout_requests = frame->request ? frame->layout_requests : 0;
    if (frame->missing_types.data)
        buffer_free(&frame->missing_types);
    errand->bits = answer == PROBE_NEEDS_HANDLE ? PROBE_AGAIN | PROBE_WANTS_HANDLE
                   : frame->request             ? PROBE_AGAIN
                                                : 0;
}

static uint64_t probe(uint64_t address, probe_handler *handle, enum probe_point point)
{
    struct probe_frame *frame = (struct probe_frame *)(uintptr_t)(address & ~(uint64_t)PROBE_BITS);
    struct errand errand = {handle, point, frame, 0};
    IN_SESSION_IF(is_current(frame->cookie),
                  if (!probe_thread_run(run_errand, &errand)) hits_miss(MISSED_UNREADABLE));
    /* A stub's frame stays for a rejected call too, so that the first step leaves that alone. */
    if (errand.bits || (point == AT_START && (frame->has_call || frame->stub_thread)))
        return (uintptr_t)frame | errand.bits;
    IN_SESSION_IF(frame->is_admitted && is_current(frame->cookie), operation_dismiss());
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
