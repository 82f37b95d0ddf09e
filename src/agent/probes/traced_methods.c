#include "agent/probes/traced_methods.h"

#include "agent/probes/call_tree.h"
#include "agent/probes/first_step.h"
#include "shared/image/async_methods.h"
#include "shared/image/state_machine.h"

#include <pthread.h>

/* One lock serves all clients, since a thread that makes traced calls caches what it reads. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* Overloads share a name and so a number. The same goes for a method and its state machine. */
static uint32_t number_of(struct traced_methods *traced, struct span name)
{
    uint64_t key = hash_bytes(0, name.data, name.size) | 1;
    uint32_t number = (uint32_t)idmap_get(&traced->numbers, key);
    if (number)
        return number;
    buffer_add(&traced->name_starts, &traced->names.size, sizeof(size_t));
    buffer_add_block(&traced->names, name);
    number = (uint32_t)(traced->name_starts.size / sizeof(size_t));
    bool sound = !traced->names.failed && !traced->name_starts.failed;
    return sound && idmap_put(&traced->numbers, key, number) ? number : 0;
}

static enum call_kind kind_of(const struct metadata *metadata, mdMethodDef method)
{
    mdTypeDef owner = metadata_method_owner(metadata, method);
    if (first_step_is_in(metadata, method))
        return metadata_type_is_struct(metadata, owner) ? CALL_STRUCT_STEP : CALL_CLASS_STEP;
    return type_is_state_machine(metadata, owner) ? CALL_STEP : CALL_WHOLE;
}

uint64_t traced_methods_cookie(struct traced_methods *traced, const struct module *module,
                               mdMethodDef method)
{
    struct buffer name = {0};
    uint32_t number = 0;
    if (module && method_filter_selects(&traced->filter, module, method, &name)) {
        pthread_mutex_lock(&lock);
        number = number_of(traced, buffer_span(&name));
        pthread_mutex_unlock(&lock);
    }
    buffer_free(&name);
    if (!number)
        return 0;
    return call_cookie(traced->generation, number, kind_of(&module->metadata, method));
}

void traced_methods_confirm(struct traced_methods *traced, const struct module *module,
                            mdMethodDef method, uint64_t cookie)
{
    enum async_role role = async_role_of(&module->metadata, method);
    if (!async_role_is_machine(role) && role != ASYNC_RUNTIME_METHOD)
        return;
    pthread_mutex_lock(&lock);
    idmap_put(&traced->async_numbers, method_key(module, method),
              (uint32_t)cookie >> CALL_KIND_BITS);
    pthread_mutex_unlock(&lock);
    traced->has_async_methods = true;
}

uint32_t traced_methods_awaiting_name(const struct traced_methods *traced,
                                      const struct module *module, mdMethodDef method)
{
    pthread_mutex_lock(&lock);
    uint32_t number = (uint32_t)idmap_get(&traced->async_numbers, method_key(module, method));
    pthread_mutex_unlock(&lock);
    return number;
}

void traced_methods_add_name(const struct traced_methods *traced, uint32_t name, struct buffer *out)
{
    pthread_mutex_lock(&lock);
    struct cursor start = cursor_at(buffer_span(&traced->name_starts), (name - 1) * sizeof(size_t));
    struct cursor c = cursor_at(buffer_span(&traced->names), cursor_uint(&start, sizeof(size_t)));
    buffer_add_span(out, cursor_block(&c));
    pthread_mutex_unlock(&lock);
}

bool traced_methods_start(struct traced_methods *traced, struct span patterns, uint32_t generation)
{
    traced->generation = generation;
    return method_filter_parse(&traced->filter, patterns, &traced->refusals);
}

void traced_methods_free(struct traced_methods *traced)
{
    method_filter_free(&traced->filter);
    refusals_free(&traced->refusals);
    idmap_free(&traced->numbers);
    idmap_free(&traced->async_numbers);
    buffer_free(&traced->names);
    buffer_free(&traced->name_starts);
}
