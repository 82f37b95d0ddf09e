#include "agent/sampling/samples.h"

#include "agent/async/deferred.h"
#include "agent/core/heap_gate.h"
#include "agent/core/runtime_activity.h"
#include "agent/core/threads.h"
#include "shared/base/clock.h"

struct workspace_pool workspace_pool;

struct capture {
    const machine_context *context;
    struct workspace *workspace;
    struct sample *sample;
    uint32_t sp_count;
};

bool workspace_try_hold(size_t index)
{
    int expected = WORKSPACE_FREE;
    return atomic_compare_exchange_strong(&workspace_pool.states[index], &expected, WORKSPACE_HELD);
}

static void note_sp(struct unwinder *unwinder, void *argument)
{
    struct capture *capture = argument;
    capture->workspace->sps[capture->sp_count++] = unwinder->registers[REGISTER_SP];
}

static void capture_context(struct heap_reader *reader, struct sample *sample)
{
    enum { ATTEMPTS = 2 };
    ThreadID thread = threads_managed_ids[sample->thread_slot];
    for (int attempt = 0; attempt < ATTEMPTS && !sample->deferred_at; attempt++) {
        uint64_t state;
        if (heap_gate_enter(&state)) {
            struct async_context *context = (void *)(sample->frames + sample->depth);
            async_context_read(reader, &sample->resumptions, thread, context);
            heap_gate_leave();
            sample->has_context = context->resumption || context->labels.route.length ||
                                  trace_ids_are_set(context->labels.ids);
            if (!sample->has_context)
                sample->resumptions.count = 0;
            return;
        }
        if (heap_gate_phase_of(state) == GATE_CLOSED &&
            deferred_request((struct deferred_key){state, sample->thread_slot},
                             &sample->resumptions, thread))
            sample->deferred_at = state;
    }
}

static void capture_stack(void *argument)
{
    struct capture *capture = argument;
    struct workspace *workspace = capture->workspace;
    struct sample *sample = capture->sample;
    sample->time = now_ns();
    os_thread_own_name(sample->comm);
    sample->activity = runtime_activity_read();
    sample->depth =
        walk_stack(capture->context, &workspace->cache, sample->frames, note_sp, capture);
    if (!async_is_ready)
        return;
    struct heap_reader reader = {0};
    sample->roles_version = frame_roles_version;
    resumptions_find(
        &reader,
        (struct walked_stack){sample->frames, sample->depth, workspace->sps, capture->sp_count},
        &sample->resumptions);
    if (sample->resumptions.has_managed_frames)
        capture_context(&reader, sample);
}

void samples_capture(const machine_context *context, uint32_t thread_slot, uint64_t cpu_time,
                     bool is_in_kernel)
{
    for (size_t i = 0; i < MAX_WORKSPACES; i++) {
        if (!workspace_try_hold(i))
            continue;
        struct workspace *workspace = &workspace_pool.workspaces[i];
        size_t *used = &workspace_pool.used[i];
        bool has_room = sizeof(workspace->samples) - *used >= MAX_SAMPLE_SIZE;
        if (has_room) {
            struct capture capture = {context, workspace,
                                      (struct sample *)(workspace->samples + *used), 0};
            *capture.sample = (struct sample){
                .cpu_time = cpu_time, .thread_slot = thread_slot, .is_in_kernel = is_in_kernel};
            /* The thread may be on the runtime's small alternate stack, or near its own end. */
            machine_call_on_stack(capture_stack, &capture,
                                  workspace->stack + sizeof(workspace->stack));
            *used += sample_size(capture.sample);
        }
        workspace_pool.states[i] = WORKSPACE_FREE;
        if (has_room)
            return;
    }
    workspace_pool.lost_time += cpu_time;
}
