#include "agent/collectors/memory/heap_stream.h"

#include "agent/core/channel.h"
#include "shared/base/clock.h"
#include "shared/platform/os_thread.h"

#include <pthread.h>

#define MAX_WAITING_NS (3 * NS_PER_S)
#define TOO_SLOW                                                                                   \
    "corscope could not save it fast enough, and the process was not kept waiting. Write it to a " \
    "faster disk."

enum { MAX_QUEUED = 6 << 20, NAP_US = 500 };

const char *_Atomic heap_stream_fault;

/* The two change places. Unlike a ring they mostly reuse a few pages, and page faults are slow. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct buffer queued;
static struct buffer taken;
static uint64_t waited;

void heap_stream_fail(const char *fault)
{
    const char *none = NULL;
    atomic_compare_exchange_strong(&heap_stream_fault, &none, fault);
}

static bool try_putting(enum record_kind kind, struct span body)
{
    pthread_mutex_lock(&lock);
    bool has_room = queued.size < MAX_QUEUED;
    if (has_room)
        record_write(&queued, kind, body);
    if (queued.failed)
        heap_stream_fail(HEAP_OUT_OF_MEMORY);
    pthread_mutex_unlock(&lock);
    return has_room;
}

void heap_stream_put(enum record_kind kind, struct span body)
{
    while (!heap_stream_fault && !try_putting(kind, body)) {
        uint64_t start = now_ns();
        os_thread_sleep_us(NAP_US);
        waited += now_ns() - start;
        if (waited > MAX_WAITING_NS)
            heap_stream_fail(TOO_SLOW);
    }
}

void heap_stream_put_batch(enum record_kind kind, struct buffer *batch, bool last)
{
    if (batch->failed)
        heap_stream_fail(HEAP_OUT_OF_MEMORY);
    if (batch->size < (last ? 1 : HEAP_BLOCK_SIZE))
        return;
    heap_stream_put(kind, buffer_span(batch));
    buffer_truncate(batch, 0);
}

enum meanwhile heap_stream_pump(struct client *client)
{
    pthread_mutex_lock(&lock);
    struct buffer full = queued;
    queued = taken;
    taken = full;
    pthread_mutex_unlock(&lock);
    if (taken.size == 0)
        return MEANWHILE_IDLE;
    struct cursor records = cursor_over(buffer_span(&taken));
    for (struct record record; !heap_stream_fault && record_read(&records, &record);) {
        record_write(&client->out, record.kind, cursor_rest(&record.body));
        if (client->out.size >= HEAP_BLOCK_SIZE)
            channel_send();
        if (!channel_await_room(client, MAX_QUEUED, MAX_WAITING_NS))
            heap_stream_fail(TOO_SLOW);
    }
    buffer_truncate(&taken, 0);
    return MEANWHILE_BUSY;
}

void heap_stream_clear(void)
{
    buffer_free(&queued);
    buffer_free(&taken);
    heap_stream_fault = NULL;
    waited = 0;
}
