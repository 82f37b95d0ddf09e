#include "agent/session/session.h"

#include "agent/async/async_support.h"
#include "agent/collectors/callback_log.h"
#include "agent/collectors/collectors.h"
#include "agent/core/callback_guard.h"
#include "agent/core/channel.h"
#include "agent/core/process.h"
#include "agent/core/session_state.h"
#include "agent/core/threads.h"
#include "agent/events/events.h"
#include "agent/events/own_walk.h"
#include "agent/footprint/memory_sizes.h"
#include "agent/sampling/sampler.h"
#include "agent/symbols/awaiting.h"
#include "agent/symbols/catch_up.h"
#include "agent/symbols/definitions.h"
#include "agent/symbols/labels.h"
#include "agent/symbols/runtime_code.h"
#include "agent/symbols/runtime_entries.h"
#include "agent/symbols/stacks.h"
#include "agent/unwind/libraries.h"
#include "shared/base/clock.h"

#define IDLE_PROGRESS_INTERVAL_NS (NS_PER_S / 2)

enum { SWEEP_AFTER_DEFINITIONS = 100000 };

static struct {
    bool holds_memory;
    struct unloaded unloaded;
    uint64_t last_progress[MAX_CLIENTS];
} session;

/* Fails while a signal handler or a callback is still running, since it may use this memory. */
static bool free_memory(void)
{
    if (!session.holds_memory)
        return true;
    if (!callback_guard_wait())
        return false;
    collectors_release(ALL_CLIENTS);
    if (!sampler_release())
        return false;
    events_stop();
    own_walk_release();
    async_support_stop();
    runtime_code_free_unloaded(&session.unloaded);
    runtime_code_clear();
    runtime_entries_clear();
    libraries_stop();
    threads_stop();
    memset(&session, 0, sizeof(session));
    return true;
}

const char *session_open(void)
{
    if (!free_memory() || !session_begin())
        return "it is exiting, or its last recording is still being cleared away. Try again";
    session.holds_memory = true;
    callback_guard.open =
        code_map_start() && libraries_start(true) && threads_start() && async_support_start();
    if (!callback_guard.open) {
        free_memory();
        session_end();
        return OUT_OF_RESOURCES;
    }
    libraries_mark_permanent((uintptr_t)clr->vtbl->QueryInterface);
    return NULL;
}

void session_flush(client_set recording)
{
    async_support_report(recording);
    /* We free unloaded code and ended threads only after a drain that began after they went. */
    if (!session.unloaded.code && !session.unloaded.modules)
        session.unloaded = runtime_code_take_unloaded();
    if (collectors_flush()) {
        for (const struct managed_code *code = session.unloaded.code; code;
             code = code->next_unloaded)
            definitions_write_body_unload(code);
        runtime_code_free_unloaded(&session.unloaded);
        threads_recycle();
    }
    labels_update_routes();
    memory_sizes_write_if_due(recording);
    if (runtime_code_without_unwind_data())
        clients_warn_once(
            recording, "This runtime keeps unwind data in a form that corscope does not know, so "
                       "stacks may skip callers. A newer corscope may know it.");
    struct process_clocks clocks = {0};
    FOR_EACH_CLIENT (client, recording) {
        uint64_t *last = &session.last_progress[client->index];
        if (!client->out.size && now_ns() - *last < IDLE_PROGRESS_INTERVAL_NS)
            continue;
        clocks = clocks.time ? clocks : process_read_clocks();
        *last = clocks.time;
        process_write_progress(client, clocks);
    }
}

static void hold_module(struct module *module, void *definitions)
{
    definition_table_hold(definitions, DEFINITION_MODULE, module->record_id);
}

void session_sweep(void)
{
    struct definition_table *definitions = channel_definition_table();
    stacks_forget();
    labels_forget();
    modules_each(hold_module, definitions);
    threads_hold(definitions);
    events_hold(definitions);
    collectors_hold(definitions);
    definition_table_sweep(definitions);
}

/* A sweep visits every definition that remains, so we sweep a large table less often. */
bool session_needs_sweep(void)
{
    const struct definition_table *definitions = channel_definition_table();
    return definitions->added > SWEEP_AFTER_DEFINITIONS + definitions->kept / 4;
}

void session_close(void)
{
    callback_guard.open = false;
    callback_log_forget();
    stacks_clear();
    labels_clear();
    awaiting_clear();
    definitions_clear();
    catch_up_clear();
    channel_clear();
    free_memory();
}
