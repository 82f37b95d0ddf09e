#include "agent/requests/blocked_threads.h"

#include "shared/platform/pages.h"

static struct {
    struct seen_thread {
        uint32_t serial;
        struct thread_observation seen;
    } * threads; /* by slot */
    uint32_t slots_used;
    struct buffer listing;
    struct buffer blocked;
} all;

const char *blocked_threads_start(void)
{
    const char *failure = waiting_start();
    all.threads = failure ? NULL : pages_reserve(MAX_THREADS * sizeof(*all.threads));
    return failure;
}

void blocked_threads_stop(void)
{
    waiting_stop();
    pages_release(all.threads, MAX_THREADS * sizeof(*all.threads));
    buffer_free(&all.listing);
    buffer_free(&all.blocked);
    memset(&all, 0, sizeof(all));
}

size_t blocked_threads_list(struct blocked_thread **threads)
{
    buffer_truncate(&all.blocked, 0);
    threads_list(&all.listing);
    const struct thread_listing *listed = (const void *)all.listing.data;
    for (size_t i = 0; all.threads && i < all.listing.size / sizeof(*listed); i++) {
        struct seen_thread *thread = &all.threads[listed[i].slot];
        if (thread->serial != listed[i].serial)
            *thread = (struct seen_thread){.serial = listed[i].serial};
        if (listed[i].slot >= all.slots_used)
            all.slots_used = listed[i].slot + 1;
        waiting_observe(listed[i], &thread->seen);
        struct blocked_thread blocked = {thread->seen.request, thread->seen.node};
        if (thread->seen.kind == SEEN_WAITING && blocked.request.key)
            buffer_add(&all.blocked, &blocked, sizeof(blocked));
    }
    *threads = (void *)all.blocked.data;
    return all.blocked.size / sizeof(**threads);
}

void blocked_threads_hold(struct definition_table *definitions)
{
    for (uint32_t slot = 0; slot < all.slots_used; slot++)
        definition_table_hold(definitions, DEFINITION_NODE, all.threads[slot].seen.node);
}
