#include "agent/requests/blocked_threads.h"

#include "agent/sampling/observed_threads.h"

static struct observed_threads observed;
static struct buffer blocked;

const char *blocked_threads_start(void)
{
    const char *failure = waiting_start();
    if (!failure)
        observed_threads_reserve(&observed);
    return failure;
}

void blocked_threads_stop(void)
{
    waiting_stop();
    observed_threads_free(&observed);
    buffer_free(&blocked);
}

size_t blocked_threads_list(struct blocked_thread **threads)
{
    buffer_truncate(&blocked, 0);
    const struct thread_listing *listed;
    for (size_t i = 0, count = observed_threads_update(&observed, false, &listed); i < count; i++) {
        const struct thread_observation *seen = &observed.by_slot[listed[i].slot].seen;
        struct blocked_thread thread = {seen->request, seen->node};
        if (seen->kind == SEEN_WAITING && thread.request.key)
            buffer_add(&blocked, &thread, sizeof(thread));
    }
    *threads = (void *)blocked.data;
    return blocked.size / sizeof(**threads);
}

void blocked_threads_hold(struct definition_table *definitions)
{
    for (uint32_t slot = 0; slot < observed.slots_used; slot++)
        definition_table_hold(definitions, DEFINITION_NODE, observed.by_slot[slot].seen.node);
}
