#include "agent/sampling/samples.h"

#include "shared/platform/os_thread.h"
#include "shared/platform/pages.h"

static const size_t pool_size = MAX_WORKSPACES * sizeof(struct workspace);

bool samples_start(void)
{
    /* If a handler was running at the last stop, the workspaces still exist and one may be held. */
    if (!workspace_pool.workspaces)
        workspace_pool.workspaces = pages_reserve(pool_size);
    for (size_t i = 0; workspace_pool.workspaces && i < MAX_WORKSPACES; i++) {
        if (workspace_pool.states[i] != WORKSPACE_CLOSED)
            continue;
        workspace_pool.used[i] = 0;
        workspace_pool.states[i] = WORKSPACE_FREE;
    }
    return workspace_pool.workspaces;
}

/* A walk takes microseconds, unless its thread loses the processor in the middle. */
static bool hold(size_t index)
{
    enum { ATTEMPTS = 100, PAUSE_US = 500 };
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        if (workspace_try_hold(index))
            return true;
        os_thread_sleep_us(PAUSE_US);
    }
    return false;
}

bool samples_drain(void (*visit)(const struct sample *))
{
    bool held_all = true;
    for (size_t i = 0; i < MAX_WORKSPACES; i++) {
        if (workspace_pool.states[i] == WORKSPACE_CLOSED)
            continue;
        if (!hold(i)) {
            held_all = false;
            continue;
        }
        struct workspace *workspace = &workspace_pool.workspaces[i];
        for (size_t offset = 0; offset < workspace_pool.used[i];) {
            const struct sample *sample = (const struct sample *)(workspace->samples + offset);
            visit(sample);
            offset += sample_size(sample->depth);
        }
        workspace_pool.used[i] = 0;
        workspace_pool.states[i] = WORKSPACE_FREE;
    }
    return held_all;
}

bool samples_stop(void)
{
    bool closed_all = true;
    for (size_t i = 0; workspace_pool.workspaces && i < MAX_WORKSPACES; i++) {
        if (workspace_pool.states[i] == WORKSPACE_CLOSED || hold(i))
            workspace_pool.states[i] = WORKSPACE_CLOSED;
        else
            closed_all = false;
    }
    if (closed_all) {
        pages_release(workspace_pool.workspaces, pool_size);
        workspace_pool.workspaces = NULL;
    }
    return closed_all;
}
