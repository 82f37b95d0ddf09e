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

/* Returns the size of the samples that stay. */
static size_t drain_workspace(struct workspace *workspace, size_t used,
                              bool (*take)(const struct sample *))
{
    size_t kept = 0;
    for (size_t offset = 0, size; offset < used; offset += size) {
        const struct sample *sample = (const struct sample *)(workspace->samples + offset);
        size = sample_size(sample);
        if (take(sample))
            continue;
        memmove(workspace->samples + kept, sample, size);
        kept += size;
    }
    return kept;
}

bool samples_drain(bool (*take)(const struct sample *))
{
    bool took_all = true;
    for (size_t i = 0; i < MAX_WORKSPACES; i++) {
        if (workspace_pool.states[i] == WORKSPACE_CLOSED)
            continue;
        if (!hold(i)) {
            took_all = false;
            continue;
        }
        size_t *used = &workspace_pool.used[i];
        *used = drain_workspace(&workspace_pool.workspaces[i], *used, take);
        took_all &= *used == 0;
        workspace_pool.states[i] = WORKSPACE_FREE;
    }
    return took_all;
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
