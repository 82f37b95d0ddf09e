#include "cli/eventpipe/sorter.h"

#include "cli/support/memory.h"

/* We free a run only once all its events are delivered, so we must limit its size. */
enum { MAX_RUN_SIZE = 32 << 10 };

struct run {
    uint64_t next_time;
    uint64_t last_time;
    uint64_t number;
    size_t next;
    struct buffer events; /* each is a struct trace_event and then its payload */
};

static size_t room_for(const struct trace_event *event)
{
    const size_t alignment = _Alignof(struct trace_event);
    return sizeof(*event) + (event->payload.size + alignment - 1) / alignment * alignment;
}

static struct trace_event *next_of(const struct run *run)
{
    return (struct trace_event *)(void *)(run->events.data + run->next);
}

static bool is_before(const struct run *a, const struct run *b)
{
    return a->next_time != b->next_time ? a->next_time < b->next_time : a->number < b->number;
}

static void start_run(struct sorter *sorter, uint64_t time)
{
    struct run *run = sorter->open = xcalloc(1, sizeof(*run));
    run->next_time = time;
    run->number = sorter->runs_made++;
    size_t place = arrlenu(sorter->heap);
    arrput(sorter->heap, run);
    for (; place && is_before(run, sorter->heap[(place - 1) / 2]); place = (place - 1) / 2)
        sorter->heap[place] = sorter->heap[(place - 1) / 2];
    sorter->heap[place] = run;
}

void sorter_add(struct sorter *sorter, const struct trace_event *event)
{
    if (!sorter->open || event->time < sorter->open->last_time ||
        sorter->open->events.size > MAX_RUN_SIZE)
        start_run(sorter, event->time);
    sorter->open->last_time = event->time;
    uint8_t *room = buffer_extend(&sorter->open->events, room_for(event));
    must(room);
    memcpy(room, event, sizeof(*event));
    if (event->payload.size)
        memcpy(room + sizeof(*event), event->payload.data, event->payload.size);
    sorter->bytes += room_for(event);
}

static void sink_first(struct run **heap)
{
    struct run *run = heap[0];
    size_t place = 0;
    for (size_t child; (child = 2 * place + 1) < arrlenu(heap); place = child) {
        child += child + 1 < arrlenu(heap) && is_before(heap[child + 1], heap[child]);
        if (!is_before(heap[child], run))
            break;
        heap[place] = heap[child];
    }
    heap[place] = run;
}

static void free_run(struct run *run)
{
    buffer_free(&run->events);
    free(run);
}

void sorter_release(struct sorter *sorter, uint64_t until,
                    void (*take)(void *context, const struct trace_event *event), void *context)
{
    while (arrlenu(sorter->heap) && sorter->heap[0]->next_time <= until) {
        struct run *run = sorter->heap[0];
        struct trace_event *event = next_of(run);
        event->payload.data = (const uint8_t *)(event + 1);
        take(context, event);
        run->next += room_for(event);
        sorter->bytes -= room_for(event);
        if (run->next < run->events.size) {
            run->next_time = next_of(run)->time;
        } else {
            sorter->open = sorter->open == run ? NULL : sorter->open;
            arrdelswap(sorter->heap, 0);
            free_run(run);
        }
        if (arrlenu(sorter->heap))
            sink_first(sorter->heap);
    }
}

void sorter_free(struct sorter *sorter)
{
    for (size_t i = 0; i < arrlenu(sorter->heap); i++)
        free_run(sorter->heap[i]);
    arrfree(sorter->heap);
}
