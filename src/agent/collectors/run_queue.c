#include "agent/collectors/run_queue.h"

#include "agent/core/threads.h"
#include "agent/events/event_aggregate.h"
#include "shared/base/clock.h"
#include "shared/base/idmap.h"
#include "shared/platform/os_thread.h"

/* Only the ratio of the two times is used, and so many threads are enough to tell it. */
enum { THREADS_READ = 1000 };

/* Each thread's times at the last reading, by its tid. */
static struct idmap earlier[MAX_CLIENTS][THREAD_TIMES];

/* A thread that has ended since the last reading is in neither sum. */
static void add_since_last_reading(struct client *client, uint64_t sums[THREAD_TIMES])
{
    struct idmap latest[THREAD_TIMES] = {0};
    struct buffer tids = {0};
    os_threads_list(&tids);
    for (struct cursor c = cursor_over(buffer_span(&tids));
         cursor_more(&c) && latest->count < THREADS_READ;) {
        uint32_t tid = cursor_u32(&c);
        uint64_t times[THREAD_TIMES];
        if (!os_thread_read_times((pid_t)tid, times))
            continue;
        for (size_t i = 0; i < THREAD_TIMES; i++) {
            uint64_t before = idmap_get(&earlier[client->index][i], tid);
            sums[i] += times[i] >= before ? times[i] - before : times[i];
            idmap_put(&latest[i], tid, times[i]);
        }
    }
    buffer_free(&tids);
    run_queue_stop(client);
    for (size_t i = 0; i < THREAD_TIMES; i++)
        earlier[client->index][i] = latest[i];
}

void run_queue_start(struct client *client)
{
    add_since_last_reading(client, (uint64_t[THREAD_TIMES]){0});
}

void run_queue_write(struct client *client)
{
    uint64_t sums[THREAD_TIMES] = {0};
    add_since_last_reading(client, sums);
    if (!sums[THREAD_RAN])
        return;
    aggregate_encode_with(client_bit(client),
                          &(struct event_aggregate){.key.kind = AGGREGATE_RUN_QUEUE,
                                                    .time = now_ns(),
                                                    .count = sums[THREAD_RAN],
                                                    .amount = sums[THREAD_QUEUED]},
                          (struct aggregate_ids){0});
}

void run_queue_stop(struct client *client)
{
    for (size_t i = 0; i < THREAD_TIMES; i++)
        idmap_free(&earlier[client->index][i]);
}
