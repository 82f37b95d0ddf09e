#include "agent/sampling/samples.h"

#include "shared/base/clock.h"

struct workspace_pool workspace_pool;

struct capture {
    const machine_context *context;
    struct workspace *workspace;
    struct sample *sample;
};

bool workspace_try_hold(size_t index)
{
    int expected = WORKSPACE_FREE;
    return atomic_compare_exchange_strong(&workspace_pool.states[index], &expected, WORKSPACE_HELD);
}

static void capture_stack(void *argument)
{
    const struct capture *capture = argument;
    struct sample *sample = capture->sample;
    sample->time = now_ns();
    os_thread_own_name(sample->comm);
    sample->depth = walk_stack(capture->context, &capture->workspace->cache, sample->frames);
}

void samples_capture(const machine_context *context, uint32_t thread_slot, uint64_t cpu_time)
{
    for (size_t i = 0; i < MAX_WORKSPACES; i++) {
        if (!workspace_try_hold(i))
            continue;
        struct workspace *workspace = &workspace_pool.workspaces[i];
        size_t *used = &workspace_pool.used[i];
        bool has_room = sizeof(workspace->samples) - *used >= sample_size(MAX_WALK_FRAMES);
        if (has_room) {
            struct capture capture = {context, workspace,
                                      (struct sample *)(workspace->samples + *used)};
            capture.sample->thread_slot = thread_slot;
            capture.sample->cpu_time = cpu_time;
            /* The thread may be on the runtime's small alternate stack, or near its own end. */
            machine_call_on_stack(capture_stack, &capture,
                                  workspace->stack + sizeof(workspace->stack));
            *used += sample_size(capture.sample->depth);
        }
        workspace_pool.states[i] = WORKSPACE_FREE;
        if (has_room)
            return;
    }
    workspace_pool.lost_time += cpu_time;
}
