#include "agent/session/parts.h"

#include "agent/collectors/collector.h"
#include "agent/core/channel.h"
#include "agent/core/modules.h"
#include "agent/core/process.h"
#include "agent/core/threads.h"
#include "agent/events/events.h"
#include "agent/symbols/stacks.h"
#include "shared/base/clock.h"
#include "shared/format/settings.h"

#define MAX_CUT_DELAY_NS NS_PER_S

/* A long part is swept on the way. */
enum { SWEEP_AFTER_DEFINITIONS = 100000 };

static struct {
    struct definition_table *definitions;
    uint64_t length;
    uint64_t end;
    uint64_t cuts_left;
    bool is_ending;
} parts;

void parts_start(const char *settings)
{
    parts.length = settings_number(settings_find(settings, "every")) * NS_PER_MS;
    parts.definitions = parts.length ? channel_split() : NULL;
    parts.end = now_ns() + parts.length;
    parts.cuts_left = parts.length ? settings_number(settings_find(settings, "parts")) - 1 : 0;
}

static void hold_module(struct module *module, void *definitions)
{
    definition_table_hold(definitions, DEFINITION_MODULE, module->record_id);
}

static void sweep(void)
{
    stacks_forget();
    modules_each(hold_module, parts.definitions);
    threads_hold(parts.definitions);
    events_hold(parts.definitions);
    collectors_hold(parts.definitions);
    definition_table_sweep(parts.definitions);
}

static void cut(void)
{
    struct clock_readings clocks = process_read_clocks();
    process_write_progress(clocks);
    process_write_end(END_OF_PART);
    channel_send();
    sweep();
    process_write_identity(clocks);
    collectors_begin_part(clocks.time);
    events_flush();
    channel_send();
    parts.cuts_left--;
    parts.end += ((clocks.time - parts.end) / parts.length + 1) * parts.length;
}

void parts_before_flush(void)
{
    parts.is_ending = parts.cuts_left && now_ns() >= parts.end;
    if (parts.is_ending)
        collectors_end_part();
}

void parts_after_flush(void)
{
    if (parts.is_ending && (!collectors_are_midway() || now_ns() > parts.end + MAX_CUT_DELAY_NS))
        cut();
    else if (parts.definitions && parts.definitions->added > SWEEP_AFTER_DEFINITIONS)
        sweep();
}
