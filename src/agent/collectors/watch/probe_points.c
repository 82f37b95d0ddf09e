#include "agent/collectors/watch/probe_points.h"

#include "agent/collectors/watch/latencies.h"
#include "agent/collectors/watch/watcher.h"
#include "agent/events/own_stack.h"
#include "shared/base/clock.h"
#include "shared/values/encoder.h"

/* Each request reveals the types of one more level of objects. A collection has several levels. */
enum { MAX_LAYOUT_REQUESTS = 10 * (MAX_WATCH_DEPTH + MAX_PATH_STEPS) };

static enum truth test_condition(struct probe_frame *frame, const struct site *site,
                                 enum probe_point point)
{
    return probe_condition(&site->watcher->condition, &site->watcher->fault, frame, site, point);
}

static bool needs_layouts(struct probe_frame *frame)
{
    if (!frame->missing_types.data)
        return false;
    if (frame->layout_requests++ < MAX_LAYOUT_REQUESTS && layout_cache_can_load())
        return true;
    buffer_free(&frame->missing_types);
    return false;
}

static struct encoder *begin(struct encoder *capture, enum variable_part part, const char *name)
{
    buffer_add_byte(capture->out, (uint8_t)part);
    buffer_add_block(capture->out, span_of_string(name));
    return capture;
}

static bool capture_visited(void *capture, enum variable_part part, const char *name,
                            struct value value, enum reach reach)
{
    encode_value(begin(capture, part, name), value, reach);
    return true;
}

static void capture_named(struct encoder *capture, struct probe_frame *frame,
                          const struct site *site)
{
    for (uint32_t i = FIRST_NAMED_VARIABLE; i < site->variable_count; i++) {
        const struct variable *variable = &site->variables[i];
        struct value value;
        if (variable->source == FROM_MACHINE &&
            frame_variable(frame, site, i, &value) == NOT_READABLE)
            encode_unknown(begin(capture, variable->part, buffer_text(&variable->name)),
                           "never used, so the compiler dropped it");
        else if (variable->source == FROM_NOWHERE)
            encode_unknown(begin(capture, variable->part, buffer_text(&variable->name)),
                           "optimised away");
        else if (!variable->is_read_at_end)
            frame_visit(frame, site, i, capture_visited, capture);
        else if (variable->part != PART_THIS)
            encode_unknown(begin(capture, variable->part, buffer_text(&variable->name)),
                           "not assigned");
    }
}

static void capture_as(struct encoder *capture, struct probe_frame *frame, const struct site *site,
                       uint32_t index, enum variable_part part)
{
    struct value value;
    enum reach reach = frame_variable(frame, site, index, &value);
    encode_value(begin(capture, part, buffer_text(&site->variables[index].name)), value, reach);
}

static void capture_outcome(struct encoder *capture, struct probe_frame *frame,
                            const struct site *site, enum probe_point point)
{
    for (uint32_t i = FIRST_NAMED_VARIABLE; i < site->variable_count; i++) {
        const struct variable *variable = &site->variables[i];
        if (variable->is_read_at_end && variable->part == PART_THIS)
            frame_visit(frame, site, i, capture_visited, capture);
        else if (variable->is_shown_again && (point == AT_RETURN || !variable->is_read_at_end))
            capture_as(capture, frame, site, i, variable->is_read_at_end ? PART_OUT : PART_AFTER);
    }
    struct value exception;
    if (point == AT_THROW &&
        frame_variable(frame, site, VARIABLE_EXCEPTION, &exception) == REACHED) {
        buffer_add_byte(capture->out, PART_EXCEPTION);
        encode_exception(capture, exception);
    } else if (site->variables[VARIABLE_RESULT].type.size) {
        capture_as(capture, frame, site, VARIABLE_RESULT, PART_RETURN);
    }
}

static struct encoder capture_into(struct probe_frame *frame, const struct site *site,
                                   const struct value_source *source)
{
    const struct watch_request *request = &site->watcher->request;
    return (struct encoder){.limits = {request->depth, request->max_string, request->max_items},
                            .source = source,
                            .out = &frame->call.variables};
}

static void note_caller(struct call *call, const struct watch_request *request)
{
    struct per_thread *thread = per_thread_get();
    call->thread = thread ? thread->tid : per_thread_tid();
    call->stack = thread && request->with_stack ? own_stack_capture(thread)->key : 0;
}

/* Arguments are read on exit instead if they cannot change, or if the budget is used up. */
static enum probe_answer read_early(struct probe_frame *frame, const struct site *site)
{
    struct call *call = &frame->call;
    if (!site_is_async(site) && !site->can_change)
        return PROBE_DONE;
    if (!hits_may_read_early(&site->watcher->hits)) {
        call->flags = site_is_async(site) ? HIT_NOT_READ : HIT_READ_LATE;
        return PROBE_DONE;
    }
    struct value_source source = own_memory(&frame->missing_types);
    struct encoder capture = capture_into(frame, site, &source);
    capture_named(&capture, frame, site);
    hits_have_read_early(&site->watcher->hits, call->variables.size + capture.steps_taken);
    call->captured = true;
    call->flags = capture.cut ? HIT_CUT : 0;
    if (!needs_layouts(frame))
        return PROBE_DONE;
    buffer_free(&call->variables);
    return PROBE_NEEDS_LAYOUTS;
}

/* For F#'s shared step. The function that started the task has tested and read the call. */
static enum probe_answer take_over(struct probe_frame *frame, const struct site *site)
{
    bool located = operation_locate(frame, site);
    if (needs_layouts(frame))
        return PROBE_NEEDS_LAYOUTS;
    frame->has_call = located;
    if (located)
        operation_list(&site->watcher->operations, frame);
    else
        hits_miss(&site->watcher->hits, MISSED_UNREADABLE);
    return PROBE_DONE;
}

enum probe_answer handle_enter(struct probe_frame *frame, const struct site *site,
                               enum probe_point point)
{
    if (site->is_shared_step)
        return take_over(frame, site);
    const struct watch_request *request = &site->watcher->request;
    struct call *call = &frame->call;
    bool has_machine = site->variables[VARIABLE_MACHINE].element != ELEMENT_TYPE_END;
    call->memory = (struct condition_memory){0};
    enum truth truth =
        site->watcher->condition.node_count ? test_condition(frame, site, point) : TRUTH_YES;
    bool located = truth != TRUTH_NO && (!has_machine || operation_locate(frame, site));
    if (needs_layouts(frame))
        return PROBE_NEEDS_LAYOUTS;
    if (truth == TRUTH_NO)
        return PROBE_DONE;
    bool is_sure = truth == TRUTH_YES && !request->slower_than && !request->only_throws;
    if (!located || (is_sure && !request->only_stats && !hits_have_room(&site->watcher->hits))) {
        hits_miss(&site->watcher->hits, located ? MISSED_RATE : MISSED_UNREADABLE);
        return PROBE_DONE;
    }

    if (site->can_suspend && !operation_admit(&site->watcher->operations, frame)) {
        hits_miss(&site->watcher->hits, MISSED_WAITING);
        return PROBE_DONE;
    }

    *call = (struct call){.origin = site, .memory = call->memory};
    if (!request->only_stats && read_early(frame, site) == PROBE_NEEDS_LAYOUTS)
        return PROBE_NEEDS_LAYOUTS;
    if (site_is_async(site) && !request->only_stats)
        note_caller(call, &site->watcher->request);
    frame->has_call = true;
    call->start = now_ns();
    if (has_machine)
        operation_list(&site->watcher->operations, frame);
    return PROBE_DONE;
}

static enum probe_answer show(struct probe_frame *frame, const struct site *site,
                              enum probe_point point, uint64_t duration)
{
    struct call *call = &frame->call;
    size_t size = call->variables.size;
    struct value_source source = own_memory(&frame->missing_types);
    struct encoder capture = capture_into(frame, site, &source);
    if (!call->captured && !site_is_async(site))
        capture_named(&capture, frame, site);
    capture_outcome(&capture, frame, site, point);
    if (needs_layouts(frame)) {
        buffer_truncate(&call->variables, size);
        return PROBE_NEEDS_LAYOUTS;
    }
    call->flags |= capture.cut ? HIT_CUT : 0;
    if (!call->thread)
        note_caller(call, &site->watcher->request);
    hits_send(&site->watcher->hits, call, duration);
    return PROBE_DONE;
}

static enum probe_answer finish(struct probe_frame *frame, const struct site *site,
                                enum probe_point point)
{
    const struct watch_request *request = &site->watcher->request;
    if (!frame->end)
        frame->end = now_ns();
    uint64_t duration = frame->end - frame->call.start;
    if (duration < request->slower_than || (request->only_throws && point != AT_THROW))
        return PROBE_DONE;
    enum truth truth = test_condition(frame, site, point);
    if (needs_layouts(frame))
        return PROBE_NEEDS_LAYOUTS;
    if (truth == TRUTH_YES && request->only_stats)
        latencies_add(frame->call.origin->latencies, duration, point == AT_THROW);
    else if (truth == TRUTH_YES && hits_have_room(&site->watcher->hits))
        return show(frame, site, point, duration);
    else if (truth != TRUTH_NO)
        hits_miss(&site->watcher->hits, truth == TRUTH_YES ? MISSED_RATE : MISSED_UNREADABLE);
    return PROBE_DONE;
}

/* An F# function may end without having started its task, and is then a call like any other. */
enum probe_answer handle_leave(struct probe_frame *frame, const struct site *site,
                               enum probe_point point)
{
    if (!frame->has_call)
        return PROBE_DONE;
    if (!frame->has_stepped)
        return finish(frame, site, point);
    enum keep_result result =
        point == AT_THROW ? KEEP_DONE : operation_keep(&site->watcher->operations, frame);
    if (result == KEEP_FAILED)
        hits_miss(&site->watcher->hits, MISSED_WAITING);
    return result == KEEP_NEEDS_HANDLE ? PROBE_NEEDS_HANDLE : PROBE_DONE;
}

enum probe_answer handle_complete(struct probe_frame *frame, const struct site *site,
                                  enum probe_point point)
{
    frame->has_call = frame->has_call || (operation_locate(frame, site) &&
                                          operation_claim(&site->watcher->operations, frame));
    if (frame->has_call)
        return finish(frame, site, point);
    return needs_layouts(frame) ? PROBE_NEEDS_LAYOUTS : PROBE_DONE;
}

enum probe_answer handle_pass(struct probe_frame *frame, const struct site *site,
                              enum probe_point point)
{
    frame->call = (struct call){.origin = site};
    enum truth truth = test_condition(frame, site, point);
    if (truth == TRUTH_NO && !frame->missing_types.data)
        return PROBE_DONE;
    buffer_free(&frame->missing_types);
    frame->end = frame->call.start = now_ns();
    enum probe_answer answer = finish(frame, site, point);
    buffer_free(&frame->call.variables);
    return answer;
}
