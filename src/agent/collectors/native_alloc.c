/* Who allocates native memory. The hooks are in place while any client wants them. */
#include "agent/collectors/collector.h"
#include "agent/core/session_state.h"
#include "agent/native/allocator_hooks.h"
#include "agent/native/bound_imports.h"
#include "agent/native/live_blocks.h"
#include "agent/native/native_samples.h"

static client_set running;
static bool misses_imports;

static const char *start(struct client *client, struct span value)
{
    (void)value;
    if (!live_blocks_has_client(client))
        return "Native allocations are not recorded.";
    const char *failure = running ? NULL : allocator_hooks_install();
    if (failure) {
        live_blocks_leave(client);
        return failure;
    }
    if (!running)
        misses_imports = !bound_imports_redirect(allocator_hooks_change(true));
    if (misses_imports)
        client_note(client, "Some compiled methods call malloc or free through a DllImport, and "
                            "corscope could not redirect them. Their blocks are missing, or may "
                            "seem not to have been freed.");
    running |= client_bit(client);
    native_sampling_is_on = true;
    return NULL;
}

static void flush(struct client *client)
{
    (void)client;
    allocator_hooks_refresh();
}

/* During an exit we change nothing more, since the runtime may no longer be able to pause. */
static void stop(struct client *client)
{
    if (running != client_bit(client)) {
        running &= ~client_bit(client);
        return;
    }
    running = 0;
    native_sampling_is_on = false;
    if (session_is_exiting())
        return;
    allocator_hooks_remove();
    bound_imports_redirect(allocator_hooks_change(false));
}

const struct collector native_alloc_collector = {
    .aggregates = KIND_BIT(AGGREGATE_NATIVE_ALLOCATION),
    .start = start,
    .flush = flush,
    .stop = stop,
};
