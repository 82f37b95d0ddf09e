/* Which of the blocks that `native-alloc` sees have not been freed. */
#include "agent/collectors/collector.h"
#include "agent/native/live_blocks.h"

static const char *start(struct client *client, struct span value)
{
    (void)value;
    return live_blocks_join(client) ? NULL : "--native-alloc is off: the process is out of memory.";
}

static void flush(struct client *client)
{
    (void)client;
    live_blocks_sweep(false);
}

static void sweep_now(struct client *client)
{
    (void)client;
    live_blocks_sweep(true);
}

static void stop(struct client *client)
{
    live_blocks_leave(client);
}

static void release(struct client *client)
{
    (void)client;
    live_blocks_release();
}

static void hold(struct client *client, struct definition_table *definitions)
{
    (void)client;
    live_blocks_hold(definitions);
}

static void begin_part(struct client *client, uint64_t time)
{
    live_blocks_repeat(client, time);
}

const struct collector native_live_collector = {
    .uses_events = true,
    .start = start,
    .flush = flush,
    .end_part = sweep_now,
    .finish = sweep_now,
    .stop = stop,
    .release = release,
    .hold = hold,
    .begin_part = begin_part,
};
