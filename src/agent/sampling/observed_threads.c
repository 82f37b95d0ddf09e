#include "agent/sampling/observed_threads.h"

#include "shared/platform/pages.h"

bool observed_threads_reserve(struct observed_threads *threads)
{
    if (!threads->by_slot)
        threads->by_slot = pages_reserve(MAX_THREADS * sizeof(*threads->by_slot));
    return threads->by_slot;
}

void observed_threads_free(struct observed_threads *threads)
{
    pages_release(threads->by_slot, MAX_THREADS * sizeof(*threads->by_slot));
    buffer_free(&threads->listing);
    *threads = (struct observed_threads){0};
}

static void observe(struct observed_threads *threads, struct thread_listing listed, bool may_defer)
{
    struct observed_thread *thread = &threads->by_slot[listed.slot];
    if (thread->serial != listed.serial)
        *thread = (struct observed_thread){.serial = listed.serial};
    if (listed.slot >= threads->slots_used)
        threads->slots_used = listed.slot + 1;
    waiting_observe(listed, &thread->seen, may_defer);
}

size_t observed_threads_update(struct observed_threads *threads, bool may_defer,
                               const struct thread_listing **listed)
{
    threads_list(&threads->listing);
    *listed = (const void *)threads->listing.data;
    size_t count = threads->by_slot ? threads->listing.size / sizeof(**listed) : 0;
    for (size_t i = 0; i < count; i++)
        observe(threads, (*listed)[i], may_defer);
    return count;
}
