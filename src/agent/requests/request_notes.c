#include "agent/requests/request_notes.h"

#include "agent/requests/await_walk.h"
#include "shared/base/idmap.h"

#include <stdlib.h>

static struct idmap all;

struct request_notes *request_notes_find(uint64_t key)
{
    return idmap_get_pointer(&all, key);
}

struct request_notes *request_notes_get(uint64_t key)
{
    struct request_notes *notes = request_notes_find(key);
    if (notes || !key)
        return notes;
    notes = calloc(1, sizeof(*notes));
    if (notes && idmap_put_pointer(&all, key, notes)) {
        notes->key = key;
        return notes;
    }
    free(notes);
    return NULL;
}

static void free_notes(struct request_notes *notes)
{
    if (!notes)
        return;
    buffer_free(&notes->steps);
    buffer_free(&notes->calls);
    free(notes);
}

void request_notes_remove(uint64_t key)
{
    free_notes(idmap_remove_pointer(&all, key));
}

static bool visit_and_free(void *notes, void *visit)
{
    bool is_done = (*(bool (**)(struct request_notes *))visit)(notes);
    if (is_done)
        free_notes(notes);
    return is_done;
}

void request_notes_sweep(bool (*visit)(struct request_notes *notes))
{
    idmap_sweep(&all, visit_and_free, (void *)&visit);
}

static bool is_on_thread(const struct request_step *step)
{
    return step->state == REQUEST_BLOCKED || step->state >= REQUEST_ON_CPU;
}

static bool goes_on(const struct request_step *earlier, const struct request_step *step)
{
    uint64_t end = earlier->time + earlier->length;
    return earlier->node == step->node && earlier->call == step->call &&
           earlier->state == step->state && earlier->reason == step->reason &&
           earlier->flags == step->flags && step->state < REQUEST_PAUSED &&
           end + step->length / 2 >= step->time;
}

/* A thread's stack does not say which statement it is executing, but that is the latest one. */
void request_notes_add_step(struct request_notes *notes, struct request_step step)
{
    if (is_on_thread(&step))
        step.call = notes->last_calls[step.time + step.length < notes->last_call_time];
    struct request_step *first = (void *)notes->steps.data;
    size_t count = notes->steps.size / sizeof(step);
    for (size_t i = count; i > 0 && count - i < (size_t)2 * MAX_BRANCHES; i--) {
        struct request_step *earlier = &first[i - 1];
        if (!goes_on(earlier, &step))
            continue;
        earlier->weight += step.weight;
        earlier->length = step.time + step.length - earlier->time;
        return;
    }
    buffer_add(&notes->steps, &step, sizeof(step));
}

/* We take samples before we read the calls that preceded them, so this corrects the later ones. */
void request_notes_add_call(struct request_notes *notes, uint16_t call, uint32_t node,
                            uint64_t time)
{
    notes->last_calls[1] = notes->last_calls[0];
    notes->last_calls[0] = call;
    notes->last_call_time = time;
    struct request_step *steps = (void *)notes->steps.data;
    for (size_t i = 0; i < notes->steps.size / sizeof(*steps); i++) {
        if (is_on_thread(&steps[i]) && steps[i].time + steps[i].length >= time &&
            (steps[i].time >= time || !steps[i].call))
            steps[i].call = call;
    }
    struct call_count *counts = (void *)notes->calls.data;
    for (size_t i = 0; i < notes->calls.size / sizeof(*counts); i++) {
        if (counts[i].call == call) {
            counts[i].count++;
            counts[i].node = node ? node : counts[i].node;
            return;
        }
    }
    buffer_add(&notes->calls, &(struct call_count){call, 1, node}, sizeof(*counts));
}

static bool hold_nodes(void *value, void *definitions)
{
    const struct request_notes *notes = value;
    const struct request_step *steps = (const void *)notes->steps.data;
    for (size_t i = 0; i < notes->steps.size / sizeof(*steps); i++)
        definition_table_hold(definitions, DEFINITION_NODE, steps[i].node);
    const struct call_count *calls = (const void *)notes->calls.data;
    for (size_t i = 0; i < notes->calls.size / sizeof(*calls); i++)
        definition_table_hold(definitions, DEFINITION_NODE, calls[i].node);
    return false;
}

void request_notes_hold(struct definition_table *definitions)
{
    idmap_sweep(&all, hold_nodes, definitions);
}

static bool is_any(struct request_notes *notes)
{
    return notes;
}

void request_notes_clear(void)
{
    request_notes_sweep(is_any);
    idmap_free(&all);
}
