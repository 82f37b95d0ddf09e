#include "agent/probes/traced_methods.h"

#include "agent/probes/call_tree.h"
#include "agent/probes/method_filter.h"
#include "shared/image/state_machine.h"

#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    uint32_t generation;
    struct idmap numbers; /* by the hash of a name */
    struct buffer names;
    struct buffer name_starts;
} traced;

/* Overloads, and a state machine and its method, share a name and so a number. */
static uint32_t number_of(struct span name)
{
    uint64_t key = hash_bytes(0, name.data, name.size) | 1;
    uint32_t number = (uint32_t)idmap_get(&traced.numbers, key);
    if (number)
        return number;
    buffer_add(&traced.name_starts, &traced.names.size, sizeof(size_t));
    buffer_add_block(&traced.names, name);
    number = (uint32_t)(traced.name_starts.size / sizeof(size_t));
    bool sound = !traced.names.failed && !traced.name_starts.failed;
    return sound && idmap_put(&traced.numbers, key, number) ? number : 0;
}

uint64_t traced_cookie(const struct module *module, mdMethodDef method)
{
    struct buffer name = {0};
    uint32_t number = 0;
    if (module && method_filter_has(module, method, &name)) {
        pthread_mutex_lock(&lock);
        number = number_of(buffer_span(&name));
        pthread_mutex_unlock(&lock);
    }
    buffer_free(&name);
    if (!number)
        return 0;
    const struct metadata *metadata = &module->metadata;
    bool is_step = type_is_state_machine(metadata, metadata_method_owner(metadata, method));
    return call_cookie(traced.generation, number, is_step ? CALL_STEP : CALL_WHOLE);
}

void traced_add_name(uint32_t name, struct buffer *out)
{
    pthread_mutex_lock(&lock);
    struct cursor start = cursor_at(buffer_span(&traced.name_starts), (name - 1) * sizeof(size_t));
    struct cursor c = cursor_at(buffer_span(&traced.names), cursor_uint(&start, sizeof(size_t)));
    buffer_add_span(out, cursor_block(&c));
    pthread_mutex_unlock(&lock);
}

void traced_start(uint32_t generation)
{
    traced.generation = generation;
}

void traced_stop(void)
{
    idmap_free(&traced.numbers);
    buffer_free(&traced.names);
    buffer_free(&traced.name_starts);
}
